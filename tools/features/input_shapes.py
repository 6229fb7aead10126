"""`--input-shapes`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.tf_type import Dims
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.passes.registry import suggestion

from . import Feature


def _inputs(module: ModuleOp) -> dict[str, SSAValue]:
    """The arguments and placeholders of the graph, by name."""
    from tfdialect.dialects.executor.interface import PLACEHOLDERS

    main = SymbolTable(module).get(MAIN)
    if main is None or main.is_declaration:
        raise CompileError("--input-shapes needs a function @main", module)
    names = (EntryNames.of(main) or EntryNames()).inputs or [f"arg{value.index}" for value in main.args]
    found: dict[str, SSAValue] = {
        name.removesuffix(":0"): argument for name, argument in zip(names, main.args, strict=False)
    }
    for op in walk(main):
        if tf.kind_of(op) in PLACEHOLDERS and len(op.results) == 1 and (name := node_name(op)):
            found.setdefault(name, op.results[0])
    return found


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
        if not args.input_shapes:
            return
        from tfdialect.passes.transforms.inputs import fix_shapes, parse_dims

        inputs = _inputs(module)
        shapes: dict[SSAValue, Dims] = {}
        for text in args.input_shapes:
            name, equals, sizes = text.rpartition("=")
            if not equals:
                raise CompileError(
                    f"--input-shapes expects NAME=DIMS, as in image=1,224,224,3, but got '{text}'"
                )
            if (value := inputs.get(name.removesuffix(":0"))) is None:
                raise CompileError(
                    f"--input-shapes: no input is named '{name}'{suggestion(name, list(inputs))}"
                )
            if shapes.setdefault(value, shape := parse_dims(sizes)) != shape:
                raise CompileError(f"--input-shapes gives '{name}' two shapes")
        fix_shapes(module, shapes)


FEATURE = InputShapes()
