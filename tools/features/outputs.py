"""`--outputs`."""

from argparse import ArgumentParser, Namespace

from xdsl.dialects.builtin import ModuleOp, StringAttr

from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.registry import pass_class
from tfdialect.runtime.saved_state import saved_state_of

from .. import files
from . import Feature


class Outputs(Feature):
    order = 10  # The other features see the graph once it is cut down.

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--outputs",
            type=files.comma_list,
            action="extend",
            metavar="A,B",
            help="keep only what these nodes or tensors need",
        )
        parser.add_argument("--signature", metavar="NAME", help="as --outputs, with those of this signature")

    def before_passes(self, module: ModuleOp, args: Namespace) -> None:
        if args.signature is not None:
            keys = saved_state_of(module).signature(args.signature).outputs
            args.outputs = [keys.get(name, name) for name in args.outputs or keys]
        if not args.outputs:
            return
        from tfdialect.passes.transforms.select import keep_only

        keep_only(module, args.outputs)
        if args.surroundings is not None and files.is_bare_graph(args.output):
            for function in SymbolTable(module).functions():  # A SavedModel's objects do not come along.
                if function.sym_name.data != MAIN:
                    function.sym_visibility = StringAttr("private")
        pass_class("symbol-dce")().run(module)


FEATURE = Outputs()
