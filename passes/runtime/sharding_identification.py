"""`-tf-tpu-sharding-identification`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterFuncOp
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.shardings import REPLICATED, decode_sharding, on_core
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ..analysis.topology import missing_attribute
from ..base import Pass
from .metadata import INPUT_SHARDINGS, OUTPUT_SHARDINGS, USE_SPMD, cluster_function
from .sharding_search import ShardingSearch, stated_sharding


@dataclass(frozen=True)
class TPUShardingIdentification(Pass):
    """Record how each operand and result of a `tf_device.cluster_func` is spread over a replica's cores.

    A value takes the sharding of its partitioned input or output, or else of the nearest `tf.XlaSharding` in
    the function, or else of the value that it aliases. The rest are replicated under SPMD, and otherwise on
    core 0. SPMD is turned off where a value is on one core only, or a sharding does not fit its tensor.
    """

    name = "tf-tpu-sharding-identification"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for cluster in ops_of_type(module, ClusterFuncOp):
            _identify(cluster, symbols)


class _Stated(NamedTuple):
    sharding: bytes
    partitioned: Operation | None = None
    """The partitioned input or output that states it."""


def _identify(cluster: ClusterFuncOp, symbols: SymbolTable) -> None:
    if (cores := attrs.get_int(cluster, "num_cores_per_replica")) is None:
        raise missing_attribute(cluster, "num_cores_per_replica")
    function = cluster_function(cluster, symbols)
    spmd = bool(attrs.get_bool(cluster, USE_SPMD))
    inputs, outputs = _choose(cluster, function, ShardingSearch(cluster, cores, symbols), spmd)
    value_types = (*functions.input_types(function), *functions.output_types(function))
    on_one_core = spmd and any(_is_maximal(choice) for choice in inputs + outputs)
    if on_one_core or not all(map(_fits, inputs + outputs, value_types)):
        attrs.put(cluster, USE_SPMD, False)
        inputs, outputs = _choose(cluster, function, None, spmd=False)
    attrs.put(cluster, INPUT_SHARDINGS, [choice.sharding for choice in inputs])
    attrs.put(cluster, OUTPUT_SHARDINGS, [choice.sharding for choice in outputs])
    functions.set_argument_attributes(function, _annotated(functions.argument_attributes(function), inputs))
    functions.set_result_attributes(function, _annotated(functions.result_attributes(function), outputs))


def _annotated(
    entries: Sequence[dict[str, Attribute]], choices: Sequence[_Stated]
) -> list[dict[str, Attribute]]:
    return [
        entry | {"mhlo.sharding": attrs.string(choice.sharding)}
        for entry, choice in zip(entries, choices, strict=True)
    ]


def _choose(
    cluster: ClusterFuncOp, function: FuncOp, search: ShardingSearch | None, spmd: bool
) -> tuple[list[_Stated], list[_Stated]]:
    inputs = [_of_operand(value) for value in cluster.operands]
    outputs = [_of_result(value) for value in cluster.results]
    if search is not None and (returned := function.get_return_op()) is not None:
        inputs = [
            old or _found(search.of_argument(value)) for old, value in zip(inputs, function.args, strict=True)
        ]
        outputs = [
            old or _found(search.of_result(value))
            for old, value in zip(outputs, returned.operands, strict=True)
        ]
    for index, entry in enumerate(functions.argument_attributes(function)):
        result = attrs.as_int(entry.get("tf.aliasing_output"))
        if result is not None and 0 <= result < len(outputs):
            read, written = inputs[index], outputs[result]
            if read and written and read.sharding != written.sharding:
                pair = f"arg#{index} is aliased to retval#{result}"
                raise OpError(cluster, f"{pair} but their sharding configurations don't match.")
            inputs[index], outputs[result] = read or written, written or read
    default = _Stated(REPLICATED if spmd else on_core(0))
    return [choice or default for choice in inputs], [choice or default for choice in outputs]


def _found(sharding: bytes | None) -> _Stated | None:
    return None if sharding is None else _Stated(sharding)


def _stated_by(op: object, kind: type[Operation]) -> _Stated | None:
    if not isinstance(op, kind) or (sharding := stated_sharding(op)) is None:
        return None
    return _Stated(sharding, op)


def _of_operand(value: SSAValue) -> _Stated | None:
    source = value.owner.resource if isinstance(value.owner, tf.ReadVariableOp) else value
    return _stated_by(source.owner, tf.TPUPartitionedInputV2Op)


def _of_result(value: SSAValue) -> _Stated | None:
    user = value.get_user_of_unique_use()
    if isinstance(user, tf.AssignVariableOp):
        return _stated_by(user.resource.owner, tf.TPUPartitionedInputV2Op)
    return _stated_by(user, tf.TPUPartitionedOutputV2Op)


def _is_maximal(choice: _Stated) -> bool:
    return (sharding := decode_sharding(choice.sharding)) is not None and sharding.kind == "MAXIMAL"


def _fits(choice: _Stated, type_: Attribute) -> bool:
    """A sharding that cannot be read is left for `-tf-tpu-rewrite` to refuse."""
    sharding, shape = decode_sharding(choice.sharding), types.shape_of(type_)
    if sharding is None or shape is None or (extra := len(sharding.splits) - len(shape)) <= 0:
        return True
    if choice.partitioned is None:
        return False
    raise CompileError(
        f"tensor of type '{type_}' (rank={len(shape)}) sharded in {extra} extra dimension(s) "
        f"by tiles of {list(sharding.splits)}",
        choice.partitioned,
    )
