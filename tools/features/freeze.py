"""`--freeze`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp

from tfdialect.passes.manager import run_passes
from tfdialect.passes.registry import pass_class

from . import Feature


class Freeze(Feature):
    order = 20  # After --pin and --outputs, so that the writes which they remove do not count.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--freeze",
            action="store_true",
            help="put the variables' saved values, the tables and the assets into the graph",
        )

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if args.freeze:
            run_passes(module, [pass_class("tf-freeze-variables")()])


FEATURE = Freeze()
