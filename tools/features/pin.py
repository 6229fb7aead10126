"""`--pin`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp

from . import Feature
from .outputs import keep_outputs


class Pin(Feature):
    order = 12  # After --outputs, which then runs again for what only the dead branches needed.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--pin",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="make a placeholder a constant, and remove the branches that it rules out (repeatable)",
        )

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if not args.pin:
            return
        from tfdialect.passes.control_flow.pin import parse_pins, pin

        pin(module, parse_pins(args.pin))
        if args.outputs:
            keep_outputs(module, args)


FEATURE = Pin()
