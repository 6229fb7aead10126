"""`--check-semantics`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.passes.manager import Observer

from . import Feature


@contextmanager
def checking(step: ModulePass, module: ModuleOp) -> Generator[None]:
    from ..check.snapshot import Snapshot  # It imports NumPy.

    snapshot = Snapshot(module)
    yield
    verdict = snapshot.compare(module, step.name)
    lines = [
        f"{f'@{name}' if name else 'the module'} not checked: {why}"
        for name, why in verdict.unchecked.items()
    ]
    counts = f"{len(verdict.checked)} checked, {len(verdict.unchecked)} not checked"
    for line in [
        *lines,
        f"functions affected: {counts}" if lines or verdict.checked else "no function changed",
    ]:
        print(f"check-semantics: {step.name}: {line}", file=sys.stderr)


class CheckSemantics(Feature):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--check-semantics",
            action="store_true",
            help="run the module on seeded inputs before and after each pass, and fail if they differ",
        )

    def observer(self, args: Namespace) -> Observer | None:
        return checking if args.check_semantics else None


FEATURE = CheckSemantics()
