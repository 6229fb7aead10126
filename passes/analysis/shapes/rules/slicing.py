"""Ops that take parts of tensors or put them back."""

from functools import reduce

from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import dims
from tfdialect.ir.dims import Contradiction, Size

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        """TensorScatterAdd TensorScatterMax TensorScatterMin TensorScatterSub TensorScatterUpdate
        TensorStridedSliceUpdate ScatterNdNonAliasingAdd _ParallelConcatUpdate""": "*s -> *s",
        "StridedSliceGrad": "{*s} -> *s",
        "ScatterNd": "_ _ {*s} -> *s",
    }
)


@rule("Slice")
def _slice(op: Site) -> Results:
    shape, begins, sizes = op.shape(0), op.entries(1), op.entries(2)
    if (ranked := next((each for each in (shape, begins, sizes) if each is not None), None)) is None:
        return None
    result: list[Size] = []
    for whole, begin, size in zip(
        *(each or (None,) * len(ranked) for each in (shape, begins, sizes)), strict=True
    ):
        if whole is not None and (begin or 0) + max(size or 0, 0) > whole:
            raise Contradiction(f"takes a slice that goes past the end of shape {dims.text(shape)}")
        result.append(size if size != -1 else None if whole is None or begin is None else whole - begin)
    return tuple(result)


def _sliced_size(whole: Size, begin: Size, end: Size, stride: Size, from_start: bool, to_end: bool) -> Size:
    if whole is None or not stride or (begin is None and not from_start) or (end is None and not to_end):
        return 0 if whole == 0 else None
    return len(range(whole)[None if from_start else begin : None if to_end else end : stride])


@rule("StridedSlice")
def _strided_slice(op: Site) -> Results:
    shape, bounds = op.shape(0), [op.entries(index) for index in (1, 2, 3)]
    count = next((len(each) for each in bounds if each is not None), None)
    masks = {
        name: op.int_attribute(f"{name}_mask")
        for name in ("begin", "end", "ellipsis", "new_axis", "shrink_axis")
    }
    if shape is None or count is None:
        return None
    begins, ends, strides = (each or [None] * count for each in bounds)
    has = [{name for name, mask in masks.items() if mask >> index & 1} for index in range(count)]
    spare = len(shape) - sum(not flags & {"ellipsis", "new_axis"} for flags in has)
    if spare < 0:
        raise Contradiction(f"has more indices than shape {dims.text(shape)} has dimensions")
    result: list[Size] = []
    at = 0
    for flags, begin, end, stride in zip(has, begins, ends, strides, strict=True):
        if "ellipsis" in flags:
            result += shape[at : at + spare]
            at += spare
        elif "new_axis" in flags:
            result.append(1)
        else:
            if "shrink_axis" not in flags:
                result.append(_sliced_size(shape[at], begin, end, stride, "begin" in flags, "end" in flags))
            at += 1
    return (*result, *shape[at:])


def _gathered(shape: Shape, indices: Shape, index: int | None, batch: int) -> Shape:
    if shape is None or indices is None:
        return None
    batch += len(indices) if batch < 0 else 0
    if index is None:
        return dims.unknown(len(shape) + len(indices) - batch - 1)
    if batch:
        shape = (*(dims.merge(shape[:batch], indices[:batch]) or ()), *shape[batch:])
        index = index or batch  # An axis of zero means the first after the batch.
    return dims.replaced(shape, index, *indices[batch:])


@rule("Gather")
def _gather(op: Site) -> Results:
    return _gathered(op.shape(0), op.shape(1), 0, 0)


@rule("GatherV2")
def _gather_on_axis(op: Site) -> Results:
    return _gathered(op.shape(0), op.shape(1), op.scalar(2), op.int_attribute("batch_dims"))


@rule("ResourceGather")
def _gather_from_variable(op: Site) -> Results:
    return _gathered(op.inner_shape(0), op.shape(1), 0, op.int_attribute("batch_dims"))


@rule("GatherNd ResourceGatherNd")
def _gather_nd(op: Site) -> Results:
    shape, indices = op.shape(0) if op.op.kind == "GatherNd" else op.inner_shape(0), op.shape(1)
    if not indices or indices[-1] is None:
        return None
    return dims.concat(indices[:-1], dims.tail(shape, indices[-1]))


@rule("DynamicPartition")
def _partition(op: Site) -> Results:
    partitions = op.shape(1)
    return None if partitions is None else dims.concat((None,), dims.tail(op.shape(0), len(partitions)))


@rule("DynamicStitch ParallelDynamicStitch")
def _stitch(op: Site) -> Results:
    count, shapes = len(op.facts) // 2, op.shapes()
    pairs = zip(shapes[:count], shapes[count:], strict=True)
    element = dims.merge_all(dims.tail(data, len(indices)) for indices, data in pairs if indices is not None)
    indices = [op.ints(index) for index in range(count)]
    largest = reduce(max, (index for each in indices for index in each or ()), -1)
    return dims.concat((None if None in indices else largest + 1,), element)
