"""`-tf-fused-kernel-matcher`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import bf16, f32, f64
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.ir import attrs, devices, dims, types
from tfdialect.ir.dims import require
from tfdialect.ops.windows import channel_axis
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass

_Activation = tf.ReluOp | tf.Relu6Op | tf.EluOp


def _device(op: Operation) -> str:
    return attrs.get_str(op, "device") or ""


def _check_kernel(op: tf.Conv2DOp | tf.MatMulOp, bias: tf.BiasAddOp, steps: list[str]) -> None:
    """TensorFlow has fused kernels for fewer cases than plain ones."""
    element, device = types.element_type(op.results[0].type), devices.device_type(_device(op))
    if isinstance(op, tf.MatMulOp):
        require(element in (f32, bf16) and device != "GPU", "there is no fused kernel")
        return
    require(op.data_format == bias.data_format, "the data formats differ")
    require(element in (f32, f64) and (device != "GPU" or steps[1:] == ["Relu"]), "there is no fused kernel")
    depth = dims.size_at(values.shape(op.input), channel_axis(op.data_format, 4))
    each = dims.size_at(values.shape(op.filter), 2)
    require(depth is None or each is None or depth == each, "there is no fused kernel for groups")


def _fuse(op: tf.BiasAddOp | _Activation, rw: Rewriter, bias: tf.BiasAddOp) -> Outcome:
    product = rw.producer(bias.value, (tf.Conv2DOp, tf.MatMulOp))
    if product is None or not bias.value.has_one_use() or product.parent is not op.parent:
        return None
    require(_device(product) == _device(bias) == _device(op), "the ops are on different devices")
    steps = ["BiasAdd"] if op is bias else ["BiasAdd", op.kind]
    _check_kernel(product, bias, steps)
    given = {name: value for name, value in product.properties.items() if not name.startswith("grad_")}
    given |= {"fused_ops": attrs.to_attribute(steps), "epsilon": attrs.to_attribute(0.0)}
    if isinstance(product, tf.Conv2DOp):
        given["num_args"], given["operandSegmentSizes"] = attrs.integer(1), attrs.segment_sizes([1, 1, 1, 0])
        given["TArgs"] = attrs.array([types.plain_element(bias.bias.type)])
    return tf.create(f"_Fused{product.kind}", [*product.operands, bias.bias], op.result_types, given)


@pattern
def fuse_activation(op: _Activation, rw: Rewriter) -> Outcome:
    if (bias := rw.producer(op.features, tf.BiasAddOp)) and bias.output.has_one_use():
        return _fuse(op, rw, bias)


@pattern
def fuse_bias(op: tf.BiasAddOp, rw: Rewriter) -> Outcome:
    return _fuse(op, rw, op)


@dataclass(frozen=True)
class FusedKernelMatcher(PatternPass):
    """Fuse a Conv2D or a MatMul with the BiasAdd after it, and with a Relu, Relu6 or Elu after that.

    The results are `_FusedConv2D` and `_FusedMatMul`, which TensorFlow runs and most converters refuse.
    """

    name = "tf-fused-kernel-matcher"
    patterns = (fuse_activation, fuse_bias)

    inner_first = True  # From the last op, so that an activation is seen before its BiasAdd.
