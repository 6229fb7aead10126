"""Makes an op work on transposed data, as the `Layout` of its definition says."""

from collections.abc import Callable, Sequence
from typing import cast

from xdsl.dialects.builtin import i64
from xdsl.ir import Attribute, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.layouts import ELEMENTWISE, Layout
from tfdialect.ir import arrays, attrs, dims, types
from tfdialect.ir.dims import require
from tfdialect.ops.windows import channel_axis
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.pattern import Rewriter

Order = Sequence[int]
"""As a Transpose takes it: for each dimension of the result, the one of the operand."""


def inverse(order: Order) -> list[int]:
    return sorted(range(len(order)), key=order.__getitem__)


def order_of(op: tf.TransposeOp | None) -> list[int] | None:
    order = None if op is None else values.ints(op.perm)
    return order if order is not None and sorted(order) == list(range(len(order))) else None


def layout_of(op: tf.TFOp) -> Layout | None:
    is_elementwise = op.is_declared("broadcasts") or (op.definition.forwards and len(op.operands) == 1)
    return op.definition.layout or (ELEMENTWISE if is_elementwise else None)


def _batch_spatial_channel(data_format: str, rank: int) -> list[int]:
    """A bias may have any rank, whatever the length of its format's name."""
    channel = channel_axis(data_format, rank)
    return [*(at for at in range(rank) if at != channel), channel]


def _formats_like(data_format: str) -> tuple[str, str]:
    """With the channels last, and first."""
    require("VECT" not in data_format, "its channels are split into vectors")
    return ("NDHWC", "NCDHW") if "D" in data_format else ("NHWC", "NCHW")


def order_between(old: str, target: str, rank: int) -> list[int]:
    """What takes data from the format `old` to `target`, which may be spelled for another rank."""
    source, new = (_batch_spatial_channel(each, rank) for each in (old, target))
    return [source[at] for at in inverse(new)]


def format_after(op: tf.TFOp, order: Order) -> str | None:
    """The `data_format` for data in this order, or None if the op has no such attribute."""
    if (old := attrs.as_str(op.attribute_or_default("data_format"))) is None:
        return None
    source = _batch_spatial_channel(old, len(order))
    found = [
        each
        for each in _formats_like(old)
        if _batch_spatial_channel(each, len(order)) == [inverse(order)[at] for at in source]
    ]
    require(found, "no data format has this order")
    return found[0]


def _permuted_type(type_: Attribute, order: Order) -> Attribute:
    shape = types.shape_of(type_)
    return (
        type_
        if shape is None
        else types.with_shape(type_, [dims.with_rank(shape, len(order))[at] for at in order])
    )


def transpose(rw: Rewriter, value: SSAValue, order: Order, perm: SSAValue) -> SSAValue:
    """`perm` is a constant of `order`."""
    made = rw.add(
        tf.TransposeOp(value, perm, result_types=[_permuted_type(types.without_ref(value.type), order)])
    )
    if attrs.get_str(made, "device") == "":
        attrs.remove(made, "device")
    return made.y


def without_transposing(rw: Rewriter, value: SSAValue, order: Order) -> SSAValue | None:
    """`value` in this order, if that needs no Transpose when the graph runs."""
    rank, source = values.rank(value), rw.producer(value, tf.TransposeOp)
    if source is not None and order_of(source) == inverse(order):
        return source.x
    if rank == 0:
        return value
    if (constant := values.numbers(value)) is None or rank is None or rank > len(order):
        return None
    array = arrays.to_array(constant)[(None,) * (len(order) - rank)].transpose(order)
    return rw.constant(arrays.from_array(array, types.element_type(value.type)))


def _reordered(entries: Sequence[int], order: Order) -> list[int]:
    width, rest = divmod(len(entries), len(order))
    require(rest == 0 and width <= 2, "a list has not one entry for each dimension")
    return [entry for at in order for entry in entries[at * width : (at + 1) * width]]


def _like(rw: Rewriter, old: SSAValue, entries: Sequence[int]) -> SSAValue:
    return rw.constant(values.like(old, arrays.np.reshape(entries, values.static_shape(old) or ())))


def permuted(
    op: tf.TFOp, rw: Rewriter, layout: Layout, order: Order, moved: Callable[[SSAValue], SSAValue]
) -> tuple[tf.TFOp, Order]:
    """A copy of `op` whose data `moved` has put in this order, and the order that its results are in."""
    copy = op.clone()
    rw.add(copy).attributes.pop("_output_shapes", None)
    if (new_format := format_after(op, order)) is not None:
        attrs.put(copy, "data_format", new_format)
    for name in layout.per_dimension:
        if not isinstance(old := getattr(op, name, None), SSAValue):
            if attrs.has(op, name):
                attrs.put(copy, name, _reordered(attrs.get_ints(op, name) or (), order))
        elif (entries := values.ints(old := cast(SSAValue, old))) is not None and len(entries) >= len(order):
            setattr(copy, name, _like(rw, old, _reordered(entries, order)))
        else:
            require(new_format is not None, f"'{name}' is not a constant")
            formats = {"src_format": op.attribute_or_default("data_format"), "dst_format": new_format}
            setattr(copy, name, rw.DataFormatVecPermute(old, **formats))
    if layout.axes:
        if (axes := values.ints(old := getattr(op, layout.axes))) is None:
            rw.reject("its axes are not constant")
        axes = [dims.axis(axis, len(order)) for axis in axes]
        setattr(copy, layout.axes, _like(rw, old, [inverse(order)[axis] for axis in axes]))
        if attrs.as_bool(op.attribute_or_default("keep_dims")) is False:
            left = [at for at in order if at not in axes]
            order = [sorted(left).index(at) for at in left]
    operands = list(copy.operands)
    data = {each: moved(each) for each in dict.fromkeys(operands[layout.data])}
    operands[layout.data] = [data[each] for each in operands[layout.data]]
    copy.operands = operands
    for result in copy.results[layout.results]:
        edit.set_type(result, _permuted_type(result.type, order))
    return edit.insert_before(op, copy), order


def transposed_back(
    copy: tf.TFOp, rw: Rewriter, layout: Layout, order: Order, perm: SSAValue | None
) -> list[SSAValue]:
    """The results of a permuted `copy` as the original gave them. `perm` may be the constant for that."""
    results, back = list[SSAValue](copy.results), inverse(order)
    if back != sorted(back):
        perm = perm if perm is not None and values.ints(perm) == back else rw.constant(back, i64)
        results[layout.results] = [transpose(rw, each, back, perm) for each in results[layout.results]]
    return results
