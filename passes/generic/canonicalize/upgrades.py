"""Old ops as their newer or simpler equals, so that later passes meet fewer kinds."""

from collections.abc import Sequence

from xdsl.dialects.builtin import f32, i32, i64
from xdsl.ir import Attribute, SSAValue

from tfdialect.dialects import tf, tf_type
from tfdialect.ir import attrs, types
from tfdialect.ir.traversal import users
from tfdialect.rewrite import values
from tfdialect.rewrite.values import rank, scalar, static_shape

from .rules import Match, Outcome, rule

_TABLE_USERS = ("InitializeTableFromTextFile", "LookupTableFind", "LookupTableSize")


def _become(
    m: Match,
    kind: str,
    operands: Sequence[SSAValue] | None = None,
    more_results: Sequence[Attribute] = (),
    **given: attrs.Value,
) -> Sequence[SSAValue]:
    """An op of `kind` with the attributes that both kinds have, and by default the same operands."""
    old, new = m.op, tf.op_class(kind).get_irdl_definition()
    assert isinstance(old, tf.TFOp)
    shared = {name: value for name in new.properties if (value := old.attribute_or_default(name)) is not None}
    result_types = [*old.result_types, *more_results]
    op = m.new_op(kind, m.operands if operands is None else operands, result_types, {**shared, **given})
    op.location = old.location
    return op.results[: len(old.results)]


@rule("Add")
def add_to_add_v2(m: Match) -> Outcome:
    if values.is_number(m.type):
        return _become(m, "AddV2")


@rule("BatchMatMul", "BatchMatMulV2")
def batch_mat_mul_to_mat_mul(m: Match) -> Outcome:
    left, right = (bool(attrs.get_bool(m.op, name)) for name in ("adj_x", "adj_y"))
    # An adjoint also conjugates, and MatMul takes no integers under 32 bits.
    is_plain = (
        not (left or right)
        if values.is_complex(m.type)
        else values.is_float(m.type) or values.is_index(m.type)
    )
    if is_plain and all(rank(value) == 2 for value in m.operands):
        grad_a, grad_b = (bool(attrs.get_bool(m.op, name)) for name in ("grad_x", "grad_y"))
        return _become(m, "MatMul", transpose_a=left, transpose_b=right, grad_a=grad_a, grad_b=grad_b)


@rule("BatchMatMul")
def batch_mat_mul_to_v2(m: Match) -> Outcome:
    """V2 would broadcast where V1 fails, so the shapes must be known."""
    if all(static_shape(value) is not None for value in m.operands):
        return _become(m, "BatchMatMulV2")


@rule("BatchToSpace")
def batch_to_space_to_nd(m: Match) -> Outcome:
    x, crops = m.operands
    if rank(x) == 4 and rank(crops) == 2 and (size := attrs.get_int(m.op, "block_size")):
        return _become(m, "BatchToSpaceND", [x, m.constant(values.vector([size, size], i64)), crops])


@rule("BiasAddV1")
def bias_add_v1_to_bias_add(m: Match) -> Outcome:
    return _become(m, "BiasAdd", data_format="NHWC")


@rule("Concat")
def concat_to_v2(m: Match) -> Outcome:
    return _become(m, "ConcatV2", [*m.operands[1:], m.operands[0]])


@rule("FusedBatchNorm")
def fused_batch_norm_to_v3(m: Match) -> Outcome:
    return _become(m, "FusedBatchNormV3", more_results=[types.unranked_type(f32)])


@rule("Gather")
def gather_to_v2(m: Match) -> Outcome:
    return _become(m, "GatherV2", [*m.operands, m.constant(scalar(0))], batch_dims=0)


@rule("MatrixDiag")
def matrix_diag_to_v3(m: Match) -> Outcome:
    if values.is_number(m.type):
        rest = scalar(0), scalar(-1), scalar(-1), values.filled(0, (), m.type)
        return _become(m, "MatrixDiagV3", [*m.operands, *map(m.constant, rest)], align="RIGHT_LEFT")


@rule("MatrixSetDiag")
def matrix_set_diag_to_v3(m: Match) -> Outcome:
    return _become(m, "MatrixSetDiagV3", [*m.operands, m.constant(scalar(0))], align="RIGHT_LEFT")


@rule("MatrixSetDiagV2")
def matrix_set_diag_v2_to_v3(m: Match) -> Outcome:
    return _become(m, "MatrixSetDiagV3", align="LEFT_LEFT")


@rule("NonMaxSuppressionV3")
def non_max_suppression_to_v4(m: Match) -> Outcome:
    return _become(
        m, "NonMaxSuppressionV4", more_results=[types.scalar_type(i32)], pad_to_max_output_size=False
    )


@rule("QuantizeAndDequantizeV2")
def quantize_and_dequantize_to_v4(m: Match) -> Outcome:
    return _become(m, "QuantizeAndDequantizeV4")


@rule("Variable")
def variable_to_v2(m: Match) -> Outcome:
    """The old op writes an unknown shape as it does a scalar's."""
    if (declared := attrs.get_typed(m.op, "shape", tf_type.ShapeAttr)) is not None:
        is_unknown = declared.data == () and types.shape_of(m.type) != ()
        return _become(m, "VariableV2", shape=tf_type.ShapeAttr(None) if is_unknown else declared)


@rule("XlaConv")
def xla_conv_to_v2(m: Match) -> Outcome:
    return _become(m, "XlaConvV2", batch_group_count=1)


@rule("XlaReduce", "XlaVariadicReduce")
def xla_reduce_to_variadic_v2(m: Match) -> Outcome:
    return _become(
        m, "XlaVariadicReduceV2", operandSegmentSizes=attrs.segment_sizes([len(m.operands) // 2] * 2)
    )


@rule("HashTable")
def hash_table_to_v2(m: Match) -> Outcome:
    """All of its users change at once, since a table with no shared name belongs to one op."""
    handle = m.op.results[0]
    if all(tf.kind_of(use.operation) in _TABLE_USERS and use.index == 0 for use in handle.uses) and (
        old_users := users(handle)
    ):
        given = {"use_node_name_sharing": False, **m.op.properties}
        table = m.new_op("HashTableV2", [], [types.scalar_type(tf_type.resource)], given)
        table.location = m.op.location
        for user in (Match(op, m.rewriter) for op in old_users):
            user.finish(_become(user, f"{user.kind}V2", [*table.results, *user.operands[1:]]))
        m.rewriter.erase(m.op)
