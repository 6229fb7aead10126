"""`--trace-patterns`."""

from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.passes import ModulePass

from tfdialect.ir.diagnostics import Diagnostic
from tfdialect.passes.manager import Observer
from tfdialect.rewrite.pattern import Pattern, listening

from ..command import report
from . import Feature


def _tracing(step: ModulePass, module: ModuleOp) -> AbstractContextManager[None]:
    def tell(pattern: Pattern, op: Operation, reason: str | None) -> None:
        outcome = f"rewrote '{op.name}'" if reason is None else f"left '{op.name}': {reason}"
        report(Diagnostic("remark", f"{step.name}: {pattern.name} {outcome}", op.location))

    return listening(tell)


class TracePatterns(Feature):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--trace-patterns", action="store_true", help="say which patterns apply, and why others do not"
        )

    def observer(self, args: Namespace) -> Observer | None:
        return _tracing if args.trace_patterns else None


FEATURE = TracePatterns()
