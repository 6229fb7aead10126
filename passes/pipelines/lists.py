"""`-tf-lists-pipeline`."""

from collections.abc import Sequence
from dataclasses import dataclass

from tfdialect.dialects.forms import Form

from ..base import Pass, Pipeline
from ..lists.lower_arrays import LowerTensorArrays
from ..lists.lower_lists import LowerLists
from ..loops.simplify import SimplifyLoops
from ..loops.unroll import UnrollLoops
from ..shapes.inference import ShapeInference
from .standard import SIMPLIFY


@dataclass(frozen=True)
class ListsPipeline(Pipeline):
    """Turn TensorArrays, stacks and lists into plain tensors as far as possible, and clean up the loops.

    It needs plain functions: run `-tf-functionalize-control-flow -tf-standard-pipeline` first. `tensors`,
    `dynamic` and `strict` go to `-tf-lower-lists`, and `max-trips`, if it is above 1, to `-tf-unroll-loops`.
    """

    name = "tf-lists-pipeline"
    requires = Form.FUNCTIONAL | Form.REGION

    tensors: bool = True
    dynamic: bool = False
    strict: bool = False
    max_trips: int = 1

    def passes(self) -> Sequence[Pass]:
        return [
            LowerTensorArrays(),
            SimplifyLoops(),
            *([UnrollLoops(self.max_trips)] if self.max_trips > 1 else []),
            ShapeInference(),
            SIMPLIFY,
            LowerLists(self.tensors),
            SimplifyLoops(),
            # The shapes that this has shown may have let a loop go, and put its writes in sight.
            SIMPLIFY,
            LowerLists(self.tensors, self.dynamic, self.strict),
            *([SimplifyLoops()] if self.dynamic else []),
        ]
