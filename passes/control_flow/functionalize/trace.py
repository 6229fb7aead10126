"""Reads a graph into items. Each edge becomes a `Stream`, and Switches, pivots and Merges dissolve into
those."""

from collections.abc import Iterable, Sequence

from xdsl.dialects.builtin import i32
from xdsl.ir import Attribute

from tfdialect.dialects import executor, tf
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.limits import MAX_NESTING
from tfdialect.rewrite.builder import inherited_attributes

from ...analysis.formulas import NEVER, Predicate
from ...analysis.predicates import is_switch
from ...transforms.islands import identity_kind
from . import refusals
from .facts import GraphFacts
from .guards import Guards, Merged, selectors_beyond
from .plan import Fork, Guard, Item, NewOp, OriginalOp, Phi, Stream, Value, make_op, scalar

_FORWARDERS = ("Identity", "RefIdentity", "LoopCond", "Enter", "Exit", "NextIteration")
_MOST_WAITS = 8  # A stream that waits for more gets a NoOp, so that a chain of streams stays linear in size.


class Tracer:
    """Visit each node after its inputs. `root` and `items` are those of the frame being read."""

    def __init__(self, facts: GraphFacts):
        self.facts, self.view = facts, facts.view
        self.formulas = facts.conditions.formulas
        self.guards = Guards(self.formulas)
        self.top = self.root = Guard()
        self.top_items: list[Item] = []
        self.items = self.top_items
        self.outside = Item(OUTSIDE, self.top, [value.type for value in self.view.outside])
        self.outputs: list[Sequence[Stream]] = [()] * len(self.view)
        self.controls: dict[int, Stream] = {}
        self.named: dict[int, Item] = {}
        """The item at the top level that keeps each node's name."""
        self._forks: dict[tuple[Value, int, object], Fork] = {}
        self._merged: dict[Edge, dict[int, Predicate]] = {}
        """For each Merge's index that is used, where it has each of its values."""
        self._tested = {edges[1] for node, edges in enumerate(self.view.inputs) if is_switch(self.view, node)}

    def stream(self, edge: Edge) -> Stream:
        if edge.node == OUTSIDE:
            return Stream(self.root, self.outside.outputs[edge.port])
        return self.outputs[edge.node][edge.port]

    def visit(self, node: int) -> None:
        op = self.view.nodes[node]
        if node in self.facts.left_alone:
            self._leave_alone(node)
        elif isinstance(op, executor.MergeOp):
            self._merge(node)
        elif isinstance(op, executor.ControlTriggerOp):
            self._trigger(node)
        elif is_switch(self.view, node):
            self._switch(node)
        else:
            self._plain(node)

    def give(self, node: int, outputs: Sequence[Stream], control: Stream | None = None) -> None:
        self.outputs[node] = outputs
        self.controls[node] = control or outputs[0]

    def give_dead(self, node: int, stream: Stream) -> None:
        self.give(node, [stream] * len(self.view.nodes[node].outputs), stream)

    def add(self, item: Item) -> Item:
        self.items.append(item)
        return item

    def bounded(self, node: int, guard: Guard, after: Iterable[Item]) -> tuple[Item, ...]:
        items = tuple(dict.fromkeys(after))
        if len(items) <= _MOST_WAITS:
            return items
        return (self.add(make_op("NoOp", node, guard, after=items)),)

    def waits_of(self, streams: Iterable[Stream], guard: Guard) -> list[Item]:
        """What something under `guard` waits for if it waits for `streams`, dead or alive."""
        return [item for each in streams for item in (*each.waits(), *selectors_beyond(each.guard, guard))]

    def join(self, node: int, data: Sequence[Stream]) -> Stream:
        """Where the node runs and what it waits for, given its data inputs. The result has no value."""
        controls = [self.controls[other] for other in self.view.control_inputs[node]]
        streams = [*data, *controls]
        guard, dead = self.root, next((each for each in streams if each.dead), None)
        for position, each in enumerate(streams if dead is None else ()):
            if (joined := self.guards.both(guard, each.guard)) is None:
                if position < len(data):
                    raise refusals.incompatible_inputs(self.view, node, each.guard, guard)
                dead = each
                break
            guard = joined
        if dead is not None:
            after = self.bounded(node, dead.guard, self.waits_of(streams, dead.guard))
            return Stream(dead.guard, None, after, dead=True)
        waits = self.waits_of(controls, guard)
        for each in data:
            waits += each.after
            if each.guard is not guard:
                waits += selectors_beyond(each.guard, guard)
        return Stream(guard, None, tuple(dict.fromkeys(waits)))

    def forwarded(self, node: int, data: Stream, joined: Stream) -> Stream:
        """The stream of a node that gives its first input back."""
        if joined.dead:
            return joined
        value, results = data.live_value, self.view.nodes[node].outputs
        reads = types.is_ref(value.type) and not (results and types.is_ref(results[0].type))
        # The control token of a Switch that stays does not tell which of its outputs is alive.
        if (reads and self._is_read(node)) or value.item.node in self.facts.left_alone:
            return Stream(joined.guard, self.identity(node, joined.guard, value, joined.after))
        return Stream(joined.guard, value, self.bounded(node, joined.guard, joined.after))

    def _is_read(self, node: int) -> bool:
        count = len(self.view.nodes[node].outputs)
        return not count or any((node, port) in self.facts.used_ports for port in range(count))

    def identity(
        self,
        node: int,
        guard: Guard,
        value: Value,
        after: Sequence[Item] = (),
        type_: Attribute | None = None,
    ) -> Value:
        type_ = type_ or types.without_ref(value.type)
        item = self.add(make_op(identity_kind(type_), node, guard, [type_], [value], after))
        item.stateful = types.is_ref(value.type)
        return item.outputs[0]

    def give_named(self, node: int, streams: Sequence[Stream]) -> None:
        """Give streams that share a guard and their waits. At the top level, an op with the node's name
        holds them."""
        guard, _, after, dead = streams[0]
        if guard is not self.top or dead:
            return self.give(node, streams)
        values = [stream.live_value for stream in streams]
        declared = self.view.nodes[node].result_types[0]
        type_ = declared if types.is_ref(values[0].type) else types.without_ref(declared)
        if not types.cast_compatible(type_, values[0].type):
            type_ = values[0].type
        if len(values) > 1:
            result_types = [types.without_ref(type_), values[1].type]
            item = make_op("IdentityN", node, guard, result_types, values, after)
        else:
            item = make_op(identity_kind(type_), node, guard, [type_], values, after)
        self.take_name(item)
        self.give(node, [Stream(guard, value) for value in item.outputs])

    def take_name(self, item: NewOp) -> None:
        """Put `item` at the top level, in place of its node."""
        item.location = self.facts.location(item.kind, item.node)
        kept = inherited_attributes(self.view.ops[item.node], whole=True)
        if (shapes := attrs.as_list(kept.pop("_output_shapes", None))) and item.outputs:
            kept["_output_shapes"] = attrs.array(shapes[: len(item.outputs)])
        item.attributes = kept
        self.top_items.append(item)
        self.named[item.node] = item

    def _plain(self, node: int) -> None:
        view, op = self.view, self.view.ops[node]
        data = [self.stream(edge) for edge in view.inputs[node]]
        if isinstance(op, tf.StackV2Op):
            data = [self.unordered(stream) for stream in data]
        joined = self.join(node, data)
        is_island = isinstance(view.nodes[node], executor.IslandOp)
        if joined.dead:
            self.give_dead(node, joined)
        elif not is_island:
            give = self.give if isinstance(op, executor.NextIterationSinkOp) else self.give_named
            give(node, [self.forwarded(node, data[0], joined)])
        elif joined.guard is self.top and not (isinstance(op, tf.StackV2Op) and self._may_unorder()):
            self.named[node] = self._keep(node, joined, data)
        elif view.kind(node) in _FORWARDERS and len(data) == 1:
            self.give(node, [self.forwarded(node, data[0], joined)])
        elif isinstance(op, tf.NoOp):
            self.give(node, (), joined._replace(after=self.bounded(node, joined.guard, joined.after)))
        elif isinstance(op, tf.ConstOp):
            after = self.bounded(node, joined.guard, joined.after)
            self.give(node, [Stream(joined.guard, self._constant_copy(node), after)])
        elif joined.guard is self.top or self._is_feedable(node, data):
            self._keep_at_top(node, joined, data)
        else:
            self._keep(node, joined, data)

    def _node(self, node: int, guard: Guard, values: Sequence[Value], after: Sequence[Item]) -> OriginalOp:
        item = OriginalOp(node, guard, [value.type for value in self.view.nodes[node].outputs], values, after)
        item.stateful, item.is_observable = self.facts.stateful[node], self.facts.is_observable[node]
        item.copied, item.refs = False, ()
        return item

    def _constant_copy(self, node: int) -> Value:
        item = self._node(node, self.root, (), ())
        item.is_constant = item.copied = True
        return item.outputs[0]

    def _keep(self, node: int, joined: Stream, data: Sequence[Stream]) -> Item:
        view, guard, op = self.view, joined.guard, self.view.ops[node]
        values = [stream.live_value for stream in data]
        if not isinstance(op, tf.TFOp) or op.regions:  # Such an op may depend on the exact types.
            values = [self.typed(node, guard, *pair) for pair in zip(values, view.inputs[node], strict=True)]
        item = self._node(node, guard, values, joined.after)
        for position in self.facts.ref_inputs(node):
            if types.is_ref(values[position].type):
                item.refs = [*item.refs, values[position]]
            elif guard is not self.top or types.is_ref(op.operands[position].type):
                raise refusals.ref_crosses(view, node, position, guard)
        self.add(item)
        self.give(node, [Stream(guard, value) for value in item.outputs], Stream(guard, None, (item,)))
        return item

    def typed(self, node: int, guard: Guard, value: Value, edge: Edge) -> Value:
        """`value`, with the very type that `edge` had."""
        expected = self.view.value(edge).type
        if value.type == expected:
            return value
        if types.is_ref(expected) and not types.is_ref(value.type):
            cause = "its result is used as a ref, but an If or While gives only the value of a ref"
            raise refusals.refusal(self.view, edge.node, cause, guard, of_ref=True)
        return self.identity(node, guard, value, type_=expected)

    def _is_feedable(self, node: int, data: Sequence[Stream]) -> bool:
        if not self.facts.by_name or not self.facts.is_placeholder(node):
            return False
        return all(
            each.live_value.item.is_constant or each.live_value.item.guard is self.top for each in data
        )

    def _keep_at_top(self, node: int, joined: Stream, data: Sequence[Stream]) -> None:
        """For a node that can run anywhere and at any time. Its users wait for what it waited for."""
        item = self._node(node, self.top, [stream.live_value for stream in data], ())
        self.top_items.append(item)
        self.named[node] = item
        self.give(node, [Stream(joined.guard, value, joined.after) for value in item.outputs])

    def _may_unorder(self) -> bool:
        return self.facts.by_name and not self.facts.left_alone

    def unordered(self, stream: Stream) -> Stream:
        """Tell a constant from the nodes that it was put after, so that a loop need not wait for those."""
        item = None if stream.value is None else stream.value.item
        if not isinstance(item, OriginalOp) or not item.after or not self._may_unorder():
            return stream
        if not self.view.is_a(item.node, tf.ConstOp) or item.node in self.facts.fed:
            return stream
        if not self.facts.reaching_effects[item.node]:
            return stream
        return Stream(stream.guard, self._constant_copy(item.node), (*stream.after, *item.after))

    def _leave_alone(self, node: int) -> None:
        view = self.view
        edges = view.inputs[node]
        streams = [*map(self.stream, edges), *(self.controls[other] for other in view.control_inputs[node])]
        if any(stream.guard is not self.top or stream.dead for stream in streams):
            raise refusals.split_by_filter(view, node, "is not selected, but is inside something that is")
        data = streams[: len(edges)]
        self.named[node] = self._keep(node, self.join(node, data), data)

    def _trigger(self, node: int) -> None:
        streams = [self.controls[other] for other in self.view.control_inputs[node]]
        after = tuple(dict.fromkeys(self.waits_of(streams, self.root)))
        if self.root is self.top:
            self.take_name(item := make_op("NoOp", node, self.top, after=after))
            after = (item,)
        self.give(node, (), Stream(self.root, None, after))

    def _predicate(self, switch: int) -> Stream:
        """`tf.cond` tests both a tensor and an Identity of it. One selector serves both."""
        edge = self.view.inputs[switch][1]
        stream = self.stream(edge)
        item = self.named.get(edge.node)
        is_identity = self.view.is_a(edge.node, tf.IdentityOp) and edge.node not in self.facts.fed
        if not isinstance(item, OriginalOp) or not is_identity:
            return stream
        if self.view.inputs[edge.node][0] not in self._tested or item.stateful or self.facts.left_alone:
            return stream
        return Stream(stream.guard, item.inputs[0], (item,))

    def _fork(self, switch: int, selector: Value) -> Fork:
        facts, view = self.facts, self.view
        # One If may serve only Switches that the control flow which stays treats alike.
        zone = None
        if facts.left_alone and self.root is self.top:
            zone = facts.frames.of_node[switch], self._liveness_outside(switch)
        key = selector, len(view.nodes[switch].outputs), zone
        if (fork := self._forks.get(key)) is None:
            conditions = self._index_conditions(switch) or facts.conditions.of_switch(switch)
            same = (min(conditions), len(conditions))
            fork = self._forks[key] = Fork(
                selector, conditions, same if zone is None else (same, zone), switch
            )
        fork.ends_loop |= view.is_a(view.inputs[switch][1].node, executor.LoopCondOp)
        return fork

    def _index_conditions(self, switch: int) -> tuple[Predicate, Predicate] | None:
        """The gradient of a bare Merge tests `Equal(value_index, k)`, which holds where input k is alive."""
        view = self.view
        test = view.inputs[switch][1].node
        if not view.is_a(test, tf.EqualOp) or test in self.facts.fed:
            return None
        for index, other in view.inputs[test], view.inputs[test][::-1]:
            while view.is_a(index.node, tf.IdentityOp, executor.SwitchOp):
                index = view.inputs[index.node][0]
            constant = None if other.node == OUTSIDE else view.ops[other.node]
            if (
                index in self._merged
                and isinstance(constant, tf.ConstOp)
                and not elements.shape(constant.value)
            ):
                for position in elements.to_ints(constant.value) or ():
                    alive = self._merged[index].get(position, NEVER)
                    return self.formulas.negation(alive), alive
        return None

    def _liveness_outside(self, switch: int) -> Predicate:
        """When the outermost selected cond around `switch` runs."""
        guards = [self.stream(edge).guard for edge in self.view.inputs[switch]]
        outermost = next((guard.forks[0].switch for guard in guards if guard.forks), switch)
        return self.facts.liveness.of_node(outermost)

    def _switch(self, node: int) -> None:
        data, predicate = self.stream(self.view.inputs[node][0]), self._predicate(node)
        joined = self.join(node, [data, predicate])
        if joined.dead:
            return self.give_dead(node, joined)
        if len(joined.guard.path) + self.facts.frames.of_node[node].depth >= MAX_NESTING:
            raise refusals.too_deep(self.view, node)
        guard, value, after, _ = passed = self.forwarded(node, data, joined)
        selector = predicate.live_value
        fork = self._fork(node, selector)
        tested = () if selector.item.is_constant else (selector.item,)
        control = Stream(guard, None, self.bounded(node, guard, (*passed.waits(), *tested)))
        outputs: list[Stream] = []
        for condition in fork.conditions:
            inner = self.guards.narrowed(guard, fork, condition)
            if inner is None:
                outputs.append(control._replace(dead=True))
            else:
                waits = self.bounded(node, guard, (*after, *tested)) if inner is guard else after
                outputs.append(Stream(inner, value, waits))
        self.give(node, outputs, control)

    def _merge(self, node: int) -> None:
        view, facts = self.view, self.facts
        streams = [self.stream(edge) for edge in view.inputs[node]]
        live = {position: stream for position, stream in enumerate(streams) if not stream.dead}
        # It waits for its control inputs, but runs even if they are dead.
        awaited = [stream for stream in streams if stream.dead]
        awaited += [self.controls[other] for other in view.control_inputs[node]]
        if not live:
            guard = streams[0].guard
            after = self.bounded(node, guard, self.waits_of(awaited, guard))
            return self.give_dead(node, Stream(guard, None, after, dead=True))
        self._require_exclusive(node, live)
        merged = Merged(self.guards, node, self.root, [stream.guard for stream in live.values()], self.add)
        waits = self.waits_of(awaited, merged.place)
        for stream in live.values():
            waits += [*stream.after, *selectors_beyond(stream.guard, merged.place)]
        values = [self._merged_value(node, merged, list(live.values()))]
        if (node, 1) in facts.used_ports:
            self._merged[Edge(node, 1)] = {position: each.guard.predicate for position, each in live.items()}
            indices = [scalar(node, position, i32) for position in live]
            values.append(merged.select(indices, indices[0].type))
        if isinstance(phi := values[0].item, Phi) and phi.node == node:
            phi.after, waits = list(dict.fromkeys(waits)), list[Item]()
            if facts.left_alone and phi.guard is self.top:
                self._require_whole(node, phi.fork)
            if len(values) > 1:
                waits.append(phi)
        guard = merged.guard()
        after = self.bounded(node, guard, waits)
        self.give_named(node, [Stream(guard, value, after) for value in values])

    def _merged_value(self, node: int, merged: Merged, live: Sequence[Stream]) -> Value:
        values = [stream.live_value for stream in live]
        type_ = self.view.nodes[node].result_types[0]
        if types.is_ref(type_):
            if all(value is values[0] for value in values) and values[0].item.guard.encloses(merged.place):
                return values[0]
            for user in self.view.successors[node]:
                if self.view.control_inputs[user] and Edge(node, 0) in self.view.inputs[user]:
                    cause = (
                        f"this Merge chooses between refs, and '{self.view.name(user)}' reads the result "
                        "after other nodes, which may write to it; an If gives only the value of a ref"
                    )
                    raise refusals.refusal(
                        self.view, node, cause, *(stream.guard for stream in live), of_ref=True
                    )
        if len(live) == 1 and types.is_ref(values[0].type):
            return self.identity(node, live[0].guard, values[0], live[0].after)
        return merged.select(values, types.without_ref(type_))

    def _require_exclusive(self, node: int, live: dict[int, Stream]) -> None:
        formulas, seen = self.formulas, NEVER
        for position, stream in live.items():
            if not formulas.excludes(seen, stream.guard.predicate):
                alive = stream.guard.predicate
                other = next(at for at in live if not formulas.excludes(live[at].guard.predicate, alive))
                pair = [(self.view.inputs[node][at], live[at].guard) for at in (other, position)]
                raise refusals.ambiguous_merge(self.view, node, pair)
            seen = formulas.either(seen, stream.guard.predicate)

    def _require_whole(self, node: int, fork: Fork) -> None:
        """An If is dead if any of its inputs is, so nothing that stays may make one of its branches dead."""
        liveness = self.facts.liveness
        alive = liveness.of_node(node)
        controls = (
            other for other in self.view.control_inputs[node] if self.controls[other].guard is self.top
        )
        if alive != liveness.of_node(fork.switch) or not all(
            liveness.formulas.implies(alive, liveness.of_node(other)) for other in controls
        ):
            raise refusals.split_by_filter(self.view, node, "also depends on a Switch that is not selected")
