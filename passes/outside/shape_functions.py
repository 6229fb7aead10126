"""Copies of host ops that XLA runs shape inference on, to learn the shapes of what the host sends."""

from collections.abc import Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import functions, types
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values
from tfdialect.text.printer import PrintOptions, print_op

HOST_FUNCTION = "host_func"


def stand_in(value: SSAValue) -> Operation:
    """An op with no inputs that tells shape inference as much as `value` does."""
    if (constant := tf.constant_value(value)) is not None:
        return tf.ConstOp(constant)
    return tf.PlaceholderOp(shape=types.shape_of(value.type), result_types=[value.type])


def host_module_text(
    ops: Sequence[Operation], inputs: Sequence[SSAValue], outputs: Sequence[SSAValue], symbols: SymbolTable
) -> str:
    """The `host_mlir_module` of a `tf._XlaHostComputeMlir`: a function from its operands to its results."""
    body = Block(arg_types=[value.type for value in inputs])
    copies: dict[SSAValue, SSAValue] = dict(zip(inputs, body.args, strict=True))
    for value in captured_values(*ops):
        if value not in copies:
            body.add_op(op := stand_in(value))
            copies[value] = op.results[0]
    body.add_ops([op.clone(value_mapper=copies) for op in ops])
    location = ops[0].location
    body.add_op(functions.make_return([copies[value] for value in outputs], location))
    function = functions.function_of(HOST_FUNCTION, body, location, private=False)
    callees = dict.fromkeys(symbols.callees_within(function))
    declared = [functions.make_function(each.sym_name.data, each.function_type, Region()) for each in callees]
    return print_op(ModuleOp([function, *declared]), PrintOptions(debug_info=True)).rstrip("\n") + "\n"
