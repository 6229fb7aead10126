"""What `tf._TPUCompileMlir` is told of a cluster: its compile metadata, and its function as a module."""

from collections.abc import Sequence
from hashlib import blake2b
from typing import Any

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from tfdialect.ir import attrs, dtypes, functions, tpu_protos, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.shardings import Sharding, decode_sharding
from tfdialect.ir.symbols import SymbolTable, rename_references
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.text.printer import PrintOptions, print_op

from ..analysis.topology import Placement, missing_attribute
from .parameter_replication import SAME_DATA

INPUT_SHARDINGS = "input_sharding_configuration"
OUTPUT_SHARDINGS = "output_sharding_configuration"
USE_SPMD = "use_spmd_for_xla_partitioning"
_OPTIONS = "tpu_compile_options_proto"
_NOT_ON_TPU = ("DT_INT2", "DT_UINT2")


def cluster_function(cluster: Operation, symbols: SymbolTable) -> FuncOp:
    """The function of a `tf_device.cluster_func`, whose verifier does not compare the two."""
    function = symbols.callee(cluster, "func")
    name = function.sym_name.data
    if function.is_declaration:
        raise OpError(cluster, f"cannot compile @{name}, which has no body")
    for noun, given, expected in (
        ("operand", cluster.operands, functions.input_types(function)),
        ("result", cluster.results, functions.output_types(function)),
    ):
        if len(given) != len(expected):
            raise OpError(cluster, f"has {len(given)} {noun}(s), but @{name} has {len(expected)}")
    return function


def read_shardings(cluster: Operation, name: str, count: int) -> list[Sharding]:
    if (items := attrs.get_list(cluster, name)) is None:
        raise missing_attribute(cluster, name, first="-tf-tpu-sharding-identification")
    if len(items) != count:
        expected = f"expected array attribute of size {count}, got size {len(items)}"
        raise OpError(cluster, f"bad '{name}' attribute, {expected}")
    shardings: list[Sharding] = []
    for index, item in enumerate(items):
        if (data := attrs.as_bytes(item)) is None:
            raise OpError(cluster, f"bad '{name}' attribute at index {index}, not a string")
        if (sharding := decode_sharding(data)) is None:
            where = f"at index {index} with value '{data.decode(errors='backslashreplace')}'"
            raise OpError(cluster, f"bad '{name}' attribute {where}: failed to parse to xla::OpSharding")
        shardings.append(sharding)
    return shardings


def cluster_metadata(cluster: Operation, placement: Placement) -> Any:
    """A `TPUCompileMetadataProto` with all but the arguments, the results and the fingerprint."""
    replicas, cores = len(placement.cores), len(placement.cores[0])
    metadata = tpu_protos.new(tpu_protos.COMPILE_METADATA, num_replicas=replicas, num_cores_per_replica=cores)
    if (options := attrs.get_bytes(cluster, _OPTIONS)) is not None:
        if (decoded := tpu_protos.decode(metadata.compile_options.DESCRIPTOR.full_name, options)) is None:
            raise OpError(cluster, f"bad '{_OPTIONS}' attribute: failed to parse to TPUCompileOptions")
        metadata.compile_options.CopyFrom(decoded)
    if (marker := attrs.get_str(cluster, "step_marker_location")) is None:
        raise missing_attribute(cluster, "step_marker_location")
    markers = metadata.DESCRIPTOR.fields_by_name["step_marker_location"].enum_type.values_by_name
    if marker not in ["", *markers]:
        raise OpError(cluster, f"bad 'step_marker_location' attribute with value '{marker}'")
    metadata.step_marker_location = markers[marker or "STEP_MARK_AT_ENTRY"].number
    if not attrs.is_bool(attrs.get(cluster, USE_SPMD)):
        raise missing_attribute(cluster, USE_SPMD)
    metadata.use_spmd_for_xla_partitioning = attrs.get_bool(cluster, USE_SPMD)
    metadata.use_shardy_partitioner = bool(attrs.get_bool(cluster, "use_shardy_partitioner"))
    if placement.mesh_ids is not None:
        assignment = metadata.device_assignment
        assignment.replica_count, assignment.computation_count = replicas, cores
        for ids in zip(*placement.mesh_ids, strict=True):
            assignment.computation_devices.add(replica_device_ids=ids)
    return metadata


def add_signature(
    metadata: Any,
    cluster: Operation,
    function: FuncOp,
    inputs: Sequence[Sharding],
    outputs: Sequence[Sharding],
) -> None:
    bounded = set(attrs.get_ints(cluster, "_dynamic_arg_index") or ())
    entries = functions.argument_attributes(function)
    for index, (type_, sharding) in enumerate(zip(cluster.operand_types, inputs, strict=True)):
        if (dtype := dtypes.dtype_of(type_)) is None or dtype.name in _NOT_ON_TPU:
            problem = f"Converting {types.element_type(type_)} to DataType"
            raise OpError(cluster, f"failed to determine operand type at index {index}: {problem}")
        metadata.args.add(
            dtype=dtype.number,
            shape=_shape(type_),
            kind="VARIABLE" if types.is_resource(type_) else "PARAMETER",
            sharding=sharding.proto,
            is_same_data_across_replicas=bool(attrs.as_bool(entries[index].get(SAME_DATA))),
            is_bounded_dynamic_dim=[index in bounded],
        )
    for sharding in outputs:
        metadata.retvals.add(sharding=sharding.proto)


def _shape(type_: Attribute) -> dict[str, object]:
    if (shape := types.shape_of(type_)) is None:
        return {"unknown_rank": True}
    return {"dim": [{"size": -1 if size is None else size} for size in shape]}


def fingerprint(text: str) -> int:
    """The key of a program in the runtime's compilation cache."""
    return int.from_bytes(blake2b(text.encode(errors="surrogateescape"), digest_size=8).digest(), "little")


def embedded_module(entry: FuncOp, symbols: SymbolTable) -> str:
    """The text of a module with `entry` as its `main`, and all that `entry` refers to."""
    if (versions := attrs.get(symbols.module, "tf.versions")) is None:
        raise CompileError("requires attribute 'tf.versions'", symbols.module)
    copies: dict[FuncOp, FuncOp] = {}
    pending = [entry]
    while pending:
        if (function := pending.pop()) not in copies:
            copies[function] = edit.clone(function)
            pending += symbols.callees_within(function)
    names = {"main": symbols.unique_name("main")} if symbols.get("main") in copies else {}
    names[entry.sym_name.data] = "main"
    for original, copy in copies.items():
        copy.sym_name = StringAttr(names.get(original.sym_name.data, original.sym_name.data))
        copy.properties["sym_visibility"] = StringAttr("private")
        for op in walk(copy):
            rename_references(op, lambda name: names.get(name, name))
    del copies[entry].properties["sym_visibility"]
    module = ModuleOp(list(copies.values()), {"tf.versions": versions}, StringAttr("module_unknown_graph"))
    return print_op(module, PrintOptions(debug_info=True))
