"""The builder's branches and loops, and the variables that it threads through them."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from typing import TYPE_CHECKING, cast

import numpy as np
from xdsl.ir import Attribute, Block, Region, SSAValue

from ..dialects import stablehlo
from ..ir import types
from ..ir.dims import Contradiction, require
from ..ir.limits import MAX_UNROLLED_STEPS
from ..rewrite import edit
from .combining import Combining
from .emitter import Computation, Scope, several, storage_type
from .tensor import Contents, LiftedVariable, NotConstant, Operand, Tensor

if TYPE_CHECKING:
    from .tracer import Hlo


def _is_same(a: Tensor, b: Tensor) -> bool:
    if a.constant is not None and b.constant is not None and a.type == b.type and a.size <= 256:
        return a.constant.tobytes() == b.constant.tobytes()
    return a is b or (a.variable is not None and a.variable is b.variable)


def _contents(column: Sequence[Tensor]) -> Contents | None:
    """All that the Optionals which the branches give may hold."""
    if any(x.contents is None for x in column):
        return None
    return {kinds: parts for x in column for kinds, parts in (x.contents or {}).items()}


def _rebuilt(column: Sequence[Tensor], leaves: Iterator[Tensor]) -> Tensor:
    if (contents := _contents(column)) is None:
        return next(leaves)
    return replace(column[0], contents={kinds: [next(leaves) for _ in kinds] for kinds in contents})


class ControlFlow(Combining):
    def __init__(self, block: Block):
        super().__init__(block)
        self._named: dict[str, LiftedVariable] = {}
        self._unrolled = 0

    def handle(self, type_: Attribute, name: str | None = None) -> Tensor:
        """Of the variable of this name, or of a new one that does not outlive the function."""
        variable = LiftedVariable.of(type_, name)
        if name is not None:
            variable = self._named.setdefault(name, variable)
        return Tensor(cast("Hlo", self), type_, variable=variable)

    def read(self, handle: Tensor, like: Attribute | None = None) -> Tensor:
        """The value of a variable. `like` is its type, for when the handle does not say."""
        return self._read(self._variable(handle, like), len(self.scopes) - 1)

    def write(self, handle: Tensor, value: Tensor) -> None:
        self.scopes[-1].written[self._variable(handle, value.type)] = value

    def _variable(self, handle: Tensor, like: Attribute | None) -> LiftedVariable:
        if (variable := handle.variable) is None:
            self.value_of(handle)
            raise Contradiction("it updates a value that is not a variable")
        if like is not None and (variable.type is None or types.static_shape(variable.type) is None):
            variable.type = like
        return variable

    def _read(self, variable: LiftedVariable, depth: int) -> Tensor:
        for level in range(depth, -1, -1):
            scope = self.scopes[level]
            if variable in scope.written:
                return scope.written[variable]
            if scope.is_loop:
                if variable not in scope.entered:
                    scope.entered[variable] = self.stand_in(self._read(variable, level - 1).type)
                return scope.entered[variable]
        return self.initial_value(variable)

    def initial_value(self, variable: LiftedVariable) -> Tensor:
        """What stands for the function's argument."""
        require(not variable.is_local, "it reads a variable before that is assigned")
        if variable not in (entered := self.scopes[0].entered):
            if variable.type is None or (x := self.stand_in(storage_type(variable.type))).is_opaque:
                raise Contradiction(f"the variable '{variable.name}' does not hold numbers of a static shape")
            entered[variable] = x
        return entered[variable]

    def _current(self, variable: LiftedVariable) -> Tensor:
        return self._read(variable, len(self.scopes) - 1)

    def optional(self, type_: Attribute, parts: Sequence[Tensor]) -> Tensor:
        return Tensor(
            cast("Hlo", self), type_, contents={tuple(x.type for x in parts): parts} if parts else {}
        )

    def cond(self, predicate: Tensor, if_true: Computation, if_false: Computation) -> list[Tensor]:
        if predicate.constant is not None:
            return self._call(if_true if predicate.scalar else if_false)
        return self._branch(stablehlo.IfOp, predicate, [if_true, if_false])

    def case(self, index: Tensor, branches: Sequence[Computation]) -> list[Tensor]:
        """An index out of range takes the last branch."""
        if index.constant is not None:
            return self._call(branches[index.scalar if 0 <= index.scalar < len(branches) else -1])
        return self._branch(stablehlo.CaseOp, index, branches)

    def _call(self, function: Computation, *arguments: Tensor) -> list[Tensor]:
        return [self.constant(each) for each in several(function(*arguments))]

    def _branch(
        self, cls: type[stablehlo.HloOp], selector: Tensor, branches: Sequence[Computation]
    ) -> list[Tensor]:
        chosen, scopes = self.value_of(selector.reshape(())), [Scope(Block()) for _ in branches]
        rows: list[list[Tensor]] = []
        for scope, branch in zip(scopes, branches, strict=True):
            with self.inside(scope):
                rows.append(self._call(branch))
        count = len(rows[0])
        written = list({variable: None for scope in scopes for variable in scope.written})
        for scope, row in zip(scopes, rows, strict=True):
            row += [scope.written[each] if each in scope.written else self._current(each) for each in written]
        columns = list(zip(*rows, strict=True))
        leaves = [leaf for column in columns for leaf in self._leaves(column)]
        varying = [leaf for leaf in leaves if not all(_is_same(leaf[0], x) for x in leaf)]
        kinds = [next((x.type for x in leaf if x.is_opaque), leaf[0].type) for leaf in varying]
        regions: list[Region] = []
        for at, scope in enumerate(scopes):
            with self.inside(scope):
                regions.append(self.end([*map(self._yielded, (leaf[at] for leaf in varying), kinds)]))
        merged = self.insert(cls.create(operands=[chosen], result_types=kinds, regions=regions))
        changed = dict(zip(map(id, varying), merged, strict=True))
        found = (changed.get(id(leaf), leaf[0]) for leaf in leaves)
        results = [_rebuilt(column, found) for column in columns]
        self.scopes[-1].written.update(zip(written, results[count:], strict=True))
        return results[:count]

    def _leaves(self, column: Sequence[Tensor]) -> list[Sequence[Tensor]]:
        """An Optional is yielded as what it holds, and as zeros by a branch where it holds something else."""
        if (contents := _contents(column)) is None:
            return [column]
        leaves: list[Sequence[Tensor]] = []
        for kinds, parts in contents.items():
            zeros = [x if x.variable else self.full_like(x, 0) for x in parts]
            leaves += zip(*((x.contents or {}).get(kinds, zeros) for x in column), strict=True)
        return leaves

    def _yielded(self, x: Tensor, type_: Attribute) -> SSAValue:
        if x.type != type_ and not x.is_opaque and types.static_shape(type_) is not None:
            cause = Contradiction(f"its branches give '{type_}' and '{x.type}', but shapes must be static")
            (x,) = self.give_up(cause, [x], [type_])
        return self.passed_on(x)

    def for_loop(self, count: Operand, step: Computation, *initial: Operand) -> list[Tensor]:
        """`values = step(i, *values)` for each `i`, an int32, below `count`."""
        limit = self.constant(count).astype(np.int32)

        def goes_on(index: Tensor, *values: Tensor) -> Tensor:
            return index < limit

        def counted(index: Tensor, *values: Tensor) -> list[Tensor]:
            return [index + 1, *several(step(index, *values))]

        return self._loop(goes_on, counted, [self.constant(each) for each in (0, *initial)])[1:]

    def while_loop(
        self, goes_on: Callable[..., Tensor], step: Computation, *initial: Operand
    ) -> list[Tensor]:
        """`values = step(*values)` while `goes_on(*values)`. Both may use any tensor from outside.

        A loop whose shapes change or depend on its counter is unrolled, if constants decide when it ends.
        """
        values, known = [self.constant(each) for each in initial], len(self.unconverted)
        try:
            with self.attempt():
                results = self._loop(goes_on, step, values)
                for op in self.unconverted[known:]:
                    if isinstance(op.cause, NotConstant):
                        raise op.cause
                return results
        except NotConstant:
            with suppress(NotConstant), self.attempt():
                return self._unroll(goes_on, step, values)
        return self._loop(goes_on, step, values)

    @contextmanager
    def attempt(self) -> Generator[None]:
        """If what is inside fails, nothing of it remains but unused ops."""
        scope, known = self.scopes[-1], len(self.unconverted)
        written = dict(scope.written)
        try:
            yield
        except Exception:
            scope.written = written
            for op in self.unconverted[known:]:
                op.has_effects = False
            del self.unconverted[known:]
            raise

    def _unroll(
        self, goes_on: Callable[..., Tensor], step: Computation, values: list[Tensor]
    ) -> list[Tensor]:
        while goes_on(*values).scalar:
            self._unrolled += 1
            require(
                self._unrolled <= MAX_UNROLLED_STEPS,
                f"its shapes differ from step to step, and at most {MAX_UNROLLED_STEPS} steps are unrolled",
            )
            values = self._call(step, *values)
        return values

    def _loop(self, goes_on: Callable[..., Tensor], step: Computation, initial: list[Tensor]) -> list[Tensor]:
        test, body = (Scope(Block(arg_types=[x.type for x in initial]), is_loop=True) for _ in range(2))
        with self.inside(test) as arguments:
            regions = [self.end([self.passed_on(goes_on(*arguments))])]
        require(not test.written, "its condition writes a variable")
        with self.inside(body) as arguments:
            following = several(step(*arguments))
        following = [self.constant(x, old.dtype) for x, old in zip(following, initial, strict=True)]
        carried = [each for each in body.written if not each.is_local or self._is_assigned(each)]
        starts, following = (
            [*initial, *map(self._current, carried)],
            [*following, *(body.written[each] for each in carried)],
        )
        with self.inside(body):
            regions.append(self.end([self._carried(*pair) for pair in zip(starts, following, strict=True)]))
        for scope in test, body:
            added = edit.add_arguments(scope.block, [x.type for x in starts[len(initial) :]])
            own = dict[LiftedVariable, SSAValue](zip(carried, added, strict=True))
            with_values = ((each, self.passed_on(x)) for each, x in scope.entered.items())
            edit.replace_values(
                {x: own.get(each) or self.passed_on(self._current(each)) for each, x in with_values}
            )
        operands = [self.passed_on(x) for x in starts]
        kinds = [x.type for x in starts]
        results = self.insert(
            stablehlo.WhileOp.create(operands=operands, result_types=kinds, regions=regions)
        )
        self.scopes[-1].written.update(zip(carried, results[len(initial) :], strict=True))
        return results[: len(initial)]

    def _is_assigned(self, variable: LiftedVariable) -> bool:
        return any(variable in scope.written for scope in self.scopes)

    def _carried(self, start: Tensor, following: Tensor) -> SSAValue:
        if following.type != start.type and not following.is_opaque and not start.is_opaque:
            cause = NotConstant(
                f"a loop variable goes from '{start.type}' to '{following.type}' in each step"
            )
            (following,) = self.give_up(cause, [following], [start.type])
        return self.passed_on(following)
