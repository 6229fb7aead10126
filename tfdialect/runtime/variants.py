"""AddN and ZerosLike of lists and optionals, which gradients use."""

from ..ir import types
from ..ops.list_values import scaled_sum
from .program import REWRAPPERS, Program, Step, Values
from .state import Context


def _on_variants(program: Program, step: Step) -> Step:
    scale = {"tf.AddN": 1, "tf.ZerosLike": 0}.get(step.op.name)
    if scale is None or not types.is_variant(step.op.results[0].type):
        return step

    def call(_: Context, inputs: Values) -> Values:
        return [scaled_sum(inputs, scale)]

    return Step(step.op, step.operands, call)


REWRAPPERS.insert(0, _on_variants)
