"""Which tensors share memory that changes.

`v/read`, the Identity of a ref variable, is a view of the variable's own buffer, so each op that uses it
reads the variable anew. And an in-place op overwrites its operand, whichever op made that.
"""

from collections.abc import Sequence
from functools import cached_property

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.traits import IsTerminator

from ..ir import types
from ..ir.symbols import is_private
from ..ir.traversal import post_order, walk
from . import executor, tf
from .value_flow import ValueFlow, value_flow

_VIEWS = """Identity IdentityN StopGradient PreventGradient PlaceholderWithDefault EnsureShape CheckNumerics
Print Reshape Squeeze ExpandDims Bitcast Cast Transpose Slice StridedSlice Split SplitV Unpack AddN"""
_IN_PLACE = ("InplaceAdd", "InplaceSub", "InplaceUpdate", "_ParallelConcatUpdate")
_VIEW_KINDS = frozenset([*_VIEWS.split(), *_IN_PLACE])
_NONE: dict[SSAValue, None] = {}


def shared_with(value: SSAValue) -> Sequence[SSAValue]:
    """The values whose buffer `value` may have, one step back."""
    if isinstance(value, BlockArgument):
        return flow.entering(value) if (flow := value_flow(value.block.parent_op())) else ()
    if not isinstance(value, OpResult) or types.is_ref(value.type) or executor.is_control(value):
        return ()
    flow = value_flow(op := value.op)
    is_call = flow is not None and not flow.is_loop and bool(flow.arguments)
    given = op.operands if is_call or tf.kind_of(op) in _VIEW_KINDS else (flow or ValueFlow(op)).into(value)
    element = types.plain_element(value.type)
    is_any = isinstance(op, tf.BitcastOp)
    return [each for each in given if is_any or types.plain_element(each.type) == element]


class Buffers:
    """Answers are kept, and stay true under rewrites that ask first. `root` is the module."""

    def __init__(self, root: Operation):
        self._root = root
        self._variables: dict[SSAValue, dict[SSAValue, None]] = {}

    @cached_property
    def _features(self) -> tuple[bool, bool]:
        has_refs = has_in_place_ops = False
        for op in walk(self._root):
            has_in_place_ops |= tf.kind_of(op) in _IN_PLACE
            has_refs = has_refs or any(types.is_ref(value.type) for value in op.operands)
        return has_refs, has_in_place_ops

    def variables(self, value: SSAValue) -> dict[SSAValue, None]:
        """The refs that `value` is, or may be a view of."""
        known = self._variables
        if value not in known and self._features[0]:
            for each in post_order([value], lambda v: (s for s in shared_with(v) if s not in known)):
                sources = [known[source] for source in shared_with(each) if known.get(source)]
                if types.is_ref(each.type) or len(sources) > 1:
                    sources = [{each: None}] if types.is_ref(each.type) else sources
                    known[each] = {ref: None for refs in sources for ref in refs}
                else:
                    known[each] = sources[0] if sources else _NONE
        return known.get(value, _NONE)

    def may_change(self, value: SSAValue) -> bool:
        """Whether two reads of `value` may differ. A function's caller may have passed a view."""
        function = value.block.parent_op() if isinstance(value, BlockArgument) else None
        is_passed = isinstance(function, FuncOp) and is_private(function) and self._features[0]
        return is_passed or bool(self.variables(value))

    def may_be_overwritten(self, value: SSAValue) -> bool:
        """If so, the op that makes `value` must make it anew on each run, and for these users alone."""
        return self._features[1] and any(
            tf.kind_of(user := use.operation) in _VIEW_KINDS
            or isinstance(user, tf.FunctionalOp | tf.RegionOp | CallOp)
            or user.has_trait(IsTerminator)
            for use in value.uses
        )
