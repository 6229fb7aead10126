"""The resource passes, on many variables and on many clusters."""

from growth import pass_case

T = "tensor<2xf32>"
V = f"tensor<!tf_type.resource<{T}>>"
KEY = "tensor<3x!tf_type.string>"


def main(count, body, more=""):
    handles = "".join(
        f'%v{i} = "tf.VarHandleOp"() {{shared_name = "v{i}", device = "d"}} : () -> {V}\n'
        for i in range(count)
    )
    return f"func.func @main(%x: {T}, %key: {KEY}) {{\n{handles}{body}return\n}}\n{more}"


def update(i):
    return f'"tf.AssignAddVariableOp"(%v{i}, %x) : ({V}, {T}) -> ()\n'


def cluster(body):
    return f'"tf_device.cluster"() ({{\n{body}tf_device.return\n}}) : () -> ()\n'


def many_variables(count):
    return main(count, cluster("".join(map(update, range(count)))))


def many_clusters(count):
    return main(1, cluster(update(0)) * count)


def many_identities(count):
    return main(count, "".join(f'%i{i} = "tf.Identity"(%v{i}) : ({V}) -> {V}\n' for i in range(count)))


def programs(call):
    def make_text(count):
        steps = "".join(
            f'%old{i} = "tf.ReadVariableOp"(%v{i}) : ({V}) -> {T}\n%new{i} = {call(i)}\n'
            f'"tf.AssignVariableOp"(%v{i}, %new{i}) : ({V}, {T}) -> ()\n'
            for i in range(count)
        )
        bodies = "".join(
            f"func.func private @f{i}(%x: {T}) -> {T} {{ return %x : {T} }}\n" for i in range(count)
        )
        return main(count, steps, bodies)

    return make_text


def cluster_func(i):
    return f'"tf_device.cluster_func"(%x) {{func = @f{i}}} : ({T}) -> {T}'


def updating_cluster_func(i):
    return cluster_func(i).replace("%x", f"%old{i}")


def execute(i):
    inner = f'%r = "tf.TPUExecute"(%old{i}, %key) : ({T}, {KEY}) -> {T}\ntf_device.return %r : {T}'
    return f'"tf_device.launch"() ({{\n{inner}\n}}) {{device = "d"}} : () -> {T}'


def _replicate(inputs, body):
    devices = 'devices = {TPU_REPLICATED_CORE_0 = ["/TPU:0", "/TPU:1"]}'
    return f"tf_device.replicate({inputs}) {{n = 2 : i32, {devices}}} {{\n{body}tf_device.return\n}}\n"


def shared_writes(count):
    writes = (
        f'%n{i} = "tf.Neg"(%a) : ({T}) -> {T}\n"tf.AssignVariableOp"(%v{i}, %n{i}) : ({V}, {T}) -> ()\n'
        for i in range(count)
    )
    return main(count, _replicate(f"[%x, %x] as %a: {T}", "".join(writes)))


def packed_reads(count):
    reads = "".join(f'%r{i} = "tf.ReadVariableOp"(%p{i}) : ({V}) -> {T}\n' for i in range(count))
    return main(count, _replicate(", ".join(f"%v{i} as %p{i}: {V}" for i in range(count)), reads))


DECOMPOSE = "tf-device-decompose-resource-ops"
CASES = [
    pass_case(DECOMPOSE, "many variables", many_variables, 100),
    pass_case(f"{DECOMPOSE}-in-cluster", "many clusters", many_clusters, 100),
    pass_case("tf-resource-op-lifting", "many variables", many_variables, 100, after=DECOMPOSE),
    pass_case("tf-resource-op-lifting", "many clusters", many_clusters, 100, after=DECOMPOSE),
    pass_case("tf-resource-device-inference", "many identities", many_identities),
    pass_case("tf-tpu-resource-read-for-write", "many programs", programs(cluster_func), 100),
    pass_case("tf-device-mark-input-output-aliases", "many programs", programs(updating_cluster_func), 100),
    pass_case("tf-tpu-merge-variables-with-execute", "many programs", programs(execute), 100),
    pass_case("tf-hoist-replicate-invariant-resource-writes", "many variables", shared_writes, 100),
    pass_case("tf-tpu-colocate-composite-resource-ops", "many variables", packed_reads, 100),
]
