"""Ops whose results have the shape of their operands, broadcast or not."""

from functools import reduce

from tfdialect.dialects.tf import TFOp
from tfdialect.ir import attrs, dims, facts, types
from tfdialect.ir.facts import Fact

from ..patterns import define
from ..table import Results, Rule, Site, rule

define(
    {
        """AdjustContrast AdjustContrastv2 AdjustHue AdjustSaturation BesselI0 BesselI1 BesselJ0 BesselJ1
        BesselK0 BesselK0e BesselK1 BesselK1e BesselY0 BesselY1 CheckNumericsV2 ClipByValue CollectivePermute
        CollectiveReduceV2 CollectiveBcastSend CollectiveBcastSendV2 CrossReplicaSum Cumprod Cumsum
        CumulativeLogsumexp Dawsn DecodeBase64 DecodeCompressed DecodeJSONExample Dequantize DrawBoundingBoxes
        DrawBoundingBoxesV2 DTensorAllReduce EncodeBase64 Erfinv Expint FakeQuantWithMinMaxVars
        FakeQuantWithMinMaxVarsPerChannel FresnelCos FresnelSin HSVToRGB InplaceAdd InplaceSub InplaceUpdate
        InvGrad InvertPermutation NcclBroadcast NcclReduce Ndtri QuantizeAndDequantizeV2
        QuantizeAndDequantizeV3 QuantizeAndDequantizeV4 RegexFullMatch RegexReplace Relayout RelayoutLike
        Reverse ReverseSequence ReverseV2 RGBToHSV Roll Spence StatelessShuffle StaticRegexReplace
        StochasticCastToInt StringLength StringLower StringToHashBucket StringToHashBucketFast
        StringToHashBucketStrong StringToNumber StringUpper UnicodeScript UnicodeTranscode UniformDequantize
        UniformQuantize UniformQuantizedClipByValue UniformRequantize _HostCast""": "*s -> *s",
        "QuantizeDownAndShrinkRange QuantizedRelu QuantizedRelu6 Requantize": "*s -> *s []",
        "QuantizeV2": "*s -> *s _",
        "FakeQuantWithMinMaxVarsGradient FakeQuantWithMinMaxVarsPerChannelGradient": "*s *s *m -> *s *m",
        "ApproximateEqual": "*s *s -> *s",
    }
)


@rule(
    """Identity RefIdentity Snapshot StopGradient PreventGradient DeepCopy GuaranteeConst Copy CopyHost Print
    DebugIdentity DebugIdentityV2 DebugIdentityV3 DebugGradientIdentity DebugGradientRefIdentity _EagerConst
    XlaClusterOutput XlaSharding TPUReplicatedOutput"""
)
def _identity(op: Site) -> Results:
    return op.facts[0]


@rule("IdentityN XlaOptimizationBarrier _ArrayToList _ListToArray")
def _identities(op: Site) -> Results:
    return list(op.facts)


@rule("TPUReplicatedInput _XlaMerge")
def _any_operand(op: Site) -> Results:
    return reduce(facts.join, op.facts[1:], op.facts[0])


@rule("EnsureShape")
def _ensure_shape(op: Site) -> Results:
    return facts.meet(op.facts[0], Fact(op.shape_attribute("shape")))


@rule("Cast ZerosLike")
def _same_contents(op: Site) -> Results:
    keeps_element = types.plain_element(op.op.operands[0].type) == types.plain_element(op.op.results[0].type)
    return op.facts[0].without_items() if keeps_element else op.shape(0)


@rule("AddN AccumulateNV2")
def _sum(op: Site) -> Results:
    return Fact(dims.merge_all(op.shapes()), reduce(facts.join, op.facts[1:], op.facts[0]).subtypes)


def _same_shape(op: Site) -> Results:
    return dims.merge_all(op.shapes())


@rule("Betainc Xlog1py")
def _broadcast(op: Site) -> Results:
    return reduce(dims.broadcast, op.shapes(), ())


@rule("Equal NotEqual")
def _comparison(op: Site) -> Results:
    a, b = op.shapes()
    # Unless the op says otherwise, upstream allows for shapes that do not broadcast, which give a scalar.
    if attrs.get_bool(op.op, "incompatible_shape_error") or () in (a, b):
        return dims.broadcast(a, b)
    return None


@rule("Select")
def _select(op: Site) -> Results:
    condition, shape = op.shape(0), dims.merge(op.shape(1), op.shape(2))
    if not condition:
        return shape
    if len(condition) > 1:
        return dims.merge(condition, shape)
    return shape and dims.replaced(shape, 0, dims.same(op.size(0, 0), shape[0]))


@rule("StringJoin")
def _join_strings(op: Site) -> Results:
    shapes = [shape for shape in op.shapes() if shape != ()]
    return dims.merge_all(shapes) if shapes else ()


def rule_from_traits(op: TFOp) -> Rule | None:
    """The rule that follows from what upstream's dialect declares of the op."""
    if op.is_declared("broadcasts"):
        return _broadcast
    return _same_shape if op.is_declared("same_type") or op.is_declared("same_shape") else None
