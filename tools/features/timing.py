"""`-mlir-timing`."""

import sys
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.passes.manager import Observer

from . import Feature


class Timing(Feature):
    order = 90  # Innermost, so that the other observers' time does not count.

    def __init__(self) -> None:
        self._seconds: list[tuple[str, float]] = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--mlir-timing", action="store_true", help="print the CPU time of each pass")

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        self._seconds = [("(start-up and reading)", time.process_time())]

    def observer(self, args: Namespace) -> Observer | None:
        return self._timed if args.mlir_timing else None

    @contextmanager
    def _timed(self, step: ModulePass, module: ModuleOp) -> Generator[None]:
        start = time.process_time()
        yield
        self._seconds.append((step.name, time.process_time() - start))

    def after_passes(self, module: ModuleOp, args: Namespace) -> None:
        if args.mlir_timing:
            total = sum(seconds for _, seconds in self._seconds)
            print("Execution time report (CPU seconds, with verification)", file=sys.stderr)
            for name, seconds in [*self._seconds, ("Total", total)]:
                print(f"{seconds:10.4f} ({seconds / total:6.1%})  {name}", file=sys.stderr)


FEATURE = Timing()
