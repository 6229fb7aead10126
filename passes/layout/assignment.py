"""`-tf-layout-assignment`."""

import re
from dataclasses import dataclass
from functools import cache
from typing import Literal

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp, i64

from tfdialect.dialects import tf
from tfdialect.ir import attrs, devices
from tfdialect.ir.traversal import enclosing
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass
from .permuting import order_between, permuted, transpose, transposed_back

DataFormat = Literal["", "NHWC", "NCHW"]


def _have_tensor_cores(module: ModuleOp) -> bool:
    if (listed := attrs.get_typed(module, devices.DEVICES, DictionaryAttr)) is None:
        return False
    gpus = [str(about) for name, about in listed.data.items() if devices.device_type(name) == "GPU"]
    versions = [re.search(r"cc_major\s*=\s*(\d+)", about) for about in gpus]
    return bool(gpus) and all(version and int(version[1]) >= 7 for version in versions)


def _fastest(op: tf.TFOp) -> str | None:
    module, layout = enclosing(op, ModuleOp), op.definition.layout
    if module is None or layout is None or layout.on_gpu is None:
        return None
    has_gpu = any(each.type == "GPU" for each in devices.module_devices(module))
    may_use_it = devices.device_type(attrs.get_str(op, "device") or "") in (None, "GPU")
    return layout.on_gpu(op, _have_tensor_cores(module)) if has_gpu and may_use_it else None


@pattern
def assign_data_format(op: tf.TFOp, rw: Rewriter, *, force_data_format: str) -> Outcome:
    layout, old = op.definition.layout, attrs.as_str(op.attribute_or_default("data_format"))
    if layout is None or old is None or not (target := force_data_format or _fastest(op)):
        return None
    rank = values.rank(op.operands[layout.data][0])
    if rank is None and isinstance(op, tf.BiasAddOp | tf.BiasAddGradOp):
        return rw.reject("the rank is unknown")
    if (order := order_between(old, target, rank or len(old))) == sorted(order):
        return None
    perm = cache(lambda: rw.constant(order, i64))
    copy, _ = permuted(op, rw, layout, order, lambda each: transpose(rw, each, order, perm()))
    for name in layout.per_dimension:
        if (stated := copy.attribute_or_default(name)) is not None:
            attrs.put(copy, name, stated)
    return transposed_back(copy, rw, layout, order, None)


@dataclass(frozen=True)
class LayoutAssignment(PatternPass):
    """Give convolutions, pools, biases and batch norms another data format, between two Transposes.

    `force-data-format` is `NHWC` or `NCHW`, and stands for `NDHWC` or `NCDHW` in three dimensions. Without
    it, an op that may run on one of the GPUs in `tf.devices` gets the format that is fastest there.
    """

    name = "tf-layout-assignment"
    patterns = (assign_data_format,)

    force_data_format: DataFormat = ""
