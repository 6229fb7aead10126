"""Passes that write the same computation in a way which a converter does not get wrong."""

from collections.abc import Iterable
from dataclasses import dataclass

from xdsl.dialects.builtin import IntegerType, ModuleOp, Signedness, f32, i1
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.forms import Form
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import ENTRY_FUNCTION, MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit, values
from tfdialect.rewrite.builder import Builder
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import FunctionPass, Pass, PatternPass


@pattern
def trim_suppression(op: tf.NonMaxSuppressionV4Op | tf.NonMaxSuppressionV5Op, rw: Rewriter) -> Outcome:
    if op.pad_to_max_output_size:
        return None
    vague = [types.with_shape(each, [None]) for each in op.result_types[:-1]]
    given = {"pad_to_max_output_size": True}
    *padded, count = rw.add(tf.create(op.kind, op.operands, [*vague, op.result_types[-1]], given)).results
    return [*(rw.Slice(each, [0], rw.Reshape(count, [1])) for each in padded), count]


@dataclass(frozen=True)
class TrimSuppression(PatternPass):
    """Make each non-max suppression a padded one, and slice its results to the count that it gives.

    TFLite pads them whether it is asked to or not.
    """

    name = "tf-trim-suppression"
    patterns = (trim_suppression,)


@pattern
def batch_product_of_variables(op: tf.MatMulOp, rw: Rewriter) -> Outcome:
    if tf.constant_value(op.b) is None and types.element_type(rw.type) == f32:
        product = rw.BatchMatMulV2(rw.ExpandDims(op.a, 0), op.b, adj_x=op.transpose_a, adj_y=op.transpose_b)
        return rw.Squeeze(product, squeeze_dims=[0])


@dataclass(frozen=True)
class BatchVariableMatMuls(PatternPass):
    """Make a BatchMatMulV2 of each MatMul whose right operand is not a constant.

    TFLite fuses a Relu into such a MatMul, and then drops it. Weights passed to a branch are one case.
    """

    name = "tf-batch-variable-matmuls"
    patterns = (batch_product_of_variables,)


def _restate(given: Iterable[SSAValue], before: Operation) -> None:
    users, restated, builder = dict[Operation, None](), dict[SSAValue, SSAValue](), Builder(before)
    for value in given:
        shape = values.shape(value)
        if not shape or None not in shape or value.first_use is None or not values.is_number(value.type):
            continue
        users.update(dict.fromkeys(use.operation for use in value.uses))
        measured = builder.Shape(value)
        sizes = [builder.GatherV2(measured, at, 0) if size is None else size for at, size in enumerate(shape)]
        restated[value] = builder.Reshape(value, builder.Pack(sizes), result_type=value.type)
    edit.remap_operands(users, restated)


@dataclass(frozen=True)
class RestateLoopShapes(FunctionPass):
    """Reshape each variable of a While that has open sizes to its own shape, in the body and after the loop.

    OpenVINO forgets the rank of a variable whose shape may change, and the sizes that are known.
    """

    name = "tf-restate-loop-shapes"
    requires = Form.FUNCTIONAL

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        for loop in ops_of_type(function, tf.WhileOp):
            body = loop.functions(symbols)[1].body.block
            end, start, following = body.last_op, body.first_op, loop.next_op
            assert end is not None and start is not None and following is not None
            _restate([each for each in body.args if each is not end.operands[each.index]], start)
            _restate(loop.results, following)


@dataclass(frozen=True)
class SeparateResults(FunctionPass):
    """Where a branch or a loop body returns a value twice, compute a copy of it for the second time.

    tf2onnx needs a node for each result. It runs Grappler first, which would remove an Identity.
    """

    name = "tf-separate-results"
    requires = Form.FUNCTIONAL

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        if function.sym_name.data == MAIN:
            return
        end, latest, results = terminator_of(function.body), dict[SSAValue, SSAValue](), list[SSAValue]()
        for value in end.operands:
            if value in latest and values.is_number(value.type):
                kind = "LogicalOr" if types.element_type(value.type) == i1 else "Maximum"
                latest[value] = Builder(end).build(kind, latest[value], value, result_type=value.type)
            results.append(latest.setdefault(value, value))
        end.operands = results


@pattern
def size_of_two(
    op: tf.ResizeBilinearOp | tf.ResizeNearestNeighborOp | tf.ResizeBicubicOp, rw: Rewriter
) -> Outcome:
    if values.static_shape(op.size) is None:
        op.operands = [op.images, rw.Reshape(op.size, [2])]
        rw.modified()


@dataclass(frozen=True)
class RestateImageSizes(PatternPass):
    """Reshape the size of a resize to a pair, where its shape is not known.

    ONNX Runtime would take it for empty.
    """

    name = "tf-restate-image-sizes"
    patterns = (size_of_two,)


@pattern
def resize_of_floats(op: tf.ResizeBilinearOp | tf.ResizeBicubicOp | tf.ResizeAreaOp, rw: Rewriter) -> Outcome:
    if types.element_type(op.images.type) != f32:
        return rw.become(op.kind, [rw.Cast(op.images, DstT=f32), op.size])


@pattern
def nearest_of_floats(op: tf.ResizeNearestNeighborOp, rw: Rewriter) -> Outcome:
    if (element := types.element_type(rw.type)) == IntegerType(8, Signedness.UNSIGNED):
        given = {"align_corners": op.align_corners, "half_pixel_centers": op.half_pixel_centers}
        return rw.Cast(rw.ResizeNearestNeighbor(rw.Cast(op.images, DstT=f32), op.size, **given), DstT=element)


@dataclass(frozen=True)
class ResizeFloats(PatternPass):
    """Resize an image as float32, which gives the same numbers.

    tf2onnx would give an interpolated image the type of the original, and TFLite resizes no bytes.
    """

    name = "tf-resize-floats"
    patterns = (resize_of_floats, nearest_of_floats)


@dataclass(frozen=True)
class NameNodesApart(Pass):
    """Give each node a name that no node of another function has.

    tf2onnx puts a function's nodes in a scope where the names of its callers are visible.
    """

    name = "tf-name-nodes-apart"

    def run(self, module: ModuleOp) -> None:
        library = sorted(SymbolTable(module).functions(), key=lambda function: function.sym_name.data != MAIN)
        entry = (EntryNames.of(library[0]) if library else None) or EntryNames()
        ops = {op: function for function in library for op in ops_of_type(function, tf.TFOp)}
        names = Names({node_name(op) for op in ops}, taken=entry.inputs)
        for op, function in ops.items():
            if function is not library[0]:
                names.taken.update(entry.outputs)
            if (name := names.claim(node_name(op) or op.kind)) != node_name(op):
                op.location = node_location(op.kind, name)
        for function in library[1:]:  # Arguments and results are then named after their function.
            functions.set_argument_attributes(function, [])
            functions.set_result_attributes(function, [])
            attrs.remove(function, ENTRY_FUNCTION)


@pattern
def recount_empty_rows(op: tf.SparseFillEmptyRowsOp, rw: Rewriter) -> Outcome:
    if op.empty_row_indicator.first_use is not None:
        rows, count = (rw.GatherV2(op.indices, 0, 1), rw.GatherV2(op.dense_shape, 0, 0))
        sizes = rw.UnsortedSegmentSum(rw.Fill(rw.Shape(rows), 1.0), rows, count)
        rw.substitute({op.empty_row_indicator: rw.Equal(sizes, 0, result_type=op.empty_row_indicator.type)})


@dataclass(frozen=True)
class RecountEmptyRows(PatternPass):
    """Work out anew which rows a SparseFillEmptyRows fills. OpenVINO cannot select by the op's own result."""

    name = "tf-recount-empty-rows"
    patterns = (recount_empty_rows,)


@pattern
def clamp_sizes(op: tf.FillOp | tf.TileOp | tf.BroadcastToOp, rw: Rewriter) -> Outcome:
    at = 0 if isinstance(op, tf.FillOp) else 1
    if not isinstance((sizes := op.operands[at]).owner, tf.ConstOp | tf.ShapeOp | tf.MaximumOp):
        op.operands[at] = rw.Maximum(sizes, 0)
        rw.modified()


@dataclass(frozen=True)
class ClampSizes(PatternPass):
    """Take a negative size for 0 in a Fill, a Tile or a BroadcastTo, where it was an error.

    OpenVINO fails if its bound on such a size is below 0, as it is where a detector pads its boxes.
    """

    name = "tf-clamp-sizes"
    patterns = (clamp_sizes,)


@dataclass(frozen=True)
class VaryConstantMasks(FunctionPass):
    """Make each Where that depends only on the inputs' shapes seem to depend on their values.

    OpenVINO cannot compile such a Where once the shapes are fixed. A detector prunes its anchors with one.
    """

    name = "tf-vary-constant-masks"
    requires = Form.FUNCTIONAL

    def run_on_function(self, function: FuncOp, symbols: SymbolTable) -> None:
        varying = set[SSAValue](function.args)
        source = next((each for each in function.args if values.is_number(each.type)), None)
        for op in ops_of_type(function, tf.TFOp) if source is not None else ():
            if not isinstance(op, tf.ShapeOp | tf.SizeOp) and not varying.isdisjoint(op.operands):
                varying.update(op.results)
            elif isinstance(op, tf.WhereOp):
                b = Builder(op)
                either = b.Greater(b.Sum(b.Reshape(b.Cast(source, DstT=f32), [-1]), 0), 0)
                always = b.LogicalOr(either, b.LogicalNot(either))
                op.operands = [b.LogicalAnd(b.Cast(op.operands[0], DstT=i1), always)]
                varying.update(op.results)


@dataclass(frozen=True)
class EndResults(Pass):
    """Rename each op that has the name of an output, and is used by another op too.

    The output is then written as an Identity that nothing uses. OpenVINO takes only such nodes for outputs.
    """

    name = "tf-end-results"

    def run(self, module: ModuleOp) -> None:
        if (main := SymbolTable(module).get(MAIN)) is None or (names := EntryNames.of(main)) is None:
            return
        for name, value in zip(names.outputs, terminator_of(main.body).operands, strict=True):
            if not isinstance(op := value.owner, tf.TFOp) or node_name(op) not in (None, name):
                continue
            if len(op.results) > 1 or not value.has_one_use():
                op.location = node_location(op.kind, f"{name}/{op.kind}")
