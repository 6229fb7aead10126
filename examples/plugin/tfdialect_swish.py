"""A plug-in with an op, `tf.Swish`, and a pass that makes it. Install this folder, or give this file to
`--load-plugin`.
"""

from dataclasses import dataclass

import numpy as np
from xdsl.universe import Universe

from tfdialect import Outcome, PatternPass, Rewriter, define, pattern, require
from tfdialect.dialects import tf


def verify(x, *, beta):
    require(beta > 0, f"needs a positive beta, but has {beta}")


def compute(x, *, beta):
    return x / (1 + np.exp(-beta * x))


define(
    "Swish",
    signature="x: T -> y: T",
    attributes={"beta": 1.0},
    verify=verify,
    infer="*s -> *s",
    compute=compute,
)


@pattern
def mul_by_own_sigmoid(op: tf.MulOp, rw: Rewriter) -> Outcome:
    for x, gate in (op.x, op.y), (op.y, op.x):
        if (sigmoid := rw.producer(gate, tf.SigmoidOp)) and sigmoid.x is x:
            return rw.Swish(x)
    return rw.reject("neither operand is the sigmoid of the other")


@dataclass(frozen=True)
class FuseSwish(PatternPass):
    """Turn `x * sigmoid(x)` into one `tf.Swish`."""

    name = "fuse-swish"
    patterns = (mul_by_own_sigmoid,)


UNIVERSE = Universe(all_passes={FuseSwish.name: lambda: FuseSwish})
