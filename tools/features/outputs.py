"""`--inputs` and `--outputs`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable

from xdsl.dialects.builtin import ModuleOp, StringAttr

from tfdialect.dialects import saved_model
from tfdialect.ir import attrs
from tfdialect.ir.node_names import FETCHES, MAIN, node_for_tensor
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.registry import pass_class
from tfdialect.runtime.saved_state import saved_state_of

from .. import files
from . import Feature


def keep_outputs(module: ModuleOp, args: Namespace, also: Iterable[str] = ()) -> None:
    """Erase what the outputs do not need, or no longer need."""
    from tfdialect.passes.transforms.select import keep_only

    keep_only(module, attrs.get_strs(module, FETCHES) or (), [*map(node_for_tensor, args.inputs), *also])
    if args.surroundings is not None and files.is_bare_graph(args.output):
        for function in SymbolTable(module).functions():  # A SavedModel's objects do not come along.
            if function.sym_name.data != MAIN:
                function.sym_visibility = StringAttr("private")
    pass_class("symbol-dce")().run(module)


def _keep_exported(module: ModuleOp, name: str) -> None:
    """The function that is left becomes `main`, which other flags work on."""
    from tfdialect.runtime.exported import exported_state

    state, symbols = exported_state(module), SymbolTable(module)
    for other in {each.function for each in state.signatures.values()} - {state.signature(name).function}:
        if (function := symbols.get(other)) is not None:
            symbols.erase(function)
    if MAIN not in symbols and (function := symbols.get(state.signature(name).function)) is not None:
        function.sym_name = StringAttr(MAIN)


class Outputs(Feature):
    order = 10  # The other features see the graph once it is cut down.

    def add_arguments(self, parser: ArgumentParser) -> None:
        for flag, description in (
            ("--inputs", "make placeholders of these tensors; the tensor n:1 becomes the node n_1"),
            ("--outputs", "keep only what these nodes or tensors need"),
        ):
            parser.add_argument(
                flag, type=files.comma_list, action="extend", default=[], metavar="A,B", help=description
            )
        parser.add_argument("--signature", metavar="NAME", help="as --outputs, with those of this signature")

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if args.signature is not None and saved_model.is_saved_model(module):
            _keep_exported(module, args.signature)
        elif args.signature is not None:
            keys = saved_state_of(module).signature(args.signature).outputs
            args.outputs = [keys.get(name, name) for name in args.outputs or keys]
        if args.outputs:
            attrs.put(module, FETCHES, args.outputs)
        if args.inputs:
            from tfdialect.passes.transforms.cut import cut_at
            from tfdialect.passes.transforms.inputs import parse_shapes

            cut_at(module, args.inputs, parse_shapes(args.input_shapes))
        if args.outputs:
            keep_outputs(module, args, [pinned.partition("=")[0] for pinned in args.pin])


FEATURE = Outputs()
