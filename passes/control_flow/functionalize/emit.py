"""Writes a plan into the IR. This step cannot fail."""

import re
from collections.abc import Sequence

from xdsl.dialects.builtin import LocationAttr, SymbolRefAttr, i1
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp, NodeOp
from tfdialect.dialects.executor.graph_view import OUTSIDE
from tfdialect.ir import attrs, types
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.marks import COMPILATION_MARKS
from tfdialect.ir.names import Names
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

from ...analysis.predicates import is_switch
from ...transforms.colocation import drop_stale_colocations
from ...transforms.islands import graph_function, set_controls
from .plan import Body, Choice, Item, Loop, NewOp, OriginalOp, Value, filler
from .top_level import Plan

_INHERITED = ("device", *COMPILATION_MARKS, "_XlaFrontendAttributes")


def emit(plan: Plan, symbols: SymbolTable) -> list[NodeOp]:
    """Returns the new If, Case and While nodes of the graph itself."""
    view = plan.facts.view
    values = dict(zip(plan.outside.outputs, view.outside, strict=True))
    writer = _BodyWriter(_GraphWriter(plan, symbols), plan.body, values, at_top=True)
    results = writer.write(plan.results)
    view.graph.fetch.operands = [*results, *writer.tokens_of(plan.awaited)]
    edit.erase(view.graph.body_ops())
    edit.move_before(view.graph.fetch, writer.nodes)
    return writer.constructs


class _GraphWriter:
    """What the bodies that come from one graph share."""

    def __init__(self, plan: Plan, symbols: SymbolTable):
        self.facts, self.view, self.symbols = plan.facts, plan.facts.view, symbols
        self._names = Names(self.facts.numbers, separator="_")

    def new_location(self, kind: str, name: str) -> LocationAttr:
        return node_location(kind, self._names.invent(name))

    def label(self, node: int, default: str) -> str:
        """The scope of the `tf.cond` or `tf.while_loop` that made `node`."""
        return default if node == OUTSIDE else self.facts.scope(node) or self.facts.names[node] or default

    def inherited(self, nodes: Sequence[int]) -> dict[str, attrs.Value]:
        """The device and the compilation marks of a new op: each from the first of `nodes` that has it."""
        found: dict[str, attrs.Value] = {}
        for node in reversed(nodes):
            for name in _INHERITED if node != OUTSIDE else ():
                if (value := attrs.get(self.view.ops[node], name)) is not None and attrs.as_str(value) != "":
                    found[name] = value
        return found

    def function(
        self,
        name: str,
        body: Body,
        parameters: Sequence[Sequence[Value]],
        results: Sequence[Value],
        location: LocationAttr,
    ) -> SymbolRefAttr:
        """A new function. Each of its arguments stands for all the values at its place in `parameters`."""
        block = Block(arg_types=[types.without_ref(names[0].type) for names in parameters])
        values: dict[Value, SSAValue] = {
            value: argument for names, argument in zip(parameters, block.args, strict=True) for value in names
        }
        writer = _BodyWriter(self, body, values, at_top=False)
        returned = [writer.by_value(value) for value in writer.write(results)]
        fetch = FetchOp([*returned, *writer.tokens_to_return(results)], location)
        graph = GraphOp(Block([*writer.nodes, fetch]), location)
        name = re.sub(r"^(?![A-Za-z])", "f", re.sub(r"[^A-Za-z0-9]", "_", name))
        function = graph_function(name, block, graph, is_stateful=any(unit.stateful for unit in body.units))
        function.location = location
        return self.symbols.insert(function)


class _BodyWriter:
    def __init__(self, graph: _GraphWriter, body: Body, values: dict[Value, SSAValue], *, at_top: bool):
        self.graph, self.view, self.body, self.values, self.at_top = graph, graph.view, body, values, at_top
        self.nodes: list[NodeOp] = []
        self.constructs: list[NodeOp] = []
        self._tokens: dict[Item, SSAValue] = {}
        self._exports: dict[Item, dict[Value, None]] = {}

    def write(self, results: Sequence[Value]) -> list[SSAValue]:
        body = self.body
        for value in *(value for unit in body.units for value in unit.inputs), *results:
            if (unit := body.unit_of.get(value.item, value.item)) is not value.item:
                self._exports.setdefault(unit, {})[value] = None
        for unit in body.units:
            node = self._write(
                unit, [self._value(value, unit) for value in unit.inputs], self._controls(unit)
            )
            if isinstance(unit, Choice | Loop):
                self.constructs.append(node)
            if node.results:
                self._tokens[unit] = node.control
        returned = [self._value(value, None) for value in results]
        drop_stale_colocations(self.nodes)
        return returned

    def tokens_of(self, items: Sequence[Item]) -> list[SSAValue]:
        unit_of = self.body.unit_of
        return [
            self._tokens[unit] for unit in dict.fromkeys(unit_of[item] for item in items if item in unit_of)
        ]

    def tokens_to_return(self, results: Sequence[Value]) -> list[SSAValue]:
        """Those of the units that have effects, and of those that nothing else here would make run."""
        unit_of = self.body.unit_of
        items = [value.item for value in results]
        items += [each for unit in self.body.units for each in unit.dependencies()]
        used = {unit_of.get(item) for item in items}
        return [self._tokens[unit] for unit in self.body.units if unit.stateful or unit not in used]

    def by_value(self, value: SSAValue) -> SSAValue:
        """A function cannot return a ref."""
        if not types.is_ref(value.type):
            return value
        location = self.graph.new_location("Identity", "read")
        read = tf.IdentityOp(value, result_types=[types.without_ref(value.type)], location=location)
        return self._add(IslandOp.wrap(read)).outputs[0]

    def _controls(self, unit: Item) -> list[SSAValue]:
        unit_of = self.body.unit_of
        implied = {unit_of.get(value.item) for value in unit.inputs} if unit.after else ()
        units = dict.fromkeys(unit_of[item] for item in unit.after if item in unit_of)
        return [self._tokens[other] for other in units if other not in implied]

    def _value(self, value: Value, user: Item | None) -> SSAValue:
        if (found := self.values.get(value)) is not None:
            return found
        assert value.item.is_constant
        if self.at_top and self.graph.facts.left_alone and user is not None:
            # The user may be in a loop that stays, and only a control edge puts a constant there too.
            self._write(value.item, [], self.tokens_of(user.dependencies()))
            return self.values.pop(value)
        return self._write(value.item, [], []).outputs[0]

    def _add(self, node: NodeOp) -> NodeOp:
        self.nodes.append(node)
        return node

    def _write(self, unit: Item, inputs: list[SSAValue], controls: list[SSAValue]) -> NodeOp:
        outputs = unit.outputs
        if isinstance(unit, OriginalOp):
            node = self._rewired(unit, inputs, controls)
        elif isinstance(unit, Choice):
            outputs = list(
                dict.fromkeys([*(phi.outputs[0] for phi in unit.phis), *self._exports.get(unit, ())])
            )
            node = IslandOp.wrap(self._choice(unit, inputs, outputs), controls)
        elif isinstance(unit, Loop):
            node = IslandOp.wrap(self._loop(unit, inputs), controls)
        else:
            assert isinstance(unit, NewOp)
            name = f"{self.graph.label(unit.node, 'cond')}/{unit.kind}"
            location = unit.location or self.graph.new_location(unit.kind, name)
            attributes = (
                unit.attributes if unit.location else {**self.graph.inherited([unit.node]), **unit.attributes}
            )
            op = tf.create(unit.kind, inputs, [value.type for value in outputs], attributes, location)
            node = IslandOp.wrap(op, controls)
        self.values.update(zip(outputs, node.outputs, strict=True))
        return self._add(node)

    def _rewired(self, unit: OriginalOp, inputs: list[SSAValue], controls: list[SSAValue]) -> NodeOp:
        node, op = self.view.nodes[unit.node], self.view.ops[unit.node]
        is_plain = op is not node and not op.regions
        if unit.copied and is_plain:
            name = node_name(op) if self.at_top else None
            copy = op.clone_without_regions(dict(zip(op.operands, inputs, strict=True)))
            copy.location = self.graph.new_location("Const", name) if name else op.location
            return IslandOp.wrap(copy, controls)
        if unit.copied:
            node = node.clone()
        else:
            node.detach()
        if not is_plain:
            old = map(self.view.value, self.view.inputs[unit.node])
            edit.remap_operands(walk(node), dict(zip(old, inputs, strict=True)))
        elif inputs != list(op.operands):
            op.operands = inputs
        if controls or node.operands:
            set_controls(node, controls)
        return node

    def _choice(self, choice: Choice, inputs: list[SSAValue], outputs: list[Value]) -> Operation:
        graph, fork = self.graph, choice.fork
        is_if = types.plain_element(fork.selector.type) == i1
        kind, label = "If" if is_if else "Case", graph.label(choice.node, "cond")
        location = graph.new_location(kind, f"{label}/{kind}")
        chosen = [dict(zip(phi.fork.conditions, phi.inputs[1:], strict=True)) for phi in choice.phis]
        parameters = [[value] for value in choice.inputs[1:]]
        branches: list[Attribute] = []
        for index, (condition, body) in enumerate(zip(fork.conditions, choice.branches, strict=True)):
            results = [values[condition] for values in chosen] + [
                value if value.item in body.unit_of else filler(choice.node, value.type)
                for value in outputs[len(chosen) :]
            ]
            name = ("else", "then")[index] if is_if else f"branch{index}"
            branches.append(graph.function(f"{label}_{name}", body, parameters, results, location))
        marked = [phi.node for phi in choice.phis[:1]] + [fork.selector.item.node]
        if is_switch(self.view, fork.switch):
            marked.append(self.view.inputs[fork.switch][1].node)
        attributes = graph.inherited(marked) | {"is_stateless": not choice.stateful}
        attributes |= (
            {"else_branch": branches[0], "then_branch": branches[1]} if is_if else {"branches": branches}
        )
        return tf.create(
            kind, inputs, [types.without_ref(value.type) for value in outputs], attributes, location
        )

    def _loop(self, loop: Loop, inputs: list[SSAValue]) -> Operation:
        graph = self.graph
        label = graph.label(loop.node, "while")
        location = graph.new_location("While", f"{label}/While")
        parameters = [variable.names for variable in loop.variables]
        following = [variable.following for variable in loop.variables]
        attributes = graph.inherited([loop.node]) | {
            "cond": graph.function(f"{label}_cond", loop.condition, parameters, [loop.predicate], location),
            "body": graph.function(f"{label}_body", loop.body, parameters, following, location),
            "is_stateless": not loop.stateful,
            "parallel_iterations": loop.parallel_iterations,
        }
        return tf.create("While", inputs, [value.type for value in loop.outputs], attributes, location)
