"""Ops that make, measure, reshape, join and pad tensors."""

from math import prod

from xdsl.dialects.builtin import IntegerType
from xdsl.ir import Attribute

from tfdialect.dialects.tf_type import ElementType, QuantizedType, Shape
from tfdialect.ir import dims, elements, facts, types
from tfdialect.ir.dims import Contradiction, Size
from tfdialect.ir.facts import Fact

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        """Fill Empty RandomStandardNormal RandomUniform RandomUniformInt TruncatedNormal
        ParameterizedTruncatedNormal NonDeterministicInts StatelessParameterizedTruncatedNormal
        StatelessRandomBinomial StatelessRandomGammaV2 StatelessRandomGammaV3 StatelessRandomNormal
        StatelessRandomNormalV2 StatelessRandomPoisson StatelessRandomUniform StatelessRandomUniformFullInt
        StatelessRandomUniformFullIntV2 StatelessRandomUniformInt StatelessRandomUniformIntV2
        StatelessRandomUniformV2 StatelessTruncatedNormal StatelessTruncatedNormalV2""": "{*s} -> *s",
        """StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform StatefulUniformFullInt
        StatefulUniformInt""": "_ _ {*s} -> *s",
        "RandomGamma RandomPoisson RandomPoissonV2": "{*s} *p -> [*s,*p]",
        "Multinomial StatelessMultinomial": "[b,?] {n} -> [b,n]",
        "StatelessRandomGetKeyCounter": "-> [1] [2]",
        "StatelessRandomGetKeyCounterAlg": "-> [1] [2] []",
        "RngReadAndSkip": "-> [3]",
        "LinSpace": "_ _ {n} -> [n]",
        "BroadcastGradientArgs ListDiff": "-> [?]",
        "Unique": "[n] -> [?] [n]",
        "UniqueWithCounts": "[n] -> [?] [n] [?]",
        "UniqueV2": "-> _ [?]",
        "UniqueWithCountsV2": "-> _ [?] [?]",
        "Diag": "*s -> [*s,*s]",
        "ParallelConcat _ParallelConcatStart ImmutableConst": "-> *@shape",
        "LowerBound UpperBound": "_ *s -> *s",
    }
)


def _measured(op: Site, index: int, shape: Shape) -> Fact:
    if shape is None:
        return Fact((None,))
    element = types.element_type(op.op.results[index].type)
    bound = 2 ** (element.bitwidth - 1) if isinstance(element, IntegerType) else 0
    return facts.with_items((len(shape),), [size if (size or 0) < bound else None for size in shape])


@rule("Shape ShapeN")
def _shape(op: Site) -> Results:
    return [_measured(op, index, shape) for index, shape in enumerate(op.shapes())]


@rule("VariableShape")
def _variable_shape(op: Site) -> Results:
    return _measured(op, 0, op.inner_shape(0))


@rule("Size")
def _size(op: Site) -> Results:
    return _measured(op, 0, (dims.product(op.shape(0)),))._replace(shape=())


@rule("Rank")
def _rank(op: Site) -> Results:
    shape = op.shape(0)
    return facts.with_items((), [None if shape is None else len(shape)])


@rule("Range")
def _range(op: Site) -> Results:
    bounds = [facts.known_items(fact) for fact in op.facts]
    (start,), (limit,), (delta,) = (items or (None,) for items in bounds)
    if start is None or limit is None or not delta or (limit - start) * delta < 0:
        return (None,)
    if isinstance(start, int) and isinstance(limit, int) and isinstance(delta, int):
        return (dims.ceil_divide(limit - start, delta),)
    # How a float32 quotient rounds decides the length, unless every number is whole and small.
    is_exact = all(float(number).is_integer() and abs(number) < 2**11 for number in (start, limit, delta))
    return (dims.ceil_divide(int(limit - start), int(delta)) if is_exact else None,)


@rule("Reshape")
def _reshape(op: Site) -> Results:
    source, wanted = op.shape(0), op.as_shape(1)
    count = dims.product(source)
    if wanted is None or count is None:
        return wanted
    known = prod(size for size in wanted if size is not None)
    if (known != count) if None not in wanted else (count % known if known else count):
        raise Contradiction(f"cannot reshape {dims.text(source)} to {dims.text(wanted)}")
    if known and (wanted.count(None) == 1 or count == known):
        return tuple(count // known if size is None else size for size in wanted)
    return wanted


@rule("ExpandDims")
def _expand_dims(op: Site) -> Results:
    shape, index = op.shape(0), op.scalar(1)
    if shape is None or index is None:
        return None if shape is None else dims.unknown(len(shape) + 1)
    index = dims.axis(index, len(shape) + 1)
    return (*shape[:index], 1, *shape[index:])


@rule("Squeeze")
def _squeeze(op: Site) -> Results:
    shape, listed = op.shape(0), op.ints_attribute("squeeze_dims")
    if shape is None or not listed:
        return None if shape is None or None in shape else tuple(size for size in shape if size != 1)
    axes = {dims.axis(index, len(shape)) for index in listed}
    if any(shape[index] not in (1, None) for index in axes):
        raise Contradiction(f"cannot squeeze dimensions {listed} of shape {dims.text(shape)}")
    return tuple(size for index, size in enumerate(shape) if index not in axes)


@rule("Transpose ConjugateTranspose")
def _transpose(op: Site) -> Results:
    shape, order = op.shape(0), op.entries(1)
    if order is None:
        return shape if shape is None or len(shape) < 2 else dims.unknown(len(shape))
    shape = dims.with_rank(shape, len(order))
    return shape if len(shape) < 2 else tuple(None if at is None else dims.size_at(shape, at) for at in order)


@rule("BroadcastTo")
def _broadcast_to(op: Site) -> Results:
    source, wanted = op.shape(0), op.as_shape(1)
    if source is None or wanted is None or len(source) > len(wanted):
        return wanted
    required = (None,) * (len(wanted) - len(source)) + tuple(None if size == 1 else size for size in source)
    return dims.merge(wanted, required)


@rule("BroadcastArgs")
def _broadcast_args(op: Site) -> Results:
    a, b = op.size(0, 0), op.size(1, 0)
    return (None if a is None or b is None else max(a, b),)


@rule("Tile")
def _tile(op: Site) -> Results:
    shape, multiples = op.shape(0), op.as_shape(1)
    if multiples is None:
        return None if shape is None else dims.unknown(len(shape))
    return tuple(map(dims.product, zip(dims.with_rank(shape, len(multiples)), multiples, strict=True)))


def _concatenated(shapes: list[Shape], index: int | None) -> Shape:
    ranked = [shape for shape in shapes if shape is not None]
    if not ranked or () in ranked:  # Old graphs concatenate scalars.
        return None
    if index is None:
        return dims.unknown(len(ranked[0]))
    others = dims.merge_all(dims.replaced(shape, index, None) for shape in ranked) or ()
    return dims.replaced(others, index, dims.total(dims.size_at(shape, index) for shape in shapes))


@rule("ConcatV2")
def _concat(op: Site) -> Results:
    return _concatenated(op.shapes()[:-1], op.scalar(-1))


@rule("Concat")
def _concat_axis_first(op: Site) -> Results:
    return _concatenated(op.shapes()[1:], op.scalar(0))


@rule("ConcatOffset")
def _concat_offset(op: Site) -> Results:
    return op.shapes()[1:]


@rule("Pack")
def _pack(op: Site) -> Results:
    if (shape := dims.merge_all(op.shapes())) is None:
        return None
    index = dims.axis(op.int_attribute("axis"), len(shape) + 1)
    return (*shape[:index], len(op.facts), *shape[index:])


@rule("Unpack")
def _unpack(op: Site) -> Results:
    shape, index = op.shape(0), op.int_attribute("axis")
    dims.same(dims.size_at(shape, index), len(op.op.results))
    return None if shape is None else dims.replaced(shape, index)


@rule("Split")
def _split(op: Site) -> Results:
    index, shape = op.scalar(0), op.shape(1)
    if shape is None or index is None:
        return None if shape is None else dims.unknown(len(shape))
    return dims.replaced(shape, index, dims.divide(dims.size_at(shape, index), len(op.op.results)))


@rule("SplitV")
def _split_sizes(op: Site) -> Results:
    shape, index = op.shape(0), op.scalar(2)
    if shape is None or len(op.op.results) == 1:
        return shape
    if index is None:
        return dims.unknown(len(shape))
    sizes, whole = op.as_shape(1) or (None,) * len(op.op.results), dims.size_at(shape, index)
    dims.same(whole, dims.total(sizes))
    rest = (
        dims.total([whole, *(-size for size in sizes if size is not None)])
        if sizes.count(None) == 1
        else None
    )
    return [dims.replaced(shape, index, rest if size is None else size) for size in sizes]


def _padded(shape: Shape, paddings: list[Size] | None, sign: int = 1) -> Shape:
    if paddings is None:
        return None if shape is None else dims.unknown(len(shape))
    signed = [None if amount is None else sign * amount for amount in paddings]
    sizes = dims.with_rank(shape, len(paddings) // 2)
    return tuple(map(dims.total, zip(sizes, signed[::2], signed[1::2], strict=True)))


@rule("Pad PadV2 MirrorPad")
def _pad(op: Site) -> Results:
    return _padded(op.shape(0), op.entries(1))


@rule("MirrorPadGrad")
def _unpad(op: Site) -> Results:
    return _padded(op.shape(0), op.entries(1), -1)


@rule("SpaceToBatchND BatchToSpaceND SpaceToBatch BatchToSpace")
def _space_and_batch(op: Site) -> Results:
    shape = op.shape(0)
    if op.op.kind.endswith("ND"):
        block = op.entries(1)
    else:
        shape, block = dims.with_rank(shape, 4), list[Size]([op.int_attribute("block_size")] * 2)
    if shape is None or block is None:
        return None if shape is None else dims.unknown(len(shape))
    spatial, rest = shape[1 : len(block) + 1], shape[len(block) + 1 :]
    if op.op.kind.startswith("Space"):
        padded = _padded(spatial, op.entries(-1)) or ()
        return (dims.product([shape[0], *block]), *map(dims.divide, padded, block), *rest)
    spread = tuple(map(dims.product, zip(spatial, block, strict=True)))
    return (dims.divide(shape[0], dims.product(block)), *(_padded(spread, op.entries(-1), -1) or ()), *rest)


@rule("SpaceToDepth DepthToSpace")
def _space_and_depth(op: Site) -> Results:
    layout, block = op.text("data_format"), op.int_attribute("block_size")
    if len(layout) != 4:
        return None
    shrunk, factors = "HW" if op.op.kind == "SpaceToDepth" else "C", {"N": 1, "C": block * block}
    return tuple(
        dims.divide(size, factor) if letter in shrunk else dims.product([size, factor])
        for letter, size in zip(layout, dims.with_rank(op.shape(0), 4), strict=True)
        for factor in [factors.get(letter, block)]
    )


@rule("OneHot")
def _one_hot(op: Site) -> Results:
    if (shape := op.shape(0)) is None:
        return None
    index = dims.axis(op.int_attribute("axis"), len(shape) + 1)
    return (*shape[:index], op.count(1), *shape[index:])


@rule("Where")
def _where(op: Site) -> Results:
    shape = op.shape(0)
    return (None, None if shape is None else len(shape))


@rule("DiagPart")
def _diagonal(op: Site) -> Results:
    shape = op.shape(0)
    return shape and dims.merge(shape[: len(shape) // 2], shape[len(shape) // 2 :])


def item_bytes(type_: Attribute) -> int:
    element = types.plain_element(type_)
    element = element.STORAGE if isinstance(element, QuantizedType) else element
    if isinstance(element, ElementType) or 1 < getattr(element, "bitwidth", 8) < 8:
        raise ValueError(f"'{element}' has no size in bytes")
    return elements.item_size(element)


@rule("Bitcast")
def _bitcast(op: Site) -> Results:
    if (shape := op.shape(0)) is None:
        return None
    before, after = item_bytes(op.op.operands[0].type), item_bytes(op.op.results[0].type)
    return shape if before == after else (*shape, before // after) if before > after else shape[:-1]
