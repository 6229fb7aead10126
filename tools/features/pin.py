"""`--pin`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError

from . import Feature


class Pin(Feature):
    order = 10  # Before --outputs, which then finds the dead branches' inputs unused.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--pin",
            action="append",
            default=[],
            metavar="NAME=VALUE",
            help="make a placeholder a constant, and remove the branches that it rules out (repeatable)",
        )

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        values: dict[str, str] = {}
        for argument in args.pin:
            name, equals, value = argument.partition("=")
            if not name or not equals:
                raise CompileError(f"--pin takes NAME=VALUE, as in is_training=false, and got '{argument}'")
            if values.setdefault(name, value) != value:
                raise CompileError("--pin gives this placeholder two values", name)
        if values:
            from tfdialect.passes.control_flow.pin import pin

            pin(module, values)


FEATURE = Pin()
