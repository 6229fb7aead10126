"""`-tf-device-attribute-to-launch`."""

from dataclasses import dataclass

from tfdialect.dialects import tf
from tfdialect.dialects.device import LaunchOp, returning
from tfdialect.ir import attrs
from tfdialect.rewrite import edit
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass


@pattern
def wrap_in_launch(op: tf.TFOp, rw: Rewriter) -> Outcome:
    if (device := attrs.get_str(op, "device")) and not isinstance(op, tf.YieldOp):
        (inner := edit.with_results(op, op.result_types)).detach()
        attrs.remove(inner, "device")
        return LaunchOp(returning(inner), {"device": device}, op.location)


@dataclass(frozen=True)
class DeviceAttributeToLaunch(PatternPass):
    """Wrap each `tf` op that has a `device` attribute in a `tf_device.launch` of its own."""

    name = "tf-device-attribute-to-launch"
    patterns = (wrap_in_launch,)
