"""`-tf-executor-graph-pruning`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.node_names import MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable

from ..analysis.effects import Effects
from ..base import Pass
from ..transforms.pruning import prune_function


@dataclass(frozen=True)
class GraphPruning(Pass):
    """Erase the nodes of each graph that its fetch does not depend on.

    These stay too: ops that must run, such as TPUCompilationResult; those named in `ops-to-preserve`, as in
    `tf.TPUReplicateMetadata`; and nodes that change state in an imported library function, since TensorFlow
    runs those. A `main` with no `tf.entry_function` is left alone, as any of its nodes may be fetched:
    `--outputs` says which are.
    """

    name = "tf-executor-graph-pruning"

    ops_to_preserve: tuple[str, ...] = ()

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        effects = Effects(symbols)
        for function in symbols.functions():
            if function.sym_name.data != MAIN or EntryNames.of(function) is not None:
                prune_function(function, effects, self.ops_to_preserve)
