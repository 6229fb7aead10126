"""Finds the nearest inputs and outputs that would leave out the ops which a target cannot take."""

from collections.abc import Callable, Container, Iterable, Iterator, Sequence
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import BlockArgument, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import graph_of
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN, EntryNames, node_for_tensor
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from .request import Request


def _closure(
    roots: Iterable[Operation], neighbours: Callable[[Operation], Iterable[Operation]]
) -> set[Operation]:
    found = set(pending := list(roots))
    for op in pending:
        pending += (new := [other for other in dict.fromkeys(neighbours(op)) if other not in found])
        found.update(new)
    return found


def _users(op: Operation) -> Iterator[Operation]:
    return (use.operation for result in op.results for use in result.uses)


def _producers(op: Operation) -> Iterator[Operation]:
    return (value.op for value in op.operands if isinstance(value, OpResult))


class _Cuts:
    def __init__(self, main: FuncOp, obstacles: Sequence[Operation], nodes: Container[str], request: Request):
        self.main, self.nodes, self.request = main, nodes, request
        *self.ops, self.end = main.body.block.ops
        self.after, self.before = _closure(obstacles, _users), _closure(obstacles, _producers)

    def name(self, value: SSAValue) -> str | None:
        """What the model calls it, if it has a tensor that is the same."""
        if not isinstance(value, OpResult) or (name := node_name(value.op) or "") not in self.nodes:
            return None
        return f"{name}:{value.index}" if value.index else name

    def _with(
        self, inputs: Sequence[str], outputs: Sequence[str], kept: set[Operation]
    ) -> tuple[int, Request]:
        """The request that keeps these ops, and how many they are."""
        names = (EntryNames.of(self.main) or EntryNames()).inputs
        used = {names[each.index] for op in kept for each in op.operands if isinstance(each, BlockArgument)}
        old = [name for name in self.request.inputs if node_for_tensor(name) in used]
        shapes = {
            name: shape for name, shape in self.request.input_shapes.items() if node_for_tensor(name) in used
        }
        changed = replace(
            self.request, inputs=[*old, *inputs], outputs=outputs, input_shapes=shapes, signature=None
        )
        return len(kept), changed

    def later_inputs(self) -> tuple[int, Request] | None:
        dropped, fed = self.after & self.before, dict[SSAValue, str]()
        for op in self.ops:
            taken = {each: self.name(each) for each in op.operands if each.owner in dropped}
            if None in taken.values():
                dropped.add(op)
        kept = _closure([self.end], lambda op: (each for each in _producers(op) if each not in dropped))
        for op in filter(kept.__contains__, self.ops):
            fed.update({each: self.name(each) or "" for each in op.operands if each.owner in dropped})
        if any(each.owner in dropped for each in self.end.operands):
            return None
        return self._with(list(fed.values()), self.request.outputs, kept - {self.end})

    def earlier_outputs(self) -> tuple[int, Request] | None:
        dropped, fetched = set(self.after), dict[SSAValue, str]()
        for op in reversed(self.ops):
            wanted = [each for each in op.results if any(use.operation in dropped for use in each.uses)]
            wanted = [each for each in wanted if any(use.operation is not self.end for use in each.uses)]
            if op in dropped or isinstance(op, tf.ConstOp):
                continue
            if None in map(self.name, wanted):
                dropped.add(op)
            else:
                fetched.update({each: self.name(each) or "" for each in wanted})
        pairs = zip(self.end.operands, self.request.outputs, strict=False)
        fetched = {each: name for each, name in pairs if each.owner not in dropped} | dict(
            reversed(fetched.items())
        )
        kept = _closure((each.op for each in fetched if isinstance(each, OpResult)), _producers)
        return self._with([], list(fetched.values()), kept) if kept else None


def detours(
    module: ModuleOp, obstacles: Container[Operation], nodes: Container[str], request: Request
) -> list[str]:
    """A line for each way round, the one that keeps most first. The model can be cut at `nodes`."""
    symbols = SymbolTable(module)
    if (main := symbols.get(MAIN)) is None or graph_of(main) is not None:
        return []
    holders = [
        op
        for op in main.body.block.ops
        if any(inner in obstacles for root in symbols.reachable([op]) for inner in walk(root))
    ]
    cuts = _Cuts(main, holders, nodes, request)
    found = [
        (each[0], f"to {verb} {'them' if len(holders) > 1 else 'it'}, try\n  {each[1].command()}")
        for verb, each in (("start after", cuts.later_inputs()), ("stop before", cuts.earlier_outputs()))
        if holders and each is not None
    ]
    return [line for _, line in sorted(found, reverse=True)]
