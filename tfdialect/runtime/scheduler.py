"""Cooperative tasks. They take turns in a fixed order, and calls between them use no Python stack.

A task is a generator. It yields another one to call it and be sent its result, a `Spawn`, or a `Wait`.
"""

from collections import deque
from collections.abc import Generator, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from xdsl.ir import Operation

from ..ir.diagnostics import CompileError

_T = TypeVar("_T")
Task = Generator[Any, Any, _T]
_Stack = list[Task[Any]]


class Signal:
    """Something to wait for. Once it is raised, those who wait look again at what they wait for."""

    def __init__(self) -> None:
        self.waiting: list[_Stack] = []


@dataclass
class Spawn:
    """Run `task` until it ends or waits, and then go on."""

    task: Task[Any]


@dataclass
class Wait:
    signal: Signal
    op: Operation | None = None
    """None where the task only waits for those that it has forked."""
    reason: str = ""


class Deadlock(CompileError):
    """Every task waits."""


class Scheduler:
    def __init__(self) -> None:
        self._ready: deque[_Stack] = deque()
        self._waits: dict[int, Wait] = {}

    def wake(self, signal: Signal) -> None:
        for stack in signal.waiting:
            del self._waits[id(stack)]
            self._ready.append(stack)
        signal.waiting.clear()

    def run(self, main: Task[_T]) -> _T:
        results: list[_T] = []

        def root() -> Task[None]:
            results.append((yield main))

        self._ready.append([root()])
        while self._ready:
            self._advance(self._ready.popleft())
        if results:
            return results[0]
        error = Deadlock("deadlock: every op that could run next waits for another")
        for wait in self._waits.values():
            if wait.op is not None:
                error.note(f"'{wait.op.name}' waits for {wait.reason}", wait.op)
        raise error

    def _advance(self, stack: _Stack) -> None:
        reply = None
        while stack:
            try:
                request = stack[-1].send(reply)
            except StopIteration as stop:
                stack.pop()
                reply = stop.value
                continue
            reply = None
            if type(request) is Spawn:
                self._ready.appendleft(stack)
                stack = [request.task]
            elif type(request) is Wait:
                request.signal.waiting.append(stack)
                self._waits[id(stack)] = request
                return
            else:
                stack.append(request)

    def together(self, tasks: Sequence[Task[_T]]) -> Task[list[_T]]:
        """Run `tasks` side by side, and give their results."""
        results: dict[int, _T] = {}
        all_done = Signal()

        def branch(index: int) -> Task[None]:
            results[index] = yield tasks[index]
            if len(results) == len(tasks):
                self.wake(all_done)

        for index in range(len(tasks)):
            yield Spawn(branch(index))
        if len(results) < len(tasks):
            yield Wait(all_done)
        return [results[index] for index in range(len(tasks))]
