"""Finds which TensorArray or stack each op works on, and which control flow each must be carried through."""

import re
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.value_flow import ValueFlow
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import OpError, try_each
from tfdialect.ir.traversal import walk

from ..transforms.bodies import Bodies

_WRITES = ("Write", "Scatter", "Unpack", "Split", "Push", "Pop")


@cache
def _action(kind: str) -> str | None:
    found = re.fullmatch(r"(?:TensorArray|Stack)([A-Z][a-z]+)?(?:WithShape|V[23])?", kind)
    return found and (found[1] or "New")


def action_of(op: Operation) -> str | None:
    """`Read` for each version of TensorArrayRead, and so on. `New` makes an array or a stack."""
    return _action(op.kind) if isinstance(op, tf.TFOp) and not op.is_unknown else None


class Step(NamedTuple):
    """Into one body of an op."""

    op: Operation
    body: Block
    is_loop: bool
    is_condition: bool


Path = tuple[Step, ...]


class Access(NamedTuple):
    time: int
    path: Path
    op: Operation
    writes: bool

    def op_at(self, depth: int) -> Operation:
        """The op, that many bodies deep, that is or holds this one."""
        return self.path[depth].op if depth < len(self.path) else self.op


@dataclass(eq=False)
class Container:
    """A TensorArray, a gradient of one, or a stack."""

    made_by: tf.TFOp
    path: Path
    forward: "Container | None" = None
    """The array that this is a gradient of."""
    gradients: dict[str, "Container"] = field(default_factory=dict)
    accesses: list[Access] = field(default_factory=list[Access])
    holds: "Container | None" = None
    """The array whose handles are pushed on this stack."""
    saved_at: Path | None = None
    """Where that is."""
    size: object = None
    """What is known of the size that it is made with."""
    is_copy: bool = False
    """It is an array as it was when it left the iteration that made it."""

    @property
    def grows(self) -> bool:
        return self.forward is None and bool(attrs.get_bool(self.made_by, "dynamic_size"))

    @property
    def saves_arrays(self) -> bool:
        """Each handle that is pushed is that of another array."""
        return self.holds is not None and self.path[: len(self.holds.path)] != self.holds.path


class ArrayUses:
    """It changes nothing, and raises an error for each op that cannot be made to work on a list."""

    def __init__(self, bodies: Bodies):
        self._bodies = bodies
        self._time = 0
        self._copies: dict[Container, Container] = {}
        self._errors: list[OpError] = []
        self._made: list[Container] = []
        self.handles: dict[SSAValue, Container] = {}
        self.containers: dict[Operation, Container] = {}
        """The one that each op makes or works on."""
        self.popped: dict[Operation, Container] = {}
        """The array that each pop of a handle brings back."""
        self.carried: dict[Operation, dict[Container, bool]] = {}
        """Those from outside that the bodies of an op work on, and whether they write them."""
        self.escaping: dict[Operation, dict[Container, list[Container | None]]] = {}
        """The arrays that an op gives, with what each body returns for one."""
        self.gradients_before: dict[Operation, list[Container]] = {}
        for function in bodies.roots:
            self._visit(function.body.block, ())
        for container in reversed(self._made):
            self._place(container)
        try_each(self._errors, _raise)

    def _refuse(self, op: Operation, reason: str) -> None:
        self._errors.append(OpError(op, f"cannot be made to work on a list: {reason}"))

    def _new(self, container: Container) -> Container:
        self._made.append(container)
        return container

    def _access(self, container: Container, op: Operation, path: Path, writes: bool) -> None:
        self._time += 1
        container.accesses.append(Access(self._time, path, op, writes))

    def _visit(self, block: Block, path: Path) -> None:
        for op in block.ops:
            if op in self._bodies.owners:
                self._cross(self._bodies.flow(op), path)
            elif (action := action_of(op)) is not None:
                assert isinstance(op, tf.TFOp)
                self._use(op, action, path)
            elif isinstance(op, tf.TFOp) and (
                op.definition.forwards or isinstance(op, tf.CastOp | tf.RefIdentityOp)
            ):
                pairs = zip(op.operands, op.results, strict=False)
                self.handles.update(
                    {result: self.handles[given] for given, result in pairs if given in self.handles}
                )
            elif op.next_op is not None or not path:
                self._check_other(op)

    def _check_other(self, outer: Operation) -> None:
        for op in walk(outer):
            if action_of(op) is not None:
                return self._refuse(op, f"it is in a '{outer.name}'")
            for container in filter(None, map(self.handles.get, op.operands)):
                self._refuse(container.made_by, f"its handle is used by a '{op.name}'")
        return None

    def _use(self, op: tf.TFOp, action: str, path: Path) -> None:
        if action == "New":
            self.containers[op] = self.handles[op.results[0]] = self._new(Container(op, path))
            return
        if (container := self.handles.get(op.operands[0])) is None:
            if not self._errors:  # Otherwise this only follows from those.
                self._refuse(op, "it is not known which op makes its handle")
            return
        self.containers[op] = container
        if action == "Grad":
            source = attrs.get_str(op, "source") or ""
            if source not in container.gradients:
                container.gradients[source] = self._new(Container(op, container.path, container))
            self.handles[op.results[0]] = container.gradients[source]
        elif action == "Push" and (held := self.handles.get(op.operands[1])) is not None:
            self._push_handle(op, container, held, path)
        elif action == "Pop" and container.holds is not None:
            self._pop_handle(op, container, container.holds, path)
        elif action != "Close":
            if action in _WRITES and any(step.is_condition for step in path[len(container.path) :]):
                self._refuse(op, "it writes in the condition of a loop")
            if container.holds is not None or (container.is_copy and action in _WRITES):
                self._refuse(op, "it writes to an array that has been saved on a stack, or to that stack")
            self._access(container, op, path, action in _WRITES)

    def _push_handle(self, op: tf.TFOp, stack: Container, held: Container, path: Path) -> None:
        """The gradient of a loop does this, to find the arrays of each iteration again."""
        if stack.holds is not None or stack.accesses:
            self._refuse(op, "its stack holds the handle of an array, and something else too")
        stack.holds, stack.saved_at, self.handles[op.results[0]] = held, path, held
        if stack.saves_arrays:
            self._access(stack, op, path, True)
            self._access(held, op, path, False)
            if any(step.is_loop for step in path[len(held.path) :]):
                self._refuse(op, "it saves the same array in each iteration of a loop")

    def _pop_handle(self, op: tf.TFOp, stack: Container, held: Container, path: Path) -> None:
        if stack.saves_arrays:
            self._access(stack, op, path, True)
            if held not in self._copies:
                self._copies[held] = self._new(
                    Container(held.made_by, path, is_copy=True, saved_at=stack.saved_at)
                )
                self.popped[op] = self._copies[held]
            # Two stacks that are pushed together and popped together give the same array.
            if (self._copies[held].path, self._copies[held].saved_at) != (path, stack.saved_at):
                self._refuse(op, "its array is also saved on another stack, which is used elsewhere")
        self.handles[op.results[0]] = self._copies[held] if stack.saves_arrays else held

    def _cross(self, flow: ValueFlow, path: Path) -> None:
        op, handles = flow.op, self.handles
        for body in flow.bodies:
            pairs = zip(flow.arguments, body.args, strict=True)
            handles.update({argument: handles[given] for given, argument in pairs if given in handles})
            self._visit(body, (*path, Step(op, body, flow.is_loop, flow.is_loop and body is flow.bodies[0])))
        escaped: dict[tuple[Container | None, ...], Container] = {}
        for result in op.results:
            sources = tuple(map(handles.get, flow.into(result)))
            if not (known := list(filter(None, sources))):
                continue
            if all(len(each.path) <= len(path) and each is known[0] for each in known) and (
                not flow.is_loop or None not in sources
            ):
                handles[result] = known[0]
            elif not flow.is_loop and all(len(each.path) > len(path) and not each.forward for each in known):
                if sources not in escaped:
                    escaped[sources] = self._escape(flow, sources, known, path)
                handles[result] = escaped[sources]
            else:
                self._refuse(op, f"its result #{result.index} may be the handle of more than one array")

    def _escape(
        self, flow: ValueFlow, sources: tuple[Container | None, ...], known: list[Container], path: Path
    ) -> Container:
        """A branch that makes no such array returns a stand-in, which nothing may use."""
        first = known[0]
        made = self._new(Container(first.made_by, path, holds=first.holds, saved_at=first.saved_at))
        self.escaping.setdefault(flow.op, {})[made] = list(sources)
        for body, source in zip(flow.bodies, sources, strict=True):
            if source is not None:
                self._access(source, terminator_of(body), source.path, False)
                if source.gradients or source.grows != first.grows:
                    self._refuse(
                        flow.op, "it gives the handle of an array that has a gradient, or may grow or not"
                    )
        return made

    def _place(self, container: Container) -> None:
        if container.forward is not None and container.accesses:
            self._place_gradient(container, container.forward)
        if container in self._copies and any(each.accesses for each in container.gradients.values()):
            self._refuse(container.made_by, "its gradient is used both directly and through a stack")
        for access in container.accesses:
            for step in access.path[len(container.path) :]:
                carried = self.carried.setdefault(step.op, {})
                carried[container] = access.writes or carried.get(container, False)

    def _place_gradient(self, gradient: Container, forward: Container) -> None:
        """It starts as late as can be, when the shapes and the size of the forward array are known."""
        first, depth = min(gradient.accesses, key=lambda access: access.time), len(gradient.path)
        while depth < len(first.path) and not first.path[depth].is_loop:
            if any(
                access.path[depth : depth + 1] != first.path[depth : depth + 1]
                for access in gradient.accesses
            ):
                break
            depth += 1
        gradient.path, before = first.path[:depth], first.op_at(depth)
        self.gradients_before.setdefault(before, []).insert(0, gradient)
        if forward.grows and any(each.writes and each.op_at(depth) is before for each in forward.accesses):
            self._refuse(gradient.made_by, "its array may still grow in the loop that uses the gradient")
        forward.accesses.append(Access(first.time, gradient.path, before, False))


def _raise(error: OpError) -> None:
    raise error
