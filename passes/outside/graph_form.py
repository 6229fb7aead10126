"""Gives a computation that is a graph of functions the region form that the splitter takes.

Each graph becomes a block in which the nodes of a host group are next to each other. An If, Case, While or
call with host nodes inside gets copies of its functions as regions, so no two uses of a function share keys.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from heapq import heappop, heappush

from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, OpResult, Region, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.base import terminator_of
from tfdialect.dialects.executor import IslandOp, graph_of, is_control
from tfdialect.ir import attrs, types
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.limits import MAX_NESTING
from tfdialect.ir.marks import LEGACY_REPLICATION
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import captured_values, enclosing, ops_of_type, reachable, users, walk
from tfdialect.rewrite import edit

from ..analysis.aliases import is_handle
from ..analysis.effects import Effects
from ..transforms.islands import require_only_islands
from .encapsulate import op_of
from .marks import HAS_TRANSFER, OUTSIDE, is_marked
from .shared_variables import sharing_variables
from .split import HostGroup, Split, SplitPolicy, Use

MAX_COPIED_NODES = 1_000_000
"""How many nodes the copies of functions may add to one computation."""

_IS_LIFTED, _LIFTED_FROM = "_xla_is_lifted_arg", "_xla_lifted_arg_oc"


@dataclass(frozen=True)
class _Extent:
    """Of a function with host nodes, once every such function that it calls is copied into it."""

    nodes: int
    depth: int


class Library:
    """Which functions run host nodes, themselves or through calls."""

    def __init__(self, symbols: SymbolTable):
        self.symbols, self.effects = symbols, Effects(symbols)
        callers = symbols.users()

        def calling(function: FuncOp) -> Iterable[FuncOp]:
            calls = (op for op in callers.get(function.sym_name.data, ()) if not _ends_search(op))
            return filter(None, (enclosing(op, FuncOp) for op in calls))

        direct = (function for function in symbols.functions() if any(map(_is_unsplit, walk(function))))
        self.with_host_nodes = reachable(direct, calling)

    def is_split(self, op: Operation) -> bool:
        """Whether `op` is on the device, and runs host nodes."""
        callees = () if is_marked(op) or _ends_search(op) else self.symbols.callees(op)
        return any(callee in self.with_host_nodes for callee in callees)

    def reached_from(self, root: FuncOp) -> list[FuncOp]:
        """`root` and the functions that splitting it copies. Refuses what would not end, or not fit."""
        extents: dict[FuncOp, _Extent | None] = {}

        def measure(function: FuncOp, depth: int) -> _Extent:
            extents[function] = None
            nodes, deepest = 0, 0
            for op in walk(function):
                nodes += isinstance(op, IslandOp)
                if not self.is_split(op):
                    continue
                if not isinstance(op, tf.FunctionalOp):
                    raise OpError(
                        op, "runs nodes for the host, but only If, Case, While and calls can be split"
                    )
                for callee in op.functions(self.symbols):
                    if callee in extents and extents[callee] is None:
                        raise OpError(
                            op, f"calls @{callee.sym_name.data} recursively, with host nodes inside"
                        )
                    found = extents.get(callee) or (
                        measure(callee, depth + 1) if depth < MAX_NESTING else None
                    )
                    if found is None or depth + found.depth >= MAX_NESTING:
                        raise OpError(op, f"has host nodes more than {MAX_NESTING} functions deep")
                    nodes, deepest = nodes + found.nodes, max(deepest, found.depth + 1)
            extents[function] = extent = _Extent(nodes, deepest)
            return extent

        total = measure(root, 0).nodes
        if total - sum(isinstance(op, IslandOp) for each in extents for op in walk(each)) > MAX_COPIED_NODES:
            message = f"a copy of each function with host nodes for each call adds over {MAX_COPIED_NODES}"
            raise CompileError(f"cannot split @{root.sym_name.data}: {message} nodes", root)
        return list(extents)


def _is_unsplit(op: Operation) -> bool:
    return is_marked(op) and HAS_TRANSFER not in op.attributes


def _ends_search(op: Operation) -> bool:
    """The functions that these name are computations of their own, or are never run."""
    return isinstance(op, tf.InternalTPUReplicateOp | tf.XlaHostComputeOp)


@dataclass
class FlattenedBody:
    """What a block has lost by no longer being a function's graph."""

    function: FuncOp
    must_run: list[Operation] = field(default_factory=list[Operation])


class GraphForm(SplitPolicy):
    """`block` is the computation. Host nodes of one function travel together if their marks are the same."""

    def __init__(self, root: FuncOp, library: Library):
        self._library = library
        self.functions = library.reached_from(root)
        self.bodies: dict[Block, FlattenedBody] = {}
        self.after: dict[Operation, list[Operation]] = {}
        """The control inputs of each op."""
        self.with_effects: set[Operation] = set()
        self._runs: dict[Operation, list[Operation]] = {}
        """Each group, by its first op."""
        self._origins: dict[SSAValue, SSAValue] = {}
        self._ranks: dict[Use, int] = {}
        self.barriers: set[Operation] = set()
        ops = [op for each in self.functions for op in ops_of_type(each, tf.TFOp)]
        self._sharing = sharing_variables([op for op in ops if not library.is_split(op)], library.effects)
        self.block = self._flatten(root, {})

    def groups(self, block: Block, split: Split) -> Iterator[HostGroup]:
        for op in list(block.ops):
            if op in split.host_copies:
                yield HostGroup([op])
            elif (run := self._runs.get(op)) is not None:
                yield HostGroup(run, is_barrier=not self.barriers.isdisjoint(run))

    def can_cross(self, type_: Attribute) -> bool:
        return not is_handle(type_) and not types.is_variant(type_)

    def relays(self, group: HostGroup, use: Use, split: Split) -> bool:
        """The host's copy of control flow always hears from the device which way it went."""
        return use.user is group.ops[0] and use.user in split.host_copies

    def rank(self, use: Use) -> int:
        return self._ranks.get(use, len(self._ranks))

    def origin(self, value: SSAValue) -> SSAValue:
        return self._origins.get(value, value)

    def _flatten(self, function: FuncOp, lifted: Mapping[str, SSAValue], block: Block | None = None) -> Block:
        graph = graph_of(function)
        if graph is None:
            raise CompileError(
                f"@{function.sym_name.data} runs host nodes, but is not a graph", function
            ).note("run -tf-dialect-to-executor-v2 first, or use -tf-extract-outside-compilation")
        require_only_islands(graph)
        block = block or Block(arg_types=function.body.block.arg_types)
        values: dict[SSAValue, SSAValue] = dict(zip(function.args, block.args, strict=True))
        copies: dict[Operation | Block, Operation] = {}
        holders: list[tuple[Operation, tf.FunctionalOp]] = []
        lifts = dict(lifted)
        for node in graph.body_ops():
            if not isinstance(op := op_of(node), tf.TFOp) or not isinstance(node, IslandOp) or op.regions:
                raise OpError(node, "must hold a single op").note("run -tf-executor-break-up-islands first")
            if isinstance(op, tf.PlaceholderOp) and (source := attrs.get_str(op, _LIFTED_FROM)) is not None:
                if source not in lifted:
                    raise OpError(op, f"stands for the lifted argument '{source}', which no caller has")
                if not all(is_marked(use.operation) for use in node.results[0].uses):
                    raise OpError(op, "stands for a lifted argument, which only nodes for the host can use")
                results: Sequence[SSAValue] = [lifted[source]]
            else:
                copies[node] = copy = self._copy(op, values)
                self.after[copy] = [copies[each.owner] for each in node.operands if each.owner in copies]
                if isinstance(op, tf.FunctionalOp) and self._library.is_split(op):
                    holders.append((copy, op))
                results = copy.results
            values.update(zip(node.outputs, results, strict=True))
            if attrs.get_bool(op, _IS_LIFTED) and results:
                lifts[attrs.get_str(op, OUTSIDE) or ""] = results[0]
        for copy, op in holders:
            self._add_regions(copy, op, lifts)
        fetched = tuple(graph.fetch.operands)
        values.update(zip(graph.results, [values.get(each, each) for each in fetched], strict=False))
        ending = tf.YieldOp([values[each] for each in terminator_of(function.body).operands], result_types=())
        ops = self._with_device_constants([*copies.values(), ending])
        for op in ops:
            for value in op.operands:
                self._ranks.setdefault(Use(op, value), len(self._ranks))
        block.add_ops([*self._grouped(ops[:-1], has_lifts=bool(lifts)), ending])
        self.bodies[block] = FlattenedBody(
            function, [copies[each.owner] for each in fetched if is_control(each) and each.owner in copies]
        )
        return block

    def _copy(self, op: tf.TFOp, values: dict[SSAValue, SSAValue]) -> Operation:
        attributes = {key: value for key, value in attrs.all_of(op).items() if key != LEGACY_REPLICATION}
        kind, effects = op.kind, self._library.effects
        if isinstance(op, tf.CallOp) and self._library.is_split(op):
            kind = "LegacyCall"  # XLA threads its tokens through a direct call.
            attributes = {
                key: value for key, value in attributes.items() if key == "f" or key not in op.properties
            }
        copy = tf.create(
            kind, [values[each] for each in op.operands], op.result_types, attributes, op.location
        )
        if is_marked(op) and effects.has_effects(op):
            self.with_effects.add(copy)
        if op in self._sharing:
            self.barriers.add(copy)
        for result, new in zip(op.results, copy.results, strict=True):
            if not self.can_cross(result.type) and (origin := effects.aliases.origin(result)) in values:
                self._origins[new] = self.origin(values[origin])
        values.update(zip(op.results, copy.results, strict=True))
        return copy

    def _add_regions(self, copy: Operation, op: tf.FunctionalOp, lifts: Mapping[str, SSAValue]) -> None:
        callees, passed = op.functions(self._library.symbols), copy.operands[op.first_argument :]
        forwarded = self._library.effects.aliases.forwarded_arguments(callees[-1])
        for callee in callees:
            block = Block(arg_types=callee.function_type.inputs.data)
            for index, (argument, value) in enumerate(zip(block.args, passed, strict=True)):
                if not isinstance(op, tf.WhileOp) or forwarded[index] == index:
                    self._origins[argument] = self.origin(value)
            copy.add_region(Region(self._flatten(callee, lifts, block)))

    def _with_device_constants(self, ops: Sequence[Operation]) -> list[Operation]:
        """A host constant that the device uses too is copied rather than sent."""
        copies: dict[SSAValue, SSAValue] = {}
        result: list[Operation] = []
        for op in ops:
            if isinstance(op, tf.ConstOp) and is_marked(op) and not all(map(is_marked, users(op.results[0]))):
                result.append(copy := tf.ConstOp(op.value, location=op.location))
                self.after[copy] = list(self.after[op])
                copies[op.results[0]] = copy.results[0]
            result.append(op)
        edit.remap_operands([op for op in ops if not is_marked(op)], copies)
        return result

    def _grouped(self, ops: Sequence[Operation], *, has_lifts: bool) -> list[Operation]:
        inside = set(ops)
        inputs: dict[Operation, list[Operation]] = {}
        for op in ops:
            used = captured_values(op) if has_lifts and op.regions else op.operands
            producers = [each for each in used if isinstance(each, OpResult) and each.op in inside]
            inputs[op] = [*(each.op for each in producers), *self.after[op]]
            # The host takes a handle from where it began, but must still wait for the op that forwarded it.
            if is_marked(op):
                self.after[op] += [each.op for each in producers if each in self._origins]
        order: list[Operation] = []
        for run in _schedule(ops, inputs):
            if is_marked(run[0]):
                self._runs[run[0]] = run
            order += run
        return order


def _schedule(
    ops: Sequence[Operation], inputs: Mapping[Operation, Sequence[Operation]]
) -> Iterator[list[Operation]]:
    """Each device op alone and each host group whole, after its inputs.

    A group that needs its own results back, through the device or another group, comes in several parts.
    """
    position = {op: index for index, op in enumerate(ops)}
    mark = {op: attrs.get_str(op, OUTSIDE) for op in ops}
    successors: dict[Operation, list[Operation]] = {op: [] for op in ops}
    for op in ops:
        for producer in inputs[op]:
            successors[producer].append(op)
    waiting, missing = {op: len(inputs[op]) for op in ops}, Counter(mark.values())
    ready = [position[op] for op in ops if not waiting[op]]
    gathered: dict[str, list[Operation]] = {}

    def release(op: Operation, *, in_group: bool) -> None:
        for successor in successors[op]:
            if (mark[op] is not None and mark[successor] == mark[op]) == in_group:
                waiting[successor] -= 1
                if not waiting[successor]:
                    heappush(ready, position[successor])

    while ready or gathered:
        if not ready:
            run = gathered.pop(next(iter(gathered)))
        elif (name := mark[op := ops[heappop(ready)]]) is None:
            run = [op]
        else:
            gathered.setdefault(name, []).append(op)
            release(op, in_group=True)
            missing[name] -= 1
            if missing[name]:
                continue
            run = gathered.pop(name)
        yield run
        for op in run:
            release(op, in_group=False)
