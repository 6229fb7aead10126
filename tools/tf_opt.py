"""`tf-opt`: read a module, run passes on it, and write it."""

import os
import sys
from argparse import Namespace
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.context import TFContext
from tfdialect.ir.diagnostics import CompileError, Diagnostic, handling_warnings
from tfdialect.passes.base import Pass
from tfdialect.passes.manager import run_passes
from tfdialect.passes.options import find_class, make_pass
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import print_op

from . import files
from .command import (
    CommandParser,
    add_plugin_argument,
    add_print_arguments,
    load_plugins,
    print_options,
    report,
    run_command,
)
from .expected_diagnostics import mismatches
from .features import Feature, all_features
from .output import write_bytes
from .progress import status


class _Parser(CommandParser):
    def format_help(self) -> str:
        from .pass_help import help_text  # It imports every pass.

        return f"{super().format_help()}\n{help_text()}"


def _make_parser(features: Sequence[Feature]) -> CommandParser:
    parser = _Parser("tf-opt", "Run passes on MLIR text or on a TensorFlow graph file.")
    files.add_file_arguments(parser)
    parser.add_argument(
        "--pass-pipeline", metavar="TEXT", help="passes, as in builtin.module(func.func(a{x=1},b))"
    )
    for flag, description in (
        ("--split-input-file", "treat each piece between '// -----' lines as a module of its own"),
        ("--verify-diagnostics", "fail unless the diagnostics are those of the expected-* comments"),
        ("--allow-unregistered-dialect", "accept ops of unknown dialects"),
    ):
        parser.add_argument(flag, action="store_true", help=description)
    add_plugin_argument(parser)
    add_print_arguments(parser)
    for feature in features:
        feature.add_arguments(parser)
    return parser


def _take_passes(argv: Sequence[str], parser: CommandParser) -> tuple[list[Pass], list[str]]:
    """The passes in order, and the other arguments. argparse would lose the order and misread the options."""
    passes: list[Pass] = []
    others: list[str] = []
    words = iter(argv)
    for word in words:
        flag, equals, value = word.partition("=")
        name = flag.lstrip("-") if flag.startswith("-") else ""
        if name != "pass-pipeline" and (
            not name[:1].isalpha() or parser.flag_named(name) or not find_class(name)
        ):
            others.append(word)
        elif name != "pass-pipeline" and not value:
            passes.append(make_pass(name, {}))
        else:
            from tfdialect.passes import pipeline_text  # Importing lark takes a tenth of a short run.

            if name == "pass-pipeline":
                passes += pipeline_text.parse_pipeline(value if equals else next(words, ""))
            else:
                passes.append(pipeline_text.parse_pass(name, value))
    return passes, others


@contextmanager
def _showing_progress(step: ModulePass, module: ModuleOp) -> Generator[None]:
    status.show(f"running {step.name}")
    yield
    status.hide()


class _Job:
    def __init__(self, argv: Sequence[str]):
        self.features = all_features()
        load_plugins(argv)
        self.passes, others = _take_passes(argv, parser := _make_parser(self.features))
        self.args: Namespace = parser.parse(others)

    def transform(self, module: ModuleOp) -> bool:
        """Run the features and passes, and say whether the module is still to be written."""
        for feature in self.features:
            feature.before_passes(module, self.args)
        observers = [observer for feature in self.features if (observer := feature.observer(self.args))]
        run_passes(module, self.passes, [*observers, _showing_progress])
        reports = [text for feature in self.features if (text := feature.after_passes(module, self.args))]
        for text in reports:
            write_bytes(None, text.rstrip("\n").encode(errors="backslashreplace") + b"\n")
        return not reports or self.args.output is not None

    def parse(self, text: str, first_line: int = 1) -> ModuleOp:
        context = TFContext(self.args.allow_unregistered_dialect)
        return parse_module(text, files.display_name(self.args.input), context, first_line)

    def run(self) -> int:
        args = self.args
        if args.split_input_file or args.verify_diagnostics:
            return self.run_test_file()
        if args.summarize and files.is_checkpoint(args.input):
            from .checkpoint_summary import summarize_checkpoint  # It imports NumPy.

            write_bytes(None, summarize_checkpoint(args.input).encode(errors="backslashreplace"))
            if args.output is None and not self.passes:
                return 0
        status.show(
            f"reading {files.display_name(args.input)}" if args.input != files.STANDARD_STREAM else None
        )
        is_graph = files.is_model(args.input)
        module = files.read_graph(args) if is_graph else self.parse(files.read_text(args.input))
        if self.transform(module):
            status.show("writing")
            files.write_module(module, args)
        return 0

    def run_test_file(self) -> int:
        args = self.args
        if files.is_model(args.input) or files.is_graph_file(args.output):
            raise CompileError("-split-input-file and -verify-diagnostics work on MLIR text only")
        outputs: list[str] = []
        failed = False
        for text, first_line in files.text_chunks(files.read_text(args.input), args.split_input_file):
            diagnostics: list[Diagnostic] = []
            outputs.append("")
            try:
                with handling_warnings(diagnostics.append, and_reports=args.verify_diagnostics):
                    if self.transform(module := self.parse(text, first_line)):
                        outputs[-1] = print_op(module, print_options(args)) + "\n"
            except CompileError as error:
                diagnostics += error.diagnostics
            if args.verify_diagnostics:
                diagnostics = mismatches(diagnostics, text, files.display_name(args.input), first_line)
            for diagnostic in diagnostics:
                report(diagnostic)
                failed |= diagnostic.severity == "error"
        if not failed or args.output in (None, files.STANDARD_STREAM):
            write_bytes(args.output, "// -----\n".join(outputs).encode())
        return int(failed)


def main() -> NoReturn:
    # No pass multiplies large matrices, and idle BLAS threads spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    run_command(lambda: _Job(sys.argv[1:]).run())
