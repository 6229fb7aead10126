"""Cluster formation and outside compilation."""

from growth import pass_case

T, DYNAMIC, BOOL = "tensor<4xf32>", "tensor<?xf32>", "tensor<i1>"
HOST = '{_xla_outside_compilation = "0"}'
IN_CLUSTER = '{{_replication_info = "c{}", _xla_compile_device_type = "TPU"{}}}'
EXTRACT, GRAPH = "tf-extract-outside-compilation", "tf-graph-extract-outside-compilation"


def _step(index, attributes, type_=T):
    return f'%v{index + 1} = "tf.Neg"(%v{index}) {attributes} : ({type_}) -> {type_}'


def _function(lines, result, type_=T):
    body = "\n".join(lines)
    return f"""module attributes {{tf.devices = ["/job:a/replica:0/task:0/device:CPU:0"]}} {{
        func.func @main(%v0: {type_}, %p: {BOOL}) -> {type_} {{\n{body}\nreturn {result} : {type_}\n}}}}"""


def _cluster(lines, result, type_=T):
    ending = f"tf_device.return {result} : {type_} }}) {{allow_soft_placement = true}} : () -> {type_}"
    return _function(['%r = "tf_device.cluster"() ({', *lines, ending], "%r", type_)


def alternating(count):
    return _cluster([_step(i, HOST if i % 2 else "") for i in range(count)], f"%v{count}")


def uncompilable(count):
    return placed_chain(count).replace("tf.Neg", "tf.DebugIdentity")


def placed_chain(count):
    return _cluster([_step(i, '{device = "/TPU:0"}') for i in range(count)], f"%v{count}")


def host_ends(count):
    return _cluster([_step(i, "" if i == count // 2 else HOST) for i in range(count)], f"%v{count}")


def leading_identities(count):
    lines = [_step(i, "").replace("Neg", "Identity") for i in range(count)]
    return _cluster([*lines, _step(count, HOST)], f"%v{count + 1}")


def dynamic_chain(count):
    lines = [_step(i, HOST if i < count - 1 else "", DYNAMIC) for i in range(count)]
    return _cluster(lines, f"%v{count}", DYNAMIC)


def fan(count):
    lines = [_step(0, ""), *(f'%h{i} = "tf.Neg"(%v1) {HOST} : ({T}) -> {T}' for i in range(count))]
    operands, types = ", ".join(f"%h{i}" for i in range(count)), ", ".join([T] * count)
    return _cluster([*lines, f'%sum = "tf.AddN"({operands}) : ({types}) -> {T}'], "%sum")


def nesting(depth):
    opening = [f'{_step(2 * i, "")}\n{_step(2 * i + 1, HOST)}\n"tf.IfRegion"(%p) ({{' for i in range(depth)]
    end = '"tf.Yield"() : () -> ()'
    closing = f"{end} }}, {{ {end} }}) {{is_stateless = false}} : ({BOOL}) -> ()"
    return _cluster([*opening, *[closing] * depth], "%v1")


def _metadata(index, replicas):
    return (
        f'"tf.TPUReplicateMetadata"() {IN_CLUSTER.format(index, f", num_replicas = {replicas}")} : () -> ()'
    )


def many_clusters(count):
    return _function(
        [f"{_metadata(i, 2)}\n{_step(i, IN_CLUSTER.format(i, ''))}" for i in range(count)], f"%v{count}"
    )


def interleaved(count):
    lines = [
        f'{_step(i, IN_CLUSTER.format(0, ""))}\n%o{i} = "tf.Neg"(%v{i}) : ({T}) -> {T}' for i in range(count)
    ]
    return _function([_metadata(0, 1), *lines], f"%v{count}")


def graph_chain(count):
    node = '%v{}, %c{} = tf_executor.island wraps "tf.Neg"(%v{}) {{_tpu_replicate = "c"{}}} : ({}) -> {}'
    marks = [f', _xla_outside_compilation = "{i}"' if i % 2 else "" for i in range(count)]
    nodes = [node.format(i + 1, i, i, mark, T, T) for i, mark in enumerate(marks)]
    metadata = 'wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()'
    opening = f"%r = tf_executor.graph {{\n%m = tf_executor.island {metadata}"
    return _function([opening, *nodes, f"tf_executor.fetch %v{count} : {T} }}"], "%r")


def sends(count):
    return _function([f'"tf.XlaSendToHost"(%v0) {{key = "k{i}"}} : ({T}) -> ()' for i in range(count)], "%v0")


def _case(pipeline, make_text, size=250, after=""):
    return pass_case(pipeline, make_text.__name__.replace("_", " "), make_text, size, after)


CASES = [
    _case("tf-tpu-cluster-formation", many_clusters, 100),
    _case("tf-tpu-cluster-formation", interleaved),
    _case("tf-mark-ops-for-outside-compilation", uncompilable),
    _case("tf-tpu-host-computation-expansion", leading_identities),
    _case("tf-extract-head-tail-outside-compilation", host_ends),
    _case(EXTRACT, alternating),
    _case(EXTRACT, dynamic_chain),
    _case(EXTRACT, fan),
    _case(EXTRACT, nesting, 20),
    _case(GRAPH, graph_chain, 100),
    _case("tf-verify-host-transfers", alternating, after=EXTRACT),
    _case("tf-verify-host-transfers", graph_chain, 100, after=GRAPH),
    _case("prepare-tpu-computation-for-tf-export", sends),
    _case("tf-tpu-cleanup-cluster-attributes", placed_chain),
]
