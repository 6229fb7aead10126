"""Ops of TensorFlow's serving runtimes."""

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.leniency import require_in_mlir
from ..ir import attrs, types
from ..ir.dims import require
from ..ir.symbols import SymbolTable


def _verify_batched_function(op: tf.TFOp, symbols: SymbolTable) -> None:
    name = attrs.get_symbol(op, "f")
    require_in_mlir(symbols.get(name) is not None, f"'f' attribute refers to an undefined function: {name}")


def _verify_program_call(*arguments: SSAValue, op: tf.TFOp, variable_arg_indices: list[int]) -> None:
    for values, how in (
        (arguments, "passing '{}' values as arguments"),
        (op.results, "returning '{}' values as results"),
    ):
        for each in values:
            message = f"does not support {how.format('!tf.resource')}"
            require(not types.is_resource(each.type), message)
    indices = variable_arg_indices
    require(indices == sorted(set(indices)), "variable_arg_indices must be sorted in ascending order")
    for index in indices:
        require(index >= 0, "variable_arg_indices must be positive")
        require(index < len(arguments), f"variable_arg_indices has {index}, which is out of range")


def _verify_stream(*arguments: SSAValue, names: list[str]) -> None:
    require(
        len(names) == len(arguments),
        f"has a mismatch between the number of arguments and their names ({len(arguments)} vs. {len(names)})",
    )


define("BatchFunction", verify_callees=_verify_batched_function)
define("IfrtCall", verify=_verify_program_call)
define("PwStreamResults", verify=_verify_stream)
