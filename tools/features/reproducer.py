"""A file with which a failed pass can be run again: the IR, and the pipeline as upstream records it."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Generator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.passes.manager import Observer
from tfdialect.passes.options import has_text, pipeline_text
from tfdialect.text.literals import quote
from tfdialect.text.printer import PrintOptions, print_op

from ..output import write_bytes
from ..progress import status
from . import Feature


class Reproducer(Feature):
    order = 40  # Around every observer that can fail a pass.

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("reproducers")
        group.add_argument(
            "--mlir-pass-pipeline-crash-reproducer",
            dest="reproducer",
            metavar="FILE",
            help="if a pass fails, write the input and the passes here",
        )
        for flag, description in (
            ("--mlir-pass-pipeline-local-reproducer", "write only the pass that fails, and its input"),
            ("--run-reproducer", "run the passes that such a file has"),
        ):
            group.add_argument(flag, action="store_true", help=description)

    def observer(self, args: Namespace) -> Observer | None:
        start: list[tuple[str, Sequence[ModulePass]]] = []

        @contextmanager
        def recording(step: ModulePass, module: ModuleOp) -> Generator[None]:
            # A pipeline may give a pass what no option can say. Then the whole of it must run again.
            is_local = args.mlir_pass_pipeline_local_reproducer and has_text(step)
            text = print_op(module, PrintOptions(debug_info=True)) if is_local or not start else ""
            start.append((text, args.passes))
            try:
                yield
            except Exception:
                text, passes = (text, [step]) if is_local else start[0]
                entry = f"mlir_reproducer: {{ pipeline: {quote(pipeline_text(passes))} }}"
                write_bytes(
                    args.reproducer, f"{text}\n{{-#\n  external_resources: {{ {entry} }}\n#-}}\n".encode()
                )
                status.hide()
                print(f"note: reproducer generated at `{args.reproducer}`", file=sys.stderr)
                raise
            del start[1:]

        return recording if args.reproducer else None


FEATURE = Reproducer()
