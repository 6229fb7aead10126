"""Our parser and printer for xDSL's own driver: a frontend, a target, and a base class that uses both."""

import sys
from dataclasses import dataclass
from typing import IO

from xdsl.context import Context
from xdsl.dialects.builtin import ModuleOp
from xdsl.universe import Universe
from xdsl.utils.frontend import Frontend
from xdsl.utils.target import Target
from xdsl.xdsl_opt_main import xDSLOptMain

from tfdialect.context import TFContext
from tfdialect.ir.diagnostics import CompileError
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import PrintOptions, print_op


@dataclass(frozen=True)
class TFFrontend(Frontend):
    name = "tf"

    def parse(self, ctx: Context, input: IO[bytes], input_name: str) -> ModuleOp:
        context = ctx if isinstance(ctx, TFContext) else TFContext(ctx.allow_unregistered)
        return parse_module(input.read().decode("utf-8-sig", "surrogateescape"), input_name, context)


@dataclass(frozen=True)
class TFTarget(Target):
    name = "tf"
    debug_info: bool = False
    generic: bool = False

    def emit(self, ctx: Context, module: ModuleOp, output: IO[str]) -> None:
        output.write(f"{print_op(module, PrintOptions(debug_info=self.debug_info, generic=self.generic))}\n")


class OptMain(xDSLOptMain):
    """`xdsl-opt` with our parser and printer. Subclass it as you would `xDSLOptMain`."""

    def register_all_dialects(self) -> None:
        self.ctx = TFContext()
        for name, load in Universe.get_multiverse().all_dialects.items():
            if name != "tf" and name not in self.ctx.registered_dialect_names:
                self.ctx.register_dialect(name, load)

    def register_all_frontends(self) -> None:
        super().register_all_frontends()
        self.available_frontends["mlir"] = lambda chunk: TFFrontend().parse(
            self.ctx, chunk, self.get_input_name()
        )

    def register_all_targets(self) -> None:
        super().register_all_targets()
        self.available_targets["mlir"] = self._print

    def _print(self, module: ModuleOp, output: IO[str]) -> None:
        TFTarget(self.args.print_debuginfo, self.args.print_op_generic).emit(self.ctx, module, output)

    def run(self) -> None:
        try:
            super().run()
        except CompileError as error:
            sys.exit(str(error))
