"""The verifiers of the ops in `xla`. Their messages are upstream's, slips and all."""

from xdsl.dialects.builtin import i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.leniency import require_in_mlir, require_inferred
from ..ir import attrs, dims, functions, types
from ..ir.dims import require
from ..ir.symbols import SymbolTable
from ..rewrite import values

_NOT_INFERRED = "failed to infer returned types: "


def _listed(shape: tuple[int | None, ...] | None) -> str:
    return ", ".join(map(str, shape or ()))


def _constant_shape(value: SSAValue) -> tuple[int, ...] | None:
    return None if tf.constant_value(value) is None else values.static_shape(value)


def _require_paddings(padding: SSAValue) -> None:
    if (shape := _constant_shape(padding)) is not None:
        message = f"expects padding to be a matrix with minor dimension 2, got {_listed(shape)}"
        require(shape[1:] == (2,), message)


def _require_one_for_each_axis(x: SSAValue, gap: str, **lists: SSAValue) -> None:
    for name, value in lists.items():
        if (shape := _constant_shape(value)) is not None:
            require(len(shape) == 1, f"expects the rank of {name}to be 1, got {len(shape)}")
            sizes = f"({shape[0]} vs. {values.rank(x)})"
            message = f"expects the size of {name}{gap}to be equal to the input rank {sizes}"
            require_in_mlir(values.may_have_rank(x, shape[0]), message)


def _callee(op: tf.TFOp, symbols: SymbolTable, name: str, missing: str) -> FuncOp:
    function = symbols.get(attrs.get_symbol(op, name))
    require_in_mlir(function is not None, missing)
    assert function is not None
    return function


def _binary_callee(op: tf.TFOp, symbols: SymbolTable, name: str, role: str) -> FuncOp:
    function = _callee(op, symbols, name, f"has no {role} function specified")
    count = len(functions.input_types(function))
    require(count == 2, f"expects {role} function to take 2 parameters, but has {count} parameter(s)")
    return function


def _require_one_block(op: tf.TFOp, symbols: SymbolTable, name: str) -> None:
    body = _callee(op, symbols, name, f"No {name}").body
    require(len(body.blocks) == 1, f"{name} has more than one block")


def convolution(x: SSAValue, filters: SSAValue, *lists: SSAValue) -> None:
    if None not in map(_constant_shape, lists):
        strides, padding, spreads, dilations, groups = lists
        require(values.rank(strides) == 1, "expects window_stride to be a vector")
        _require_paddings(padding)
        require(values.rank(spreads) == 1, "expects lhs_dilation to be a vecotr")
        require(values.rank(dilations) == 1, "expects rhs_dilation to be a vecotr")
        require(values.rank(groups) == 0, "expects feature_group_count to be a scalar")


def reduce_window(x: SSAValue, initial: SSAValue, *lists: SSAValue) -> None:
    names = "window_dimensions", "window_strides", "base_dilations", "window_dilations"
    _require_one_for_each_axis(x, " ", **dict(zip(names, lists, strict=False)))
    _require_paddings(lists[-1])


def window_reducer(op: tf.TFOp, symbols: SymbolTable) -> None:
    _binary_callee(op, symbols, "computation", "reduction")


def select_and_scatter(
    x: SSAValue, sizes: SSAValue, strides: SSAValue, padding: SSAValue, *_: SSAValue
) -> None:
    _require_one_for_each_axis(x, "", window_dimensions=sizes, window_strides=strides)
    _require_paddings(padding)


def selector_and_scatterer(op: tf.TFOp, symbols: SymbolTable) -> None:
    results = functions.output_types(_binary_callee(op, symbols, "select", "select"))
    require(
        list(map(types.element_type, results)) == [i1],
        f"expects select function to return a single boolean result but got {', '.join(map(str, results))}",
    )
    _binary_callee(op, symbols, "scatter", "scatter")


def _require_one_shape(inputs: list[SSAValue], name: str) -> None:
    require(inputs, "No inputs")
    first = values.static_shape(inputs[0])
    for index, shape in enumerate(map(values.static_shape, inputs)):
        message = f"has shape [{_listed(shape)}] different than the shape of {name}[0]: {_listed(first)}"
        require(None in (first, shape) or shape == first, f"{name}[{index}] {message}")


def reduce_of_one_type(*operands: SSAValue) -> None:
    require(operands, "No input")
    kinds = {types.element_type(each.type) for each in operands[: len(operands) // 2]}
    require(len(kinds) <= 1, "This version is limited to operands of the same dtype")


def reduce(*_: SSAValue, op: tf.XlaVariadicReduceV2Op, dimensions_to_reduce: list[int]) -> None:
    inputs, initials = list(op.inputs), op.init_values
    counts = f"Number of inputs ({len(inputs)}) is different than number of init_values ({len(initials)})"
    require(not inputs or len(inputs) == len(initials), counts)
    _require_one_shape(inputs, "inputs")
    if (shape := values.static_shape(inputs[0])) is not None:
        message = "Invalid dimensions_to_reduce argument to XlaVariadicReduceV2"
        require(len(dimensions_to_reduce) <= len(shape), message)
    for index, shape in enumerate(map(values.shape, initials)):
        require(not shape, f"init_values[{index}] must be a scalar but got [{_listed(shape)}]")


def reducer(op: tf.TFOp, symbols: SymbolTable) -> None:
    _require_one_block(op, symbols, "reducer")


def sort(*operands: SSAValue) -> None:
    _require_one_shape(list(operands[:-1]), "input")
    require(not _constant_shape(operands[-1]), "dimension must be a scalar")


def comparator(op: tf.TFOp, symbols: SymbolTable) -> None:
    _require_one_block(op, symbols, "comparator")


def listed_functions(op: tf.TFOp, symbols: SymbolTable) -> None:
    for name in map(attrs.as_symbol, attrs.get_list(op, "function_list") or ()):
        require_in_mlir(symbols.get(name) is not None, f"refers to an undefined function: @{name}")


def dynamic_dimension(x: SSAValue, axis: SSAValue, size: SSAValue, *, op: tf.TFOp) -> None:
    if (shape := values.shape(x)) is not None and (index := values.one_int(axis)) is not None:
        require(
            0 <= index < len(shape), f"{_NOT_INFERRED}dim_index ({index}) is out of range [0, {len(shape)})"
        )
        require_inferred(op, types.with_shape(x.type, dims.replaced(shape, index, None)))


def static_bounds(x: SSAValue, bounds: SSAValue) -> None:
    rank, count = values.rank(x), values.static_shape(bounds)
    require_in_mlir(
        rank is None or rank <= 2,
        "was used with an input tensor with rank > 2, only tensors of rank 1,2 are supported",
    )
    require(values.may_have_rank(bounds, 1), "static shape must be of rank 1 (vector)")
    require(
        None in (rank, count) or count == (rank,),
        "static shape must have num_elements == rank of input tensor",
    )


def broadcast_helper(a: SSAValue, b: SSAValue, axes: SSAValue) -> None:
    ranks, listed = [rank for rank in map(values.rank, (a, b)) if rank is not None], values.ints(axes)
    if len(ranks) < 2 or listed is None:
        return
    if not listed:
        rule = "both arguments must have equal rank or at least one argument must be a scalar"
        return require(min(ranks) in (0, max(ranks)), f"{_NOT_INFERRED}if broadcast_dims is empty, {rule}")
    require(
        len(listed) == min(ranks),
        f"{_NOT_INFERRED}broadcast_dims must have size equal to the smaller argument rank",
    )
    for axis in listed:
        require(0 <= axis < max(ranks), f"{_NOT_INFERRED}out of range broadcast dim {axis}")
    require(len(set(listed)) == len(listed), f"{_NOT_INFERRED}broadcast_dims has duplicates")
