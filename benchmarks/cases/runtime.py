"""The passes that lower clusters to the runtime's ops."""

from cases.device import T, case, clusters, gathered, repeated

_HOST = "/job:localhost/replica:0/task:0/device"
_CLUSTER = (
    '_xla_compile_device_type = "TPU", _replication_info = "c", num_cores_per_replica = 1, topology = "", '
    'device_assignment = [], step_marker_location = "", use_spmd_for_xla_partitioning = false'
)
_MIRRORED = "_mirrored_variable_indices = [0]"
_NEGATE = f'func.func private @f(%x: {T}) -> {T} {{\n%r = "tf.Neg"(%x) : ({T}) -> {T}\nreturn %r : {T}\n}}\n'


def _on_tpu(functions):
    devices = ", ".join(f'"{_HOST}:{name}"' for name in ("CPU:0", "TPU_SYSTEM:0", "TPU:0", "TPU:1"))
    return f"module attributes {{tf.devices = [{devices}], tf.versions = {{}}}} {{\n{functions}}}"


def many_clusters(count):
    ops = (
        f'%v{i} = "tf_device.cluster_func"(%x) {{func = @f, {_CLUSTER}}} : ({T}) -> {T}' for i in range(count)
    )
    return _on_tpu(gathered(ops, count) + _NEGATE)


def wide_cluster(count):
    """Every argument reaches the one sharding through the same chain."""
    many = repeated(T, count)
    call = f'%r:{count} = "tf_device.cluster_func"({repeated("%a", count)}) {{func = @f, {_CLUSTER}}}'
    body = f"{call} : ({many}) -> ({many})\ntf_device.return"
    replicate = f"tf_device.replicate(%x as %a: {T}) {{n = 2 : i32, {_MIRRORED}}} {{\n{body}\n}}"
    main = f"func.func @main(%x: {T}) {{\n{replicate}\nreturn\n}}"
    ops = [f'%v0 = "tf.Neg"(%x0) : ({T}) -> {T}']
    ops += [f'%v{i} = "tf.AddV2"(%v{i - 1}, %x{i}) : ({T}, {T}) -> {T}' for i in range(1, count)]
    ops.append(f'%s = "tf.XlaSharding"(%v{count - 1}) {{_XlaSharding = ""}} : ({T}) -> {T}')
    ops.append(f"return {repeated('%v{i}', count)} : {many}")
    function = (
        f"func.func private @f({repeated('%x{i}: ' + T, count)}) -> ({many}) {{\n" + "\n".join(ops) + "\n}"
    )
    return _on_tpu(f"{main}\n{function}\n")


def identity_chain(count):
    nodes = "\n".join(
        f'%v{i + 1}, %c{i} = tf_executor.island wraps "tf.Identity"(%v{i}) : ({T}) -> {T}'
        for i in range(count)
    )
    graph = f"%r = tf_executor.graph {{\n{nodes}\ntf_executor.fetch %v{count} : {T}\n}}"
    return (
        f'func.func @main(%v0: {T} {{tf.device = "{_HOST}:TPU:0"}}) -> {T} {{\n{graph}\nreturn %r : {T}\n}}'
    )


def compiled_calls(count):
    call = f'"tf.PartitionedCall"(%x) {{f = @f, _xla_compile_device_type = "CPU"}} : ({T}) -> {T}'
    return gathered((f"%v{i} = {call}" for i in range(count)), count) + _NEGATE


CASES = [
    case("tf-tpu-sharding-identification", many_clusters),
    case("tf-tpu-sharding-identification", wide_cluster),
    case("tf-annotate-parameter-replication", wide_cluster),
    case("tf-tpu-device-propagation", identity_chain),
    case("tf-tpu-rewrite", many_clusters, "tf-tpu-sharding-identification"),
    case("tf-tpu-rewrite", wide_cluster, "tf-tpu-sharding-identification"),
    case("tf-xla-validate-inputs", compiled_calls),
    case("tf-xla-cluster-formation", compiled_calls),
    case("tf-xla-inline-device-ops", clusters),
    case("tf-xla-rewrite", many_clusters),
]
