"""`-mlir-print-ir-after-all`."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.passes.manager import Observer
from tfdialect.text.printer import print_op

from ..command import print_options
from . import Feature


class PrintAfterAll(Feature):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--mlir-print-ir-after-all",
            action="store_true",
            help="print the IR to standard error after each pass",
        )

    def observer(self, args: Namespace) -> Observer | None:
        @contextmanager
        def print_after(step: ModulePass, module: ModuleOp) -> Generator[None]:
            yield
            print(f"// -----// IR Dump After {step.name} //----- //", file=sys.stderr)
            print(print_op(module, print_options(args)), file=sys.stderr)

        return print_after if args.mlir_print_ir_after_all else None


FEATURE = PrintAfterAll()
