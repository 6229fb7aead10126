"""Rewrites a TPU computation into the ops and attributes that XLA's GraphDef compiler knows."""

from collections.abc import Iterator
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.locations import node_name
from tfdialect.ir.names import Names
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import reachable, walk
from tfdialect.rewrite import edit
from tfdialect.text.parser import parse_module

from ..base import Pass
from .extract import program_key
from .marks import FIRST_TOKEN, FROM_HOST_SUFFIX, TO_HOST_SUFFIX, TOKEN_INPUTS, TOKEN_NAME
from .shape_functions import HOST_FUNCTION

_Transfer = tf.XlaHostComputeOp | tf.XlaSendToHostOp | tf.XlaRecvFromHostOp


@dataclass(frozen=True)
class PrepareTPUComputationForExport(Pass):
    """Rewrite a TPU computation for export: shardings become ops, and host transfers are chained by tokens.

    An argument's `mhlo.sharding` becomes a `tf.XlaSharding`, and `tf._XlaHostComputeMlir` becomes
    `tf.XlaHostCompute`. Each op that transfers, or runs one that does, names the one before it.
    """

    name = "prepare-tpu-computation-for-tf-export"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for function in symbols.functions():
            if not function.is_declaration:
                _shard_arguments(function)
            for op in walk(function):
                if isinstance(op, tf.InternalXlaHostComputeMlirOp) and not op.manual_sharding:
                    _convert_host_compute(op, function, symbols)
                elif isinstance(op, tf.XlaSendToHostOp):
                    op.key += TO_HOST_SUFFIX
                elif isinstance(op, tf.XlaRecvFromHostOp):
                    op.key += FROM_HOST_SUFFIX
        _chain_tokens(module, symbols)


def _shard_arguments(function: FuncOp) -> None:
    entries, entry = functions.argument_attributes(function), function.body.blocks[0]
    shardings = [each.pop("mhlo.sharding", None) for each in entries]
    functions.set_argument_attributes(function, entries)
    ops = [
        tf.create(
            "XlaSharding", [value], [value.type], {"sharding": how, "_XlaSharding": how}, function.location
        )
        for value, how in zip(entry.args, shardings, strict=True)
        if how is not None and attrs.as_bytes(how)
    ]
    edit.remap_operands(walk(function), {op.operands[0]: op.results[0] for op in ops})
    edit.move_to_start(entry, ops)


def _convert_host_compute(op: Operation, function: FuncOp, symbols: SymbolTable) -> None:
    attributes: dict[str, attrs.Value] = {
        "ancestors": (),
        "shapes": [ShapeAttr(types.shape_of(type_)) for type_ in op.result_types],
        "key": "",
        "send_key": op.properties["send_key"],
        "recv_key": op.properties["recv_key"],
        "cost_estimate_ns": 1000000,
        "tpu_core": 0,
    }
    if text := attrs.get_str(op, "host_mlir_module"):
        attributes["shape_inference_graph"] = symbols.insert(_shape_function(op, text), after=function)
    edit.replace_by(op, tf.create("XlaHostCompute", op.operands, op.result_types, attributes, op.location))


def _shape_function(op: Operation, text: str) -> FuncOp:
    """The op's host function, between the receive and the send that XLA looks for."""
    try:
        function = SymbolTable(parse_module(text, "host_mlir_module")).get(HOST_FUNCTION)
    except CompileError as error:
        raise OpError(op, "attribute 'host_mlir_module' can not be deserialized").also(error) from None
    if function is None or len(function.body.blocks) != 1 or len(function.args) != len(op.operands):
        raise OpError(op, f"needs a '{HOST_FUNCTION}' in 'host_mlir_module' that takes its operands")
    function.detach()
    body, location = function.body.block, function.location

    def transfer(kind: str, key: str, operands: list[SSAValue], results: list[Attribute]) -> Operation:
        attributes = {"key": op.properties[key], "device_ordinal": 0, "device_type": "TPU"}
        return tf.create(kind, [*operands, *program.results], results, attributes, location)

    program = program_key(location)
    receive = transfer("_XlaRecvAtHost", "send_key", [], list(op.operand_types))
    edit.move_to_start(body, [program, receive])
    edit.replace_values(dict(zip(body.args, receive.results, strict=True)))
    returned = terminator_of(body)
    edit.insert_before(returned, transfer("_XlaSendFromHost", "recv_key", list(returned.operands), []))
    return function


def _chain_tokens(module: ModuleOp, symbols: SymbolTable) -> None:
    callers = symbols.users()

    def runners(op: Operation) -> Iterator[Operation]:
        owner = op.parent_op()
        for outer in (
            callers.get(owner.sym_name.data, ()) if isinstance(owner, FuncOp) else filter(None, [owner])
        ):
            if outer not in transfers and not isinstance(
                outer, tf.RegionOp | tf.FunctionalOp | tf.XlaCallModuleOp
            ):
                raise OpError(outer, "does not support subcomputations with tf/xla communication ops")
            yield outer

    transfers = dict.fromkeys(op for op in walk(module) if isinstance(op, _Transfer))
    chained = reachable(transfers, runners)
    names = Names(separator="")
    last: dict[Block | None, str] = {}
    for op in walk(module):
        if op in chained:
            attrs.put(op, TOKEN_INPUTS, [last.get(op.parent, FIRST_TOKEN)])
            last[op.parent] = name = names.claim(node_name(op) or op.name)
            attrs.put(op, TOKEN_NAME, name)
