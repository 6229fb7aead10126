"""Ops that stand for XLA's own."""

from collections.abc import Sequence

from xdsl.ir import Operation

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import NO_EFFECTS
from ..dialects.inference import Inferred
from ..dialects.tf_type import Shape
from ..ir import attrs, dims
from ..ir.dims import Contradiction, Size, require
from ..ir.facts import Fact
from ..rewrite.pattern import Outcome, Rewriter, pattern
from . import bytecode
from . import xla_checks as checks
from . import xla_kernels as kernels
from . import xla_lowering as lowering
from .inputs import lower_first


def _windows(size: Size, window: Size, stride: int, padding: int, spread: int, dilation: int) -> Size:
    if size is None or window is None:
        return None
    require(stride > 0, "has a stride that is not positive")
    padded, span = (size and (size - 1) * spread + 1) + padding, window and (window - 1) * dilation + 1
    return max((padded - span) // stride + 1, 0)


def _paddings(amounts: list[int]) -> list[int]:
    return [before + after for before, after in zip(amounts[::2], amounts[1::2], strict=False)]


def _same_lengths(*columns: Sequence[object]) -> None:
    require(len(set(map(len, columns))) == 1, "needs one entry for each dimension in each of its lists")


def _reduce_window(x: Fact, initial: Fact, *lists: Fact) -> Inferred:
    known = [each.ints for each in lists if each.ints is not None]
    if x.shape is None or len(known) != 5:
        return None if x.shape is None else dims.unknown(len(x.shape))
    (windows, strides, spreads, dilations, amounts), ones = known, [1] * len(x.shape)
    columns = x.shape, windows, strides or ones, _paddings(amounts), spreads or ones, dilations or ones
    _same_lengths(*columns)
    return tuple(map(_windows, *columns))


def _check_ranks(input_rank: int, kernel_rank: int) -> None:
    for name, rank in ("input", input_rank), ("kernel", kernel_rank):
        if rank <= 2:
            raise Contradiction(
                f"{name} tensor argument is {rank} which is invalid, since {name} tensor argument must has "
                "a rank greater than 2."
            )
    if input_rank != kernel_rank:
        raise Contradiction("both input tensor and kernel tensor must have same number of dimensions.")


def _check_groups(groups: int, batch_groups: int, features: Size, inputs: Size, outputs: Size) -> None:
    for name, count in ("feature_group_count", groups), ("batch_group_count", batch_groups):
        if count <= 0:
            raise Contradiction(f"{name} must be a positive number, got {count}")
    if groups > 1 and batch_groups > 1:
        raise Contradiction(
            f"both batch_group_count {batch_groups} and feature_group_count {groups} cannot be greater than 1"
        )
    if (outputs or 0) % batch_groups:
        raise Contradiction(
            f"Expected output feature dimension size (value {outputs}) to be a multiple of batch group count "
            f"{batch_groups}"
        )
    if features is not None and inputs is not None and features != inputs * groups:
        raise Contradiction(
            f"Expected the size of kernel_input_features (value {inputs}) in rhs times feature_group_count "
            f"(value {groups}) in lhs should equal the size of the z dimension (value {features}) in lhs."
        )
    if (outputs or 0) % groups:
        raise Contradiction(
            f"Expected output feature dimension (value {outputs}) to be divisible by feature_group_count "
            f"(value {groups})."
        )


def _convolution(x: Fact, filters: Fact, *lists: Fact, op: Operation, batch_group_count: int = 1) -> Inferred:
    shape, kernel = x.shape, filters.shape
    if shape is None or kernel is None or len(lists) != 5:
        return None
    _check_ranks(len(shape), len(kernel))
    fields = lowering.dimension_numbers(op)
    kernel_inputs, kernel_outputs, batch, feature, result_batch, result_feature = (
        (fields[number] or [0])[0] for number in (3, 4, 7, 8, 9, 10)
    )
    kernel_axes, axes, result_axes = fields[6], fields[11], fields[12]
    if len(axes) != len(kernel_axes):
        raise Contradiction("Both arguments to convolution must have same number of dimensions.")
    if len(axes) != len(result_axes):
        raise Contradiction("Both input and output of convolution must have same number of dimensions.")
    outputs = filters.size(kernel_outputs)
    if (groups := lists[4].scalar) is not None:
        _check_groups(groups, batch_group_count, x.size(feature), filters.size(kernel_inputs), outputs)
    known = [each.ints for each in lists[:4] if each.ints is not None]
    if None in (*shape, *kernel) or len(known) != 4:
        return None
    strides, amounts, spreads, dilations = known
    columns = (
        [*map(x.size, axes)],
        [*map(filters.size, kernel_axes)],
        strides,
        _paddings(amounts),
        spreads,
        dilations,
    )
    result = {result_batch: dims.divide(x.size(batch), batch_group_count), result_feature: outputs}
    result.update(zip(result_axes, map(_windows, *columns), strict=False))
    return tuple(map(result.get, range(len(shape))))


@pattern
def xla_conv_to_v2(op: tf.XlaConvOp, rw: Rewriter) -> Outcome:
    return rw.become("XlaConvV2", batch_group_count=1)


def _dot(a: Fact, b: Fact, *, op: Operation) -> Inferred:
    fields = lowering.dimension_numbers(op)
    if a.shape is None or b.shape is None:
        return None
    _same_lengths(fields[3], fields[4])
    return (
        *map(dims.same, map(a.size, fields[3]), map(b.size, fields[4])),
        *(size for axis, size in enumerate(a.shape) if axis not in fields[1] + fields[3]),
        *(size for axis, size in enumerate(b.shape) if axis not in fields[2] + fields[4]),
    )


def _gather(x: Fact, indices: Fact, slice_sizes: Fact, *, op: Operation) -> Inferred:
    sizes, fields = slice_sizes.as_shape, lowering.dimension_numbers(op)
    if indices.shape is None or sizes is None:
        return None
    result = [size for axis, size in enumerate(indices.shape) if axis != (fields[4] or [0])[0]]
    kept = [size for axis, size in enumerate(sizes) if axis not in fields[2] + fields[5]]
    if len(kept) != len(fields[1]):
        return None
    for axis, size in zip(fields[1], kept, strict=True):
        result.insert(axis, size)
    return tuple(result)


def _pad(x: Fact, value: Fact, low: Fact, high: Fact, interior: Fact) -> Inferred:
    if x.shape is None or low.ints is None or high.ints is None or interior.ints is None:
        return None if x.shape is None else dims.unknown(len(x.shape))
    _same_lengths(x.shape, low.ints, high.ints, interior.ints)
    return tuple(
        None if size is None else size + max(size - 1, 0) * between + before + after
        for size, before, after, between in zip(x.shape, low.ints, high.ints, interior.ints, strict=True)
    )


def _reduce(*operands: Fact, dimensions_to_reduce: list[int], result_count: int) -> Inferred:
    shape = dims.merge_all(each.shape for each in operands[:result_count])
    return shape and tuple(size for axis, size in enumerate(shape) if axis not in dimensions_to_reduce)


@pattern
def xla_reduce_to_variadic_v2(op: tf.XlaReduceOp | tf.XlaVariadicReduceOp, rw: Rewriter) -> Outcome:
    return rw.become(
        "XlaVariadicReduceV2", operandSegmentSizes=attrs.segment_sizes([len(op.operands) // 2] * 2)
    )


def _sort(*operands: Fact) -> Inferred:
    return [each.shape for each in operands[:-1]]


def _dynamic_dimension(x: Fact, axis: Fact, *size: Fact) -> Inferred:
    if not x.shape:
        return x.shape
    return dims.unknown(len(x.shape)) if axis.scalar is None else dims.replaced(x.shape, axis.scalar, None)


def _call_module(*operands: Fact, op: Operation, Sout: list[Shape]) -> Inferred:
    inside = bytecode.result_shapes(attrs.get_bytes(op, "module") or b"")
    return Sout if inside is None or len(inside) != len(Sout) else list(map(dims.merge, Sout, inside))


def _same_as_operands(*operands: Fact) -> Inferred:
    return list(operands)


define(
    "XlaDynamicUpdateSlice",
    infer="*s -> *s",
    compute=kernels.dynamic_update_slice,
    lower="dynamic_update_slice",
)
define("XlaReducePrecision", infer="*s -> *s", lower=lowering.reduce_precision)
define("XlaScatter", infer="*s -> *s", lower=lowering.scatter, scalar_functions=True)
define("XlaSetBound", infer="*s -> *s", lower=lower_first)
define("XlaSort", infer="*s -> *s", lower=lowering.sort)
define("XlaIf", lower=lowering.if_)
define("XlaWhile", lower=lowering.while_)
define("SetStaticDimensionBounds", verify=checks.static_bounds, infer="*s -> *s")
define("XlaBroadcastHelper", verify=checks.broadcast_helper, lower=lowering.broadcast_helper)
define(
    "XlaSelectAndScatter",
    verify=checks.select_and_scatter,
    verify_callees=checks.selector_and_scatterer,
    infer="*s -> *s",
    lower=lowering.select_and_scatter,
    scalar_functions=True,
)
define("XlaKeyValueSort", infer="*s *t -> *s *t", lower=lowering.sort)
define(
    "XlaVariadicSort",
    verify=checks.sort,
    verify_callees=checks.comparator,
    infer=_sort,
    lower=lowering.variadic_sort,
    scalar_functions=True,
)
define("XlaDynamicSlice", infer="_ _ {*s} -> *s", lower=lowering.dynamic_slice)
define("XlaRngBitGenerator", infer="_ *k {*s} -> *k *s")
define("XlaCustomCall", infer="-> *@shape")
define(
    "XlaReduceWindow",
    verify=checks.reduce_window,
    verify_callees=checks.window_reducer,
    infer=_reduce_window,
    lower=lowering.reduce_window,
    scalar_functions=True,
)
define(
    "XlaConv",
    infer=_convolution,
    patterns=[xla_conv_to_v2],
    compute=kernels.convolution,
    lower=lowering.convolution,
)
define(
    "XlaConvV2",
    verify=checks.convolution,
    infer=_convolution,
    compute=kernels.convolution,
    lower=lowering.convolution,
)
define("XlaDot XlaDotV2", infer=_dot, lower=lowering.dot)
define("XlaGather", infer=_gather, lower=lowering.gather)
define("XlaPad", infer=_pad, lower=lowering.pad)
define(
    "XlaReduce",
    infer=_reduce,
    patterns=[xla_reduce_to_variadic_v2],
    execute=kernels.reduce,
    lower=lowering.reduce,
    scalar_functions=True,
)
define(
    "XlaVariadicReduce",
    verify=checks.reduce_of_one_type,
    infer=_reduce,
    patterns=[xla_reduce_to_variadic_v2],
    execute=kernels.reduce,
    lower=lowering.reduce,
    scalar_functions=True,
)
define(
    "XlaVariadicReduceV2",
    verify=checks.reduce,
    verify_callees=checks.reducer,
    infer=_reduce,
    execute=kernels.reduce,
    lower=lowering.reduce,
    scalar_functions=True,
)
define("XlaSetDynamicDimensionSize", verify=checks.dynamic_dimension, infer=_dynamic_dimension)
define("XlaRemoveDynamicDimensionSize", infer=_dynamic_dimension)
define("XlaCallModule", verify_callees=checks.listed_functions, infer=_call_module, effects=NO_EFFECTS)
define("XlaClusterOutput", forwards=True)
define("XlaOptimizationBarrier", infer=_same_as_operands, lower=lowering.barrier)
