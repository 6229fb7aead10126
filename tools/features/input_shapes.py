"""`--input-shapes`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp

from . import Feature


class InputShapes(Feature):
    order = 40  # After `--outputs`, which may turn placeholders into arguments.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--input-shapes",
            action="append",
            default=[],
            metavar="NAME=DIMS",
            help="fix an input's shape first, as in image=1,224,224,3; ? is any size; once for each input",
        )

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if args.input_shapes:
            from tfdialect.passes.transforms.inputs import fix_named_shapes, parse_shapes

            fix_named_shapes(module, parse_shapes(args.input_shapes))


FEATURE = InputShapes()
