"""Runs passes in order, and verifies the module after each."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.context import TFContext
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.verifier import verify

from .base import Pipeline

Observer = Callable[[ModulePass, ModuleOp], AbstractContextManager[object]]
"""Entered before a pass, and left once its result is verified."""


def flatten(passes: Iterable[ModulePass]) -> Iterator[ModulePass]:
    for step in passes:
        yield from flatten(step.passes()) if isinstance(step, Pipeline) else (step,)


def run_passes(
    module: ModuleOp,
    passes: Iterable[ModulePass],
    observers: Sequence[Observer] = (),
    verify_each: bool = True,
) -> None:
    """Without `verify_each`, the module is verified only after the last pass."""
    context, steps = TFContext(), list(flatten(passes))
    for count, step in enumerate(steps, 1):
        with ExitStack() as stack:
            for observer in observers:
                stack.enter_context(observer(step, module))
            step.apply(context, module)
            try:
                if verify_each or count == len(steps):
                    verify(module)
            except CompileError as error:
                earlier = "" if verify_each else ", or one before it,"
                raise error.note(f"pass '{step.name}'{earlier} left the IR in this state") from None
