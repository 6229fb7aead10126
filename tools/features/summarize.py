"""`--summarize`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp

from . import Feature


class Summarize(Feature):
    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--summarize",
            action="store_true",
            help="print the graph's inputs, likely outputs, ops, weights, functions and v1 control flow",
        )

    def after_passes(self, module: ModuleOp, args: Namespace) -> str | None:
        if not args.summarize:
            return None
        from ..summary import summarize

        return summarize(module)


FEATURE = Summarize()
