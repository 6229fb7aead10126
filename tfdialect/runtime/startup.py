"""Runs a model's initializers, as TensorFlow's loader does, but only those that what follows needs."""

from collections.abc import Iterable
from contextlib import suppress

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, SSAValue

from ..dialects import saved_model, tf
from ..dialects.executor import graph_of
from ..dialects.executor.graph_view import GraphView
from ..ir.arrays import Array
from ..ir.diagnostics import CompileError
from ..ir.node_names import MAIN
from ..ir.symbols import SymbolTable
from ..ir.traversal import walk
from ..ops.tables import Table, table_key
from .entry import DEFAULT_MAX_STEPS, Entry, Selection
from .exported import bound_values
from .saved_state import NotSaved, SavedState, resource_of
from .state import Context, RuntimeState, Variable


def _shared_resources(ops: Iterable[Operation]) -> set[str]:
    """The names of the variables and tables whose handles these ops make."""
    return {
        resource_of(op)
        for op in ops
        if isinstance(op, tf.TFOp) and (signature := op.signature) and "shared_name" in signature.attrs
    }


class LoadedState(RuntimeState):
    """A variable that nothing has written has its saved value, which is read when it is first needed."""

    def __init__(self, state: SavedState, seed: int = 0):
        super().__init__(seed)
        self._state = state

    def value_of(self, variable: Variable) -> Array:
        """Raises `NotSaved` if it has none."""
        if variable.value is None:
            variable.value = self._state.read_variable(variable.name)
        return variable.value

    def saved_value(self, name: str) -> Array | None:
        return variable.value if self.is_initialized(variable := self.variable(name)) else None

    def is_initialized(self, variable: Variable) -> bool:
        with suppress(NotSaved):
            self.value_of(variable)
        return super().is_initialized(variable)

    def read(self, context: Context, variable: Variable, like: Attribute | Array | None = None) -> Array:
        try:
            return self.value_of(variable)
        except NotSaved as reason:
            problem = f"variable '{variable.name}' has no value; run its initializer first, with --init"
            raise ValueError(f"{problem} ({reason})" if str(reason) else problem) from None

    def table_contents(self, op: Operation) -> tuple[Array, Array] | None:
        """The keys and the values, if the table that `op` makes has been filled."""
        table: Table | None = self.tables.get(table_key(op))
        return table.contents() if table is not None and (table.is_initialized or table.entries) else None

    def run_session_initializers(self, module: ModuleOp) -> None:
        """Those of a module of the `tf_saved_model` dialect."""
        for function in saved_model.initializers(SymbolTable(module)):
            fed = bound_values(function, module, self)
            if len(fed) < len(function.args) or function.is_declaration:
                raise CompileError("an initializer needs a body, and can take only bound inputs", function)
            Selection(module, Entry(function), fed, None).run(self, fed, DEFAULT_MAX_STEPS)

    def initialize(self, ops: Iterable[Operation]) -> None:
        """Run those of the model's initializers that reach a variable or a table that `ops` name."""
        state = self._state
        if not (state.steps or state.table_restorers) or not (resources := _shared_resources(ops)):
            return
        symbols = SymbolTable(state.startup)
        main = symbols.get(MAIN)
        graph = main and graph_of(main)
        assert main is not None and graph is not None
        view, wanted = GraphView(graph), list[SSAValue | Operation]()
        numbers = {view.name(node): node for node in range(len(view))}
        for step in map(numbers.__getitem__, (*state.table_restorers, *state.steps)):
            roots = symbols.reachable(view.ops[node] for node in view.needed_by([step]))
            if not resources.isdisjoint(_shared_resources(op for root in roots for op in walk(root))):
                wanted.append(view.ops[step])
        try:
            Selection(state.startup, Entry(main), (), wanted).run(self, {}, DEFAULT_MAX_STEPS)
        except CompileError as error:
            raise error.note("this ran as one of the model's initializers") from None
