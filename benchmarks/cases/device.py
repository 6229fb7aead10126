"""The device passes. Each input has one op that uses all the others, which shows any cost per use."""

from growth import pass_case

T = "tensor<4xf32>"


def repeated(text, count):
    return ", ".join(text.format(i=i) for i in range(count))


def gathered(lines, count, attributes=""):
    """A function of `lines`, which define %v0 and on, and of their sum."""
    total = f'%sum = "tf.AddN"({repeated("%v{i}", count)}) : ({repeated(T, count)}) -> {T}'
    body = "\n".join([*lines, total])
    return f"func.func @main(%x: {T}) -> {T} {attributes} {{\n{body}\nreturn %sum : {T}\n}}\n"


def placed_ops(count):
    ops = (f'%v{i} = "tf.Neg"(%x) {{device = "/gpu:{i % 3}"}} : ({T}) -> {T}' for i in range(count))
    return gathered(ops, count)


def alternating_devices(count):
    ops = [f'%v0 = "tf.Neg"(%x) : ({T}) -> {T}']
    ops += [
        f'%v{i} = "tf.Neg"(%v{i - 1}) {{device = "/gpu:{i % 2}"}} : ({T}) -> {T}' for i in range(1, count)
    ]
    return gathered(ops, count)


def _body(operand="%x"):
    return f'{{\n%n = "tf.Neg"({operand}) : ({T}) -> {T}\ntf_device.return %n : {T}\n}}'


def clusters(count):
    constant = f'%k = "tf.Const"() {{value = dense<1.0> : {T}}} : () -> {T}'
    ops = [f'%v{i} = "tf_device.cluster"() ({_body("%k")}) : () -> {T}' for i in range(count)]
    return gathered([constant, *ops], count)


def _islands(op, outputs, count):
    islands = "\n".join(f"%v{i}:{outputs + 1} = tf_executor.island {{\n{op}\n}}" for i in range(count))
    fetch = f"tf_executor.fetch {repeated('%v{i}#0', count)} : {repeated(T, count)}"
    graph = f"%r:{count} = tf_executor.graph {{\n{islands}\n{fetch}\n}}"
    return f"func.func @main(%x: {T}) {{\n{graph}\nreturn\n}}\n"


_YIELD_TWO = f"\ntf_executor.yield %p#0, %p#1 : {T}, {T}"


def replicates(count):
    op = f"%p:2 = tf_device.replicate([%x, %x] as %a: {T}) {{n = 2 : i32}} {_body('%a')}"
    return _islands(op + _YIELD_TWO, 2, count)


def parallel_executes(count):
    op = f'%p:2 = "tf_device.parallel_execute"() ({_body()}, {_body()}) : () -> ({T}, {T})'
    return _islands(op + _YIELD_TWO, 2, count)


def launches(count):
    launch = f'"tf_device.launch"() ({_body()}) {{device = "/gpu:0"}} : () -> {T}'
    return _islands(f"%p = {launch}\n%q = {launch}\ntf_executor.yield %q : {T}", 1, count)


def long_replicate(count):
    ops = "\n".join(
        f'%s{i} = "tf.Shape"(%a) : ({T}) -> tensor<1xi32>\n'
        f'%v{i} = "tf.Reshape"(%a, %s{i}) : ({T}, tensor<1xi32>) -> {T}'
        for i in range(count // 2)
    )
    replicate = f"tf_device.replicate([%x, %x] as %a: {T}) {{n = 2 : i32}} {{\n{ops}\ntf_device.return\n}}"
    return f"func.func @main(%x: {T}) {{\n{replicate}\nreturn\n}}\n"


def enqueues(count):
    mode = "tensor<!tf_type.string>"
    ops = "\n".join(
        f'"tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%x) {{_xla_replica_id = {i}, device_ordinal = -1}}'
        f" : ({mode}) -> ()"
        for i in range(count)
    )
    function = f"func.func @main(%x: {mode}) {{\n{ops}\nreturn\n}}"
    return f'module attributes {{tf.devices = ["/device:TPU:0", "/device:TPU:1"]}} {{\n{function}\n}}'


def case(pipeline, make_text, after=""):
    return pass_case(pipeline, make_text.__name__.replace("_", " "), make_text, 150, after)


CASES = [
    case("tf-device-attribute-to-launch", placed_ops),
    case("tf-device-cluster-formation", placed_ops),
    case("tf-device-cluster-formation", alternating_devices),
    case("tf-device-cluster-outlining", clusters),
    case("tf-device-constant-sinking", clusters),
    case("tf-device-launch-outlining", placed_ops, "tf-device-attribute-to-launch"),
    case(
        "tf-device-convert-launch-func-to-tf-call",
        placed_ops,
        "tf-device-attribute-to-launch,tf-device-launch-outlining",
    ),
    case("tf-launch-to-device-attribute", placed_ops, "tf-device-attribute-to-launch"),
    case("tf-launch-to-device-attribute{legacy-graph-export=false}", launches),
    case("tf-replicate-to-island", replicates),
    case("tf-parallel-execute-to-islands", parallel_executes),
    case("tf-replicate-invariant-op-hoisting", long_replicate),
    pass_case("tf-replica-id-to-device-ordinal", "enqueues", enqueues, 450),
]
