"""Gives control flow ops functions of their own, so that a pass can treat those as it does regions."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation

from tfdialect.dialects import device, executor, tf
from tfdialect.dialects.value_flow import ValueFlow, call_arguments, called_functions, value_flow
from tfdialect.ir.symbols import SymbolTable, is_private, references, use_counts
from tfdialect.ir.traversal import walk

from ..analysis.calls import callers_first, require_bounded
from ..analysis.shapes.flows import is_entry
from .signatures import Editor, Signatures

_INLINE = (tf.IfRegionOp, tf.CaseRegionOp, tf.WhileRegionOp, device.LaunchOp, device.ClusterOp)


class Bodies:
    """The module as trees: each root is a function, and each op in `owners` has the only use of its bodies.

    A call is among them if `takes_call` says so. Recursive functions, and graphs, are not looked into.
    """

    def __init__(
        self,
        module: ModuleOp,
        takes_call: Callable[[Operation], bool] = lambda op: False,
        roots: Sequence[FuncOp] = (),
    ):
        self.symbols = symbols = SymbolTable(module)
        self._takes_call = takes_call
        self._recursive: set[FuncOp] = set()
        graph = {function: self._wanted_in(function) for function in symbols.functions()}
        order, self._recursive = callers_first(graph)
        graph = {function: self._wanted_in(function) for function in graph} if self._recursive else graph
        require_bounded(order, graph)
        inner = [callee for callees in graph.values() for callee in callees]
        spare = use_counts(module)
        for callee in inner:
            spare[callee.sym_name.data] -= 1
        nested = set(inner)

        def is_root(function: FuncOp) -> bool:
            is_owned = (function in nested or is_private(function)) and not spare[function.sym_name.data]
            return len(function.body.blocks) == 1 and (is_entry(function) or not is_owned)

        self.roots = roots or list(filter(is_root, graph))
        self.owners: dict[Operation, Sequence[FuncOp]] = {}
        """Each comes before those inside it. An op with regions has no functions."""
        signatures = Signatures(symbols)
        for block in (pending := [function.body.block for function in self.roots]):
            for op in block.ops:
                if isinstance(op, _INLINE) or self._wanted(op):
                    self.owners[op] = signatures.own_functions(op)
                    pending += self.flow(op).bodies

    def after_edits(self) -> "Bodies":
        """The same bodies, whose owners an editor may have replaced."""
        owned = {function.sym_name.data for functions in self.owners.values() for function in functions}
        return Bodies(self.symbols.module, lambda op: not owned.isdisjoint(references(op)))

    def _wanted(self, op: Operation) -> list[FuncOp]:
        if not isinstance(op, tf.ControlFlowOp) and (call_arguments(op) is None or not self._takes_call(op)):
            return []
        callees = called_functions(op, self.symbols)
        fits = all(len(each.body.blocks) == 1 and each not in self._recursive for each in callees)
        return callees if fits and not isinstance(op.parent_op(), executor.IslandOp) else []

    def _wanted_in(self, function: FuncOp) -> list[FuncOp]:
        return [callee for op in walk(function.body) for callee in self._wanted(op)]

    def flow(self, op: Operation) -> ValueFlow:
        return value_flow(op, self.symbols) or ValueFlow(op)

    def editor(self, op: Operation) -> Editor:
        return Editor(op, self.owners[op])

    def blocks(self) -> list[Block]:
        """The roots' and the owners', each before those inside it."""
        owned = (body for op in self.owners for body in self.flow(op).bodies)
        return [*(function.body.block for function in self.roots), *owned]

    def ops_in(self, blocks: Iterable[Block]) -> Iterator[Operation]:
        """At any depth, through the owners' functions too."""
        for block in (pending := list(blocks)):
            for op in walk(block):
                yield op
                pending += [function.body.block for function in self.owners.get(op, ())]


def calls_reaching(
    module: ModuleOp, is_sought: Callable[[Operation], object], is_passed: Callable[[Attribute], bool]
) -> Callable[[Operation], bool]:
    """For `Bodies`: the calls that lead to an op that `is_sought`, or take a type that `is_passed`."""
    symbols, reaching = SymbolTable(module), set[str]()
    for function in symbols.callees_first():
        if any(is_sought(op) or not reaching.isdisjoint(references(op)) for op in walk(function.body)):
            reaching.add(function.sym_name.data)
    return lambda call: not reaching.isdisjoint(references(call)) or any(map(is_passed, call.operand_types))


@contextmanager
def erasing_orphans(module: ModuleOp) -> Generator[None]:
    """Erase the private functions that lose their last user in this block, or never get one."""
    symbols = SymbolTable(module)
    used = use_counts(module)
    kept = [each for each in symbols.functions() if not is_private(each) or each.sym_name.data not in used]
    yield
    symbols = SymbolTable(module)
    others = [op for op in module.ops if not isinstance(op, FuncOp)]
    reached = set(symbols.reachable([*kept, *symbols.callees(module), *others]))
    for function in symbols.functions():
        if function not in reached:
            symbols.erase(function)
