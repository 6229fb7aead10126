"""`--draw-scope` and `--draw-boxes`. `files.write_module` makes the drawing."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError

from ..files import is_drawing
from . import Feature


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"'{text}' is not a number above 0")
    return int(text)


class Drawing(Feature):
    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("drawings, with -o FILE.dot or -o FILE.svg")
        group.add_argument(
            "--draw-scope", metavar="NAME", help="draw only this name scope or @function, and its neighbours"
        )
        group.add_argument(
            "--draw-boxes", type=_positive, metavar="N", help="fold scopes until about N boxes are left"
        )

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if (args.draw_scope is not None or args.draw_boxes) and not is_drawing(args.output):
            raise CompileError("--draw-scope and --draw-boxes need -o FILE.dot or -o FILE.svg")


FEATURE = Drawing()
