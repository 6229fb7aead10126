"""`-tf-shape-inference`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable

from ..analysis.shapes.solver import DEFAULT_ROUNDS
from ..base import Pass
from ..transforms.inputs import fix_shapes, parse_dims
from ..transforms.refine import refine_shapes


@dataclass(frozen=True)
class ShapeInference(Pass):
    """Give each tensor the most precise type that follows from the module's inputs and constants.

    Shapes flow through graphs, calls, branches, loops and device regions, and into resources and lists.
    Function signatures are refined too. An op that always runs and cannot take its operands is an error.

    `input-arg-shapes` first fixes the arguments of `@main`: `1,?,3:8` is one shape for each, in order.
    `max-iterations` bounds how often what was learnt of lists and variables is used to infer again.
    """

    name = "tf-shape-inference"

    max_iterations: int = DEFAULT_ROUNDS
    input_arg_shapes: str = ""

    def run(self, module: ModuleOp) -> None:
        if self.input_arg_shapes:
            self._fix_arguments(module)
        refine_shapes(module, self.max_iterations)

    def _fix_arguments(self, module: ModuleOp) -> None:
        texts = self.input_arg_shapes.split(":")
        if "*" in texts:
            raise CompileError("Missing input argument shapes: 'input-arg-shapes' takes no '*'", module)
        shapes = [parse_dims(text) for text in texts]
        main = SymbolTable(module).get(MAIN)
        if main is None or main.is_declaration:
            raise CompileError("Input shapes provided but no `main` function found.", module)
        if len(shapes) != len(main.args):
            message = f"'input-arg-shapes' has {len(shapes)} shapes, but @main has {len(main.args)} arguments"
            raise CompileError(message, main)
        fix_shapes(module, dict(zip(main.args, shapes, strict=True)))
