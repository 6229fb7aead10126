"""The whole bridge, on long, wide and many computations."""

from cases.device import T, repeated
from growth import pass_case

_V = f"tensor<!tf_type.resource<{T}>>"
_HOST = "/job:localhost/replica:0/task:0/device"
_DEVICES = ", ".join(f'"{_HOST}:{name}"' for name in ("CPU:0", "TPU_SYSTEM:0", "TPU:0", "TPU:1"))
_IN = '_tpu_replicate = "c"'


def _module(ops, result, functions=""):
    body = "\n".join(ops)
    main = f"func.func @main(%x: {T}) -> {T} {{\n{body}\nreturn {result} : {T}\n}}"
    return f"module attributes {{tf.devices = [{_DEVICES}], tf.versions = {{}}}} {{\n{main}\n{functions}}}"


def _metadata(name, replicas):
    return (
        f'"tf.TPUReplicateMetadata"() {{_tpu_replicate = "{name}", num_replicas = {replicas}, topology = "", '
        'num_cores_per_replica = 1, device_assignment = [], step_marker_location = "", '
        "use_spmd_for_xla_partitioning = false} : () -> ()"
    )


def _on_two_replicas(ops, last, before=()):
    start = [*before, _metadata("c", 2), f'%v0 = "tf.TPUReplicatedInput"(%x, %x) : ({T}, {T}) -> {T}']
    return _module([*start, *ops, f'%r:2 = "tf.TPUReplicatedOutput"({last}) : ({T}) -> ({T}, {T})'], "%r#0")


def _variables(count):
    return [
        f'%h{i} = "tf.VarHandleOp"() {{container = "", shared_name = "{i}"}} : () -> {_V}'
        for i in range(count)
    ]


def chain_with_host_ops(count):
    """Every tenth op is on the host."""
    marks = (f', _xla_outside_compilation = "{i}"' if i % 10 == 5 else "" for i in range(count))
    ops = (f'%v{i + 1} = "tf.Sin"(%v{i}) {{{_IN}{mark}}} : ({T}) -> {T}' for i, mark in enumerate(marks))
    return _on_two_replicas(ops, f"%v{count}")


def many_variables(count):
    ops = [f'%g = "tf.Sin"(%v0) {{{_IN}}} : ({T}) -> {T}']
    ops += [f'"tf.AssignSubVariableOp"(%h{i}, %g) {{{_IN}}} : ({_V}, {T}) -> ()' for i in range(count)]
    return _on_two_replicas(ops, "%g", _variables(count))


def many_computations(count):
    ops = [*_variables(1), f'%v0 = "tf.Neg"(%x) : ({T}) -> {T}']
    for i in range(count):
        ops += [
            _metadata(i, 1),
            f'%v{i + 1} = "tf.Sin"(%v{i}) {{_tpu_replicate = "{i}"}} : ({T}) -> {T}',
            f'"tf.AssignAddVariableOp"(%h0, %v{i + 1}) {{_tpu_replicate = "{i}"}} : ({_V}, {T}) -> ()',
        ]
    return _module(ops, f"%v{count}")


_COMPILED = 'f = @f, config = "", config_proto = "", executor_type = "", _XlaMustCompile = true'


def _updating(count):
    ops = [f'"tf.AssignAddVariableOp"(%h{i}, %x) : ({_V}, {T}) -> ()' for i in range(count)]
    body = "\n".join([*ops, f'%r = "tf.Sin"(%x) : ({T}) -> {T}', f"return %r : {T}"])
    return f"func.func private @f(%x: {T}, {repeated('%h{i}: ' + _V, count)}) -> {T} {{\n{body}\n}}\n"


def many_compiled_calls(count):
    ops = [*_variables(1), f'%v0 = "tf.Neg"(%x) : ({T}) -> {T}']
    call = f"{{{_COMPILED}}} : ({T}, {_V}) -> {T}"
    ops += [f'%v{i + 1} = "tf.StatefulPartitionedCall"(%v{i}, %h0) {call}' for i in range(count)]
    return _module(ops, f"%v{count}", _updating(1))


def wide_compiled_call(count):
    call = f'%r = "tf.StatefulPartitionedCall"(%x, {repeated("%h{i}", count)}) {{{_COMPILED}}}'
    return _module(
        [*_variables(count), f"{call} : ({T}, {repeated(_V, count)}) -> {T}"], "%r", _updating(count)
    )


CLUSTERING, NEW_MARKS = (
    "tf-replicated-clustering-bridge-v2",
    "tf-canonicalize-compile-and-replicate-attributes",
)
CASES = [
    pass_case("tf-tpu-bridge", "chain with host ops", chain_with_host_ops, 80),
    pass_case("tf-tpu-bridge", "many variables", many_variables, 25),
    pass_case("tf-tpu-bridge", "many computations", many_computations, 10),
    pass_case("tf-xla-bridge", "many compiled calls", many_compiled_calls, 15),
    pass_case("tf-xla-bridge", "wide compiled call", wide_compiled_call, 25),
    pass_case(CLUSTERING, "many computations", many_computations, 20),
    pass_case(
        "tfrt-lower-cluster-to-runtime-ops-tpu", "many computations", many_computations, 20, after=CLUSTERING
    ),
    pass_case(
        "tfrt-lower-cluster-to-runtime-ops-tpu", "many variables", many_variables, 50, after=CLUSTERING
    ),
    pass_case(NEW_MARKS, "many computations", many_computations, 100),
    pass_case(
        "tf-convert-to-legacy-compile-and-replicate-attributes",
        "many computations",
        many_computations,
        100,
        after=NEW_MARKS,
    ),
]
