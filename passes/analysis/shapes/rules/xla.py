"""Ops that stand for XLA's own, and transfers between a device and its host."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from tfdialect.ir import attrs, dims
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.dims import Contradiction, Size
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ops import bytecode as stablehlo

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        """XlaAllReduce XlaDynamicUpdateSlice XlaReducePrecision XlaScatter XlaSelectAndScatter XlaSetBound
        XlaSort SetStaticDimensionBounds""": "*s -> *s",
        "XlaKeyValueSort": "*s *t -> *s *t",
        "XlaDynamicSlice": "_ _ {*s} -> *s",
        "XlaRngBitGenerator": "_ *k {*s} -> *k *s",
        "XlaRecv XlaRecvFromHost XlaCustomCall": "-> *@shape",
        "XlaSpmdShardToFullShape": "-> *@full_shape",
        "XlaReplicaId _TPUDeviceOrdinalPlaceholder": "-> []",
    }
)


def _varints(data: Iterator[int]) -> Iterator[int]:
    number = shift = 0
    for byte in data:
        number, shift = number | (byte & 0x7F) << shift, shift + 7
        if byte < 0x80:
            yield number
            number = shift = 0


def _dimension_numbers(op: Site) -> dict[int, list[int]]:
    """The fields of the attribute, by number. XLA's three messages of this kind hold only integers."""
    fields: dict[int, list[int]] = defaultdict(list)
    data = iter(attrs.get_bytes(op.op, "dimension_numbers") or b"")
    numbers = _varints(data)
    for tag, value in zip(numbers, numbers, strict=True):
        is_packed = tag & 7 == 2
        fields[tag >> 3] += _varints(islice(data, value)) if is_packed else [value]
    return fields


def _windows(size: Size, window: Size, stride: int, padding: int, spread: int, dilation: int) -> Size:
    if size is None or window is None:
        return None
    padded, span = (size and (size - 1) * spread + 1) + padding, window and (window - 1) * dilation + 1
    return max((padded - span) // stride + 1, 0)


def _paddings(amounts: list[int]) -> list[int]:
    return [before + after for before, after in zip(amounts[::2], amounts[1::2], strict=True)]


@rule("XlaReduceWindow")
def _reduce_window(op: Site) -> Results:
    shape = op.shape(0)
    windows, strides, spreads, dilations, amounts = (op.ints(index) for index in range(2, 7))
    if shape is None or None in (windows, strides, spreads, dilations, amounts):
        return None if shape is None else dims.unknown(len(shape))
    ones = [1] * len(shape)
    columns = (
        shape,
        windows or (),
        strides or ones,
        _paddings(amounts or []),
        spreads or ones,
        dilations or ones,
    )
    return tuple(_windows(*each) for each in zip(*columns, strict=True))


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


@rule("XlaConv XlaConvV2")
def _convolution(op: Site) -> Results:
    shape, kernel = op.shape(0), op.shape(1)
    if shape is None or kernel is None:
        return None
    _check_ranks(len(shape), len(kernel))
    fields = _dimension_numbers(op)
    kernel_inputs, kernel_outputs, batch, feature, result_batch, result_feature = (
        (fields[number] or [0])[0] for number in (3, 4, 7, 8, 9, 10)
    )
    kernel_axes, axes, result_axes = fields[6], fields[11], fields[12]
    if len(axes) != len(kernel_axes):
        raise Contradiction("Both arguments to convolution must have same number of dimensions.")
    if len(axes) != len(result_axes):
        raise Contradiction("Both input and output of convolution must have same number of dimensions.")
    batch_groups = attrs.get_int(op.op, "batch_group_count")
    batch_groups = 1 if batch_groups is None else batch_groups
    if (groups := op.scalar(6)) is not None:
        _check_groups(groups, batch_groups, shape[feature], kernel[kernel_inputs], kernel[kernel_outputs])
    strides, amounts, spreads, dilations = (op.ints(index) for index in range(2, 6))
    if (
        None in (*shape, *kernel)
        or strides is None
        or amounts is None
        or spreads is None
        or dilations is None
    ):
        return None
    result = {result_batch: dims.divide(shape[batch], batch_groups), result_feature: kernel[kernel_outputs]}
    paddings = _paddings(amounts)
    for index, result_axis in enumerate(result_axes):
        size, window = dims.size_at(shape, axes[index]), dims.size_at(kernel, kernel_axes[index])
        result[result_axis] = _windows(
            size, window, strides[index], paddings[index], spreads[index], dilations[index]
        )
    return tuple(result[axis] for axis in range(len(shape)))


@rule("XlaDot XlaDotV2")
def _dot(op: Site) -> Results:
    a, b, fields = op.shape(0), op.shape(1), _dimension_numbers(op)
    if a is None or b is None:
        return None
    return (
        *(dims.same(a[i], b[j]) for i, j in zip(fields[3], fields[4], strict=True)),
        *(size for axis, size in enumerate(a) if axis not in fields[1] + fields[3]),
        *(size for axis, size in enumerate(b) if axis not in fields[2] + fields[4]),
    )


@rule("XlaGather")
def _gather(op: Site) -> Results:
    indices, sizes, fields = op.shape(1), op.as_shape(2), _dimension_numbers(op)
    if indices is None or sizes is None:
        return None
    result = [size for axis, size in enumerate(indices) if axis != (fields[4] or [0])[0]]
    kept = [size for axis, size in enumerate(sizes) if axis not in fields[2] + fields[5]]
    for axis, size in zip(fields[1], kept, strict=True):
        result.insert(axis, size)
    return tuple(result)


@rule("XlaPad")
def _pad(op: Site) -> Results:
    shape, low, high, interior = op.shape(0), op.ints(2), op.ints(3), op.ints(4)
    if shape is None or low is None or high is None or interior is None:
        return None if shape is None else dims.unknown(len(shape))
    return tuple(
        None if size is None else size + max(size - 1, 0) * between + before + after
        for size, before, after, between in zip(shape, low, high, interior, strict=True)
    )


@rule("XlaReduce XlaVariadicReduce XlaVariadicReduceV2")
def _reduce(op: Site) -> Results:
    shape, axes = dims.merge_all(op.shapes()[: len(op.op.results)]), op.ints_attribute("dimensions_to_reduce")
    return None if shape is None else tuple(size for axis, size in enumerate(shape) if axis not in axes)


@rule("XlaVariadicSort")
def _sort(op: Site) -> Results:
    return op.shapes()[:-1]


@rule("XlaSetDynamicDimensionSize XlaRemoveDynamicDimensionSize")
def _dynamic_dimension(op: Site) -> Results:
    shape, index = op.shape(0), op.scalar(1)
    return shape and (dims.unknown(len(shape)) if index is None else dims.replaced(shape, index, None))


@rule("XlaCallModule")
def _call_module(op: Site) -> Results:
    stated = op.shapes_attribute("Sout")
    inside = stablehlo.result_shapes(attrs.get_bytes(op.op, "module") or b"")
    return stated if inside is None or len(inside) != len(stated) else list(map(dims.merge, stated, inside))


@rule("AllToAll")
def _all_to_all(op: Site) -> Results:
    shape, count = op.shape(0), op.int_attribute("split_count")
    if shape is None:
        return None
    joined, split = op.int_attribute("concat_dimension"), op.int_attribute("split_dimension")
    shape = dims.replaced(shape, joined, dims.product([dims.size_at(shape, joined), count]))
    return dims.replaced(shape, split, dims.divide(dims.size_at(shape, split), count))


@rule("_XlaHostComputeMlir")
def _host_compute(op: Site) -> Results:
    """The op holds the host's function as text, which is inferred as a module of its own."""
    from tfdialect.text.parser import parse_module

    from ..solver import infer

    try:
        module = parse_module(op.text("host_mlir_module"))
    except CompileError:
        return None
    function = SymbolTable(module).get("host_func")
    if function is None or (returned := function.get_return_op()) is None:
        return None
    known = infer(module, given=dict(zip(function.args, op.facts, strict=True))).facts
    return [known[value] for value in returned.operands]
