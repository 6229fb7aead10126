"""Rewrites a TPU computation into the ops and attributes that XLA's GraphDef compiler knows."""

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
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.text.parser import parse_module

from ..base import Pass
from .extract import PROGRAM_KEY_TYPE
from .marks import FIRST_TOKEN, FROM_HOST_SUFFIX, TO_HOST_SUFFIX, TOKEN_INPUTS, TOKEN_NAME
from .shape_functions import HOST_FUNCTION

_KEY_SUFFIXES = {"XlaSendToHost": TO_HOST_SUFFIX, "XlaRecvFromHost": FROM_HOST_SUFFIX}
_TRANSFERS = {"XlaHostCompute", *_KEY_SUFFIXES}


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
                kind = tf.kind_of(op)
                if kind == "_XlaHostComputeMlir" and not attrs.get_bool(op, "manual_sharding"):
                    _convert_host_compute(op, function, symbols)
                elif kind is not None and kind in _KEY_SUFFIXES:
                    attrs.put(op, "key", f"{attrs.get_str(op, 'key')}{_KEY_SUFFIXES[kind]}")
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
    assert entry.first_op is not None
    edit.move_before(entry.first_op, ops)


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
    compute = tf.create("XlaHostCompute", op.operands, op.result_types, attributes, op.location)
    edit.replace_op(op, edit.insert_before(op, compute).results)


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

    program = tf.create("_XlaCompileMlirPlaceholderProgramKey", (), [PROGRAM_KEY_TYPE], {}, location)
    receive = transfer("_XlaRecvAtHost", "send_key", [], list(op.operand_types))
    assert body.first_op is not None
    edit.move_before(body.first_op, [program, receive])
    edit.replace_values(dict(zip(body.args, receive.results, strict=True)))
    returned = terminator_of(body)
    edit.insert_before(returned, transfer("_XlaSendFromHost", "recv_key", list(returned.operands), []))
    return function


def _chain_tokens(module: ModuleOp, symbols: SymbolTable) -> None:
    callers = symbols.users()
    pending = [op for op in walk(module) if tf.kind_of(op) in _TRANSFERS]
    chained = set(pending)
    for op in pending:
        owner = op.parent_op()
        for outer in callers.get(owner.sym_name.data, ()) if isinstance(owner, FuncOp) else [owner]:
            if outer is not None and outer not in chained:
                if not isinstance(outer, tf.RegionOp | tf.FunctionalOp) and not isinstance(
                    outer, tf.XlaCallModuleOp
                ):
                    raise OpError(outer, "does not support subcomputations with tf/xla communication ops")
                chained.add(outer)
                pending.append(outer)
    names = Names(separator="")
    last: dict[Block | None, str] = {}
    for op in walk(module):
        if op in chained:
            attrs.put(op, TOKEN_INPUTS, [last.get(op.parent, FIRST_TOKEN)])
            last[op.parent] = name = names.claim(node_name(op) or op.name)
            attrs.put(op, TOKEN_NAME, name)
