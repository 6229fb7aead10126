"""Ops that return their operands, some of them after a check."""

from __future__ import annotations

from xdsl.ir import SSAValue

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.derived import UNKNOWN_ELEMENT
from ..dialects.effects import DISTINCT, Effect, Effects
from ..dialects.inference import Inferred
from ..dialects.leniency import require_in_mlir
from ..dialects.tf_type import Shape
from ..ir import facts, types
from ..ir.arrays import Array, np
from ..ir.dims import require
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern


def _verify_identity(x: SSAValue, *, op: tf.TFOp) -> None:
    result = op.results[0].type
    fits = types.shapes_compatible(types.shape_of(x.type), types.shape_of(result))
    require_in_mlir(fits, "requires the same shape for all operands and results")
    is_same = types.elements_compatible(x.type, result) and types.is_ref(x.type) >= types.is_ref(result)
    is_known = UNKNOWN_ELEMENT not in (types.element_type(x.type), types.element_type(result))
    require_in_mlir(
        is_same or not is_known, "requires all operands and results to have compatible element types"
    )


define("Identity", verify=_verify_identity, forwards=True, views=True)
define("IdentityN StopGradient PreventGradient GuaranteeConst", forwards=True, views=True)
define(
    """Snapshot Copy CopyHost DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugGradientIdentity
    _EagerConst _ArrayToList _ListToArray""",
    forwards=True,
)
define("DeepCopy", forwards=True, effects=DISTINCT)


def _infer_ensure_shape(x: Fact, *, shape: Shape) -> Inferred:
    return facts.meet(x, Fact(shape))


def _ensure_shape(x: Array, *, shape: Shape) -> Array:
    require(types.shapes_compatible(x.shape, shape), f"shape {list(x.shape)} is not the expected one")
    return x


@pattern
def ensure_known_shape(op: tf.EnsureShapeOp, rw: Rewriter) -> Outcome:
    if types.join_shapes(op.shape, values.shape(op.input)) == op.shape:
        return rw.forward(op.input)


define(
    "EnsureShape",
    forwards=True,
    views=True,
    effects=Effects(Effect.CHECKS),
    infer=_infer_ensure_shape,
    compute=_ensure_shape,
    folds=[ensure_known_shape],
)


def _check_numerics(x: Array, *, message: str = "") -> Array:
    require(np.isfinite(x).all(), f"{message}: the tensor has NaN or infinite values")
    return x


define(
    "CheckNumerics CheckNumericsV2",
    forwards=True,
    views=True,
    effects=Effects(Effect.CHECKS | Effect.MUST_RUN),
    compute=_check_numerics,
)
