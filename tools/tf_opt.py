"""`tf-opt`: read a module, run passes on it, and write it."""

import os
import sys
from argparse import SUPPRESS, Namespace
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from typing import NoReturn

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect import plugins
from tfdialect.context import TFContext
from tfdialect.ir.diagnostics import CompileError, Diagnostic, handling_warnings
from tfdialect.passes.base import Pass
from tfdialect.passes.foreign import ForeignPass
from tfdialect.passes.manager import flatten, run_passes
from tfdialect.passes.options import find_class, make_pass, pipeline_text
from tfdialect.text.parser import parse_module, recorded_pipeline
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


def _make_parser(features: Sequence[Feature]) -> CommandParser:
    parser = CommandParser(
        "tf-opt",
        "Run passes on MLIR text or on a TensorFlow graph file. Each pass is a flag, and they run in the "
        "order given: -cse, or with options -canonicalize='max-iterations=3 exact'. --list-passes lists "
        "them, and `tf-opt -cse --help` describes one.",
    )
    parser.usage = "tf-opt [input] [-PASS[=OPTIONS] ...] [flags] [-o FILE]"
    files.add_file_arguments(parser)
    parser.add_argument(
        "--pass-pipeline", metavar="TEXT", help="passes, as in builtin.module(func.func(a{x=1},b))"
    )
    for flag, description in (
        ("--split-input-file", "treat each piece between '// -----' lines as a module of its own"),
        ("--verify-diagnostics", "fail unless the diagnostics are those of the expected-* comments"),
        ("--allow-unregistered-dialect", "accept ops of unknown dialects"),
        ("--list-passes", "list the passes, and exit"),
        ("--show-dialects", "list the dialects, and exit"),
        ("--dump-pass-pipeline", "print the passes that will run, to standard error"),
        ("--verify-each", "verify after each pass, and with =false only after the last"),
        ("--mlir-disable-threading", SUPPRESS),  # There is only one thread.
    ):
        parser.add_argument(flag, action="store_true", help=description)
    parser.set_defaults(verify_each=True)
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
            # Importing lark takes a tenth of a short run.
            from tfdialect.passes.pipeline_text import parse_pass, parse_pipeline

            if name == "pass-pipeline":
                passes += parse_pipeline(value if equals else next(words, ""))
            else:
                passes.append(parse_pass(name, value))
    return passes, others


@contextmanager
def _showing_progress(step: ModulePass, module: ModuleOp) -> Generator[None]:
    status.show(f"running {step.name}")
    yield
    status.hide()


def _is_same_file(first: str, second: str) -> bool:
    return os.path.exists(first) and os.path.exists(second) and os.path.samefile(first, second)


class _Job:
    def __init__(self, argv: Sequence[str]):
        self.features = all_features()
        load_plugins(argv)
        self.passes, others = _take_passes(argv, parser := _make_parser(self.features))
        wants_help = not {"-h", "-help", "--help"}.isdisjoint(others)
        self.described = self.passes if wants_help else []
        self.args: Namespace = parser.parse([] if self.described else others)
        self.args.passes = self.passes

    def description(self) -> str | None:
        """What is asked for in place of a run."""
        if self.args.show_dialects:
            names = {"tf", *TFContext().registered_dialect_names, *plugins.dialects()}
            return f"Available Dialects: {','.join(sorted(names))}\n"
        if not self.described and not self.args.list_passes:
            return None
        from . import pass_help

        classes = dict.fromkeys(
            type(each.inner if isinstance(each, ForeignPass) else each) for each in self.described
        )
        return "\n".join(map(pass_help.pass_text, classes)) or pass_help.list_text()

    def transform(self, module: ModuleOp) -> bool:
        """Run the features and passes, and say whether the module is still to be written."""
        for feature in self.features:
            feature.before_passes(module, self.args)
        observers = [observer for feature in self.features if (observer := feature.observer(self.args))]
        if self.args.dump_pass_pipeline:
            steps = list(flatten(self.args.passes))
            status.hide()
            print(f"Pass Manager with {len(steps)} passes:\n{pipeline_text(steps)}", file=sys.stderr)
        run_passes(module, self.args.passes, [*observers, _showing_progress], self.args.verify_each)
        reports = [text for feature in self.features if (text := feature.after_passes(module, self.args))]
        for text in reports:
            write_bytes(None, text.rstrip("\n").encode(errors="backslashreplace") + b"\n")
        return not reports or self.args.output is not None

    def parse(self, text: str, first_line: int = 1) -> ModuleOp:
        context = TFContext(self.args.allow_unregistered_dialect)
        module = parse_module(text, files.display_name(self.args.input), context, first_line)
        if self.args.run_reproducer:
            from tfdialect.passes.pipeline_text import parse_pipeline

            if (recorded := recorded_pipeline(text)) is None:
                raise CompileError("--run-reproducer needs a reproducer, but the input records no pipeline")
            self.args.passes = [*parse_pipeline(recorded), *self.passes]
        return module

    def run(self) -> int:
        args = self.args
        if (description := self.description()) is not None:
            write_bytes(None, description.encode())
            return 0
        if args.reproducer is not None and (
            files.is_model(args.reproducer) or _is_same_file(args.reproducer, args.input)
        ):
            raise CompileError(f"the reproducer is MLIR text, and must not replace {args.reproducer}")
        if args.split_input_file or args.verify_diagnostics:
            return self.run_test_file()
        if args.summarize and files.is_checkpoint(args.input):
            from .checkpoint_summary import summarize_checkpoint  # It imports NumPy.

            write_bytes(None, summarize_checkpoint(args.input).encode(errors="backslashreplace"))
            if not (args.output or self.passes or args.outputs or args.signature or args.pin or args.freeze):
                return 0
        status.show(
            f"reading {files.display_name(args.input)}" if args.input != files.STANDARD_STREAM else None
        )
        if not (is_graph := files.is_model(args.input)):
            files.require_no_checkpoint(args.input, args.checkpoint)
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
    run_command(lambda: _Job(sys.argv[1:]).run())
