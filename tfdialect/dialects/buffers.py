"""Which tensors share memory that changes.

`v/read`, the Identity of a ref variable, is a view of the variable's own buffer, so each op that uses it
reads the variable anew. And an in-place op overwrites its operand, whichever op made that.
"""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from itertools import islice

from xdsl.dialects.func import CallOp, FuncOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue
from xdsl.traits import IsTerminator

from ..ir import types
from ..ir.symbols import is_private
from ..ir.traversal import post_order, walk
from . import executor, tf
from .value_flow import ValueFlow, value_flow

_NONE: dict[SSAValue, None] = {}
_LONGEST_SEARCH = 64


def _overwrites(op: Operation) -> bool:
    return isinstance(op, tf.TFOp) and op.definition.overwrites


def _views(op: Operation) -> bool:
    return isinstance(op, tf.TFOp) and (op.definition.views or op.definition.overwrites)


def _shares_operands(op: Operation) -> bool:
    return _views(op) or isinstance(op, tf.FunctionalOp | tf.RegionOp | CallOp) or op.has_trait(IsTerminator)


def shared_with(value: SSAValue) -> Sequence[SSAValue]:
    """The values whose buffer `value` may have, one step back."""
    if isinstance(value, BlockArgument):
        return flow.entering(value) if (flow := value_flow(value.block.parent_op())) else ()
    if not isinstance(value, OpResult) or types.is_ref(value.type) or executor.is_control(value):
        return ()
    flow = value_flow(op := value.op)
    is_call = flow is not None and not flow.is_loop and bool(flow.arguments)
    given = op.operands if is_call or _views(op) else (flow or ValueFlow(op)).into(value)
    element = types.plain_element(value.type)
    is_any = isinstance(op, tf.BitcastOp)
    return [each for each in given if is_any or types.plain_element(each.type) == element]


def _finds(
    start: SSAValue, step: Callable[[SSAValue], Iterable[SSAValue]], is_goal: Callable[[SSAValue], bool]
) -> bool:
    """A search that says yes when it gives up, for xDSL's passes, which ask of one op at a time."""
    reached = [start]
    for value in reached:
        if is_goal(value) or len(reached) > _LONGEST_SEARCH:
            return True
        reached += [each for each in islice(step(value), _LONGEST_SEARCH) if each not in reached]
    return False


def _is_private_argument(value: SSAValue) -> bool:
    function = value.block.parent_op() if isinstance(value, BlockArgument) else None
    return isinstance(function, FuncOp) and is_private(function)


def may_be_view(value: SSAValue) -> bool:
    return _finds(value, shared_with, lambda each: types.is_ref(each.type) or _is_private_argument(each))


def may_be_overwritten(value: SSAValue) -> bool:
    return _finds(
        value,
        lambda each: (
            result for use in each.uses if _views(use.operation) for result in use.operation.results
        ),
        lambda each: any(_overwrites(use.operation) and use.index == 0 for use in each.uses),
    )


class Buffers:
    """Answers are kept, and stay true under rewrites that ask first. `root` is the module."""

    def __init__(self, root: Operation):
        self._root = root
        self._variables: dict[SSAValue, dict[SSAValue, None]] = {}

    @cached_property
    def _features(self) -> tuple[bool, bool]:
        ops = list(walk(self._root))
        used_types = {id(value.type): value.type for op in ops for value in op.operands}
        one_of_each = {type(op): op for op in ops}
        return any(map(types.is_ref, used_types.values())), any(map(_overwrites, one_of_each.values()))

    @property
    def has_refs(self) -> bool:
        return self._features[0]

    def variables(self, value: SSAValue) -> dict[SSAValue, None]:
        """The refs that `value` is, or may be a view of."""
        known = self._variables
        if value not in known and self.has_refs:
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
        return (self.has_refs and _is_private_argument(value)) or bool(self.variables(value))

    def may_be_overwritten(self, value: SSAValue) -> bool:
        """If so, the op that makes `value` must make it anew on each run, and for these users alone."""
        return self._features[1] and any(_shares_operands(use.operation) for use in value.uses)
