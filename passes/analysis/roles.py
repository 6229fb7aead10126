"""Guesses what the nodes of a training graph are for: which are its inputs, its flags and its outputs.

Nothing here decides what a graph computes. It ranks the names that a user is offered.
"""

import re
from collections.abc import Container
from functools import cached_property

from xdsl.dialects.builtin import i1

from tfdialect.dialects import executor, op_table, tf, tf_type
from tfdialect.dialects.executor.graph_view import OUTSIDE, Edge, GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, nesting_depths
from tfdialect.ir import elements, types
from tfdialect.rewrite import values

_BOOKKEEPING = re.compile(
    r"(^|/)(gradients|gradient_tape|save|Initializer|AssignMovingAvg|report_uninitialized_\w+"
    r"|\w*[Ss]ummar(y|ies))(_\d+)?/"
)
_MEASURES = re.compile(r"loss|(^|[/_])cost|xent|entropy|accuracy|(^|/)metrics|regulariz", re.I)
_MEASURING_OPS = re.compile(r".*(CrossEntropy.*|Loss(V2)?|Summary(V2)?)|InTopK.*|Save.*|Restore.*|Assert")
_OUTPUT_WORDS = re.compile(
    r"^(y|y_\w+)$|out|pred|prob|logit|softmax|score|class|detection|box|embedding|result|final|decode", re.I
)
_LABEL_WORDS = re.compile(r"(^|[/_])labels?(_\d+)?$", re.I)
_TRAINING_WORDS = re.compile(r"train|phase", re.I)
_KEEPING_WORDS = re.compile(r"keep_?prob", re.I)
_LAYERS = re.compile(r"MatMul|Conv|Gather|Einsum|BiasAdd|BatchNorm|LSTM|GRU")
_SCALAR_STEPS = ("Add", "AddV2", "Sub", "Identity", "Switch", "Enter", "Merge", "Cast")
_TESTING_WORDS = re.compile(r"test|infer|eval", re.I)
_SIZE_OPS = ("Shape", "ShapeN", "Size", "Rank")
_SMALLEST_WEIGHT = 8


def reads_data(op: object) -> bool:
    """Whether `op` takes the next item from a queue, an iterator, a reader or a staging area."""
    if not isinstance(op, tf.TFOp) or (signature := op.signature) is None:
        return False
    has_state = signature.stateful or any(each.is_ref for each in signature.inputs)
    gives_items = [each.name for each in signature.outputs] == ["components"]
    return has_state and (gives_items or op.kind.startswith("ReaderRead") or op.kind.endswith("Unstage"))


class Roles:
    def __init__(self, view: GraphView):
        self.view = view
        self.placeholders = [node for node in range(len(view)) if view.kind(node) in PLACEHOLDERS]
        self.readers = [node for node, op in enumerate(view.ops) if reads_data(op)]

    @cached_property
    def _users(self) -> list[list[int]]:
        """Over data edges only."""
        users: list[list[int]] = [[] for _ in self.view.nodes]
        for node, inputs in enumerate(self.view.inputs):
            for edge in inputs:
                if edge.node != OUTSIDE:
                    users[edge.node].append(node)
        for source, sink in self.view.back_edges.items():
            users[sink].append(source)
        return users

    def _after(self, roots: list[int], avoided: frozenset[int] = frozenset()) -> frozenset[int]:
        found = set(roots)
        for node in (pending := list(roots)):
            pending += (
                new := [user for user in self._users[node] if user not in found and user not in avoided]
            )
            found.update(new)
        return frozenset(found)

    def inference_value(self, node: int) -> str | None:
        """For a scalar placeholder that seems to say whether the model is training: its value when not."""
        type_, name = self.view.nodes[node].outputs[0].type, self.view.name(node)
        if types.shape_of(type_) not in (None, ()):
            return None
        if types.element_type(type_) == i1 or "learning_phase" in name:
            if _TRAINING_WORDS.search(last := name.rpartition("/")[2]) or _TESTING_WORDS.search(last):
                return "false" if _TRAINING_WORDS.search(last) else "true"
            return "false" if self._chooses_training(node) else None
        if not values.is_float(type_):
            return None
        if not self._masks.isdisjoint(self._near(node, 6, _SCALAR_STEPS)) or _KEEPING_WORDS.search(name):
            return "0" if self._is_rate(node) else "1"
        return None

    @cached_property
    def _masks(self) -> set[int]:
        """The nodes at which dropout turns random numbers into a choice."""
        view = self.view
        near = (self._near(node, 4) for node in range(len(view)) if view.kind(node) == "RandomUniform")
        return {node for each in near for node in each if view.kind(node) in ("Floor", "GreaterEqual")}

    def _near(self, node: int, steps: int, kinds: Container[str] | None = None) -> set[int]:
        """What uses `node`, at most `steps` away, by way of ops of `kinds` only."""
        found = last = {node}
        for _ in range(steps):
            last = {user for each in last for user in self._users[each]} - found
            found = found | last
            last = {each for each in last if kinds is None or self.view.kind(each) in kinds}
        return found

    def _chooses_training(self, node: int) -> bool:
        names = (
            self.view.name(each) for each in self._near(node, 3) if self.view.kind(each) in ("Switch", "If")
        )
        scales_dropout = not self._masks.isdisjoint(self._near(node, 7, (*_SCALAR_STEPS, "Mul")))
        return scales_dropout or any(re.search(r"dropout|batch_?norm|(^|/)bn", name, re.I) for name in names)

    def _is_rate(self, node: int) -> bool:
        """`tf.nn.dropout` divides by what it keeps. Each `1 - x` on the way turns one into the other."""
        seen, pending = {node}, [(node, False)]
        for current, flipped in pending:
            for user in self._users[current]:
                kind = self.view.kind(user)
                if kind in ("RealDiv", "Div"):
                    return flipped
                if user not in seen and kind in _SCALAR_STEPS:
                    seen.add(user)
                    pending.append((user, flipped != (kind == "Sub")))
        return not _KEEPING_WORDS.search(self.view.name(node))

    @cached_property
    def _weights(self) -> list[int]:
        def is_weight(op: object) -> bool:
            if isinstance(op, tf.ConstOp):
                count = types.element_count(op.output.type) or 0
                return (
                    values.is_float(op.output.type)
                    and count >= _SMALLEST_WEIGHT
                    and elements.is_numbers(op.value)
                )
            return isinstance(op, tf.VariableOp | tf.VariableV2Op | tf.VarHandleOp)

        return [node for node, op in enumerate(self.view.ops) if is_weight(op)]

    @cached_property
    def _bookkeeping(self) -> frozenset[int]:
        """Gradients, optimizers, savers, summaries and initializers."""
        return self._after(
            [node for node in range(len(self.view)) if _BOOKKEEPING.search(self.view.name(node))]
        )

    @cached_property
    def is_for_training(self) -> bool:
        return any("gradient" in self.view.name(node) for node in self._bookkeeping)

    @cached_property
    def _data(self) -> list[Edge]:
        """The inputs that are not flags."""
        fed = [Edge(node, 0) for node in self.placeholders if node not in self._bookkeeping]
        readers = set(self.readers)
        read = sorted({edge for inputs in self.view.inputs for edge in inputs if edge.node in readers})
        return [edge for edge in fed if self.inference_value(edge.node) is None] + read

    def _dependents(self, edge: Edge) -> frozenset[int]:
        users = [user for user in self._users[edge.node] if edge in self.view.inputs[user]]
        return self._after(users, self._bookkeeping)

    @cached_property
    def _labelled(self) -> frozenset[int]:
        """What depends on an input that only judges the model: it meets no weight, or is called so."""
        view, pending = self.view, list(self._weights)
        layers: set[int] = set()
        for node in pending:
            for user in self._users[node]:
                is_read = len(view.inputs[user]) == 1 or isinstance(view.ops[user], executor.SwitchOp)
                if is_read and view.kind(user) != "L2Loss" and view.inputs[user][0].node == node:
                    pending.append(user)
                elif _LAYERS.search(view.kind(user)) and user not in self._bookkeeping:
                    layers.add(user)
        reached = [self._dependents(edge) for edge in self._data]
        labels = [
            each
            for edge, each in zip(self._data, reached, strict=True)
            if layers.isdisjoint(each) or _LABEL_WORDS.search(view.name(edge.node))
        ]
        return (
            frozenset[int]().union(*labels)
            if self.is_for_training and len(labels) < len(reached)
            else frozenset()
        )

    @cached_property
    def _forward(self) -> frozenset[int]:
        """What is computed from the inputs, and is not there to train or to measure."""
        view, nodes = self.view, range(len(self.view))
        fed = frozenset[int]().union(*map(self._dependents, self._data)) - self._bookkeeping
        writers = {node for node in fed if self._writes(node)}
        measuring = self._after([node for node in nodes if _MEASURING_OPS.fullmatch(view.kind(node))])
        plain = fed - writers - measuring
        named = self._after([node for node in plain if _MEASURES.search(view.name(node))])
        return plain - named - self._labelled or plain - named or plain

    def _writes(self, node: int) -> bool:
        signature = op_table.signature(self.view.kind(node))
        if signature is None or not signature.inputs:
            return False
        return signature.inputs[0].is_ref or (
            not signature.outputs and signature.inputs[0].type == tf_type.resource
        )

    @cached_property
    def _weights_before(self) -> list[int]:
        """For each node, a bit for each weight that it depends on."""
        view, bits = self.view, [0] * (len(self.view) + 1)
        for index, node in enumerate(self._weights):
            bits[node] = 1 << index
        for _ in range(3 if view.back_edges else 1):  # Enough for a guess, through loops in loops.
            for node in range(len(view)):
                if view.kind(node) not in _SIZE_OPS:
                    for edge in view.inputs[node]:
                        bits[node] |= bits[edge.node]
                    bits[node] |= bits[view.back_edges.get(node, OUTSIDE)]
        return bits

    @cached_property
    def _after_loops(self) -> frozenset[int]:
        """Keras leaves one step of a recurrent layer beside its loop."""
        return self._after([node for node in range(len(self.view)) if self.view.kind(node) == "Exit"])

    def _has_own_name(self, node: int) -> bool:
        last = re.sub(r"_\d+$", "", self.view.name(node).rpartition("/")[2])
        return last.replace("_", "").lower() not in (
            self.view.kind(node).lower().removesuffix("v2"),
            "truediv",
        )

    def _score(self, node: int, most_weights: int) -> float:
        view, users = self.view, self._users[node]
        scope, _, last = view.name(node).rpartition("/")
        is_float = values.is_float((value := view.nodes[node].outputs[0]).type)
        share = self._weights_before[node].bit_count() / most_weights if most_weights else 1.0
        return (
            6 * share
            + 2 * bool(_OUTPUT_WORDS.search(last))
            + 0.5 * bool(_OUTPUT_WORDS.search(scope))
            + 1 * self._has_own_name(node)
            + 1 * (not users)
            + 1 * (node in self._after_loops)
            + 0.25 * is_float
            - 1 * (is_float and self.is_for_training and values.rank(value) in (0, 1))  # As a loss is.
            - 0.7 * min(view.name(node).count("/"), 3)
        )

    @cached_property
    def outputs(self) -> list[int]:
        """The nodes that may be what the model is for, best first."""
        view, forward, depths = self.view, self._forward, nesting_depths(self.view)
        counts = {node: self._weights_before[node].bit_count() for node in forward}
        most = max(counts.values(), default=0)

        pending = [node for node in self._labelled if view.kind(node) == "Merge"]
        judged_in_branches = set[int]()
        for node in pending:
            sources = {edge.node for edge in view.inputs[node] if edge.node != OUTSIDE} - judged_in_branches
            judged_in_branches |= sources
            pending += (each for each in sources if depths[each] or view.kind(each) == "Switch")

        def goes_on(user: int) -> bool:
            return user in forward and view.kind(user) not in (*_SIZE_OPS, "ArgMax")

        def may_be_output(node: int) -> bool:
            if (
                depths[node]
                or not view.nodes[node].outputs
                or view.kind(node) in (*_SIZE_OPS, "NextIteration")
            ):
                return False
            users = self._users[node]
            if not users and (view.kind(node) == "Exit" or view.successors[node]):
                return False
            if not users and not self._bookkeeping:
                return True
            if 2 * counts[node] < most:
                return False
            is_judged = any(user not in forward and user not in self._bookkeeping for user in users)
            is_judged |= node in judged_in_branches
            is_last = not any(map(goes_on, users)) and (is_judged or any(user in forward for user in users))
            is_named = self._has_own_name(node) and _OUTPUT_WORDS.search(view.name(node).rpartition("/")[2])
            return not users or is_last or (self.is_for_training and bool(is_judged or is_named))

        return sorted(filter(may_be_output, forward), key=lambda node: (-self._score(node, most), node))

    def companions(self, output: int) -> list[int]:
        """`output`, and the other named results that nothing uses in its scope, as a detector has them."""
        view = self.view

        def scope(node: int) -> str | None:
            is_result = self._has_own_name(node) and not view.successors[node]
            return view.name(node).rpartition("/")[0] if is_result else None

        return [node for node in self.outputs if node == output or None is not scope(node) == scope(output)]

    def evident_outputs(self) -> list[int]:
        """Those that take no guess: all that nothing uses, in a graph that has no saver and no gradients, or
        else the one named result that nothing uses, if it is also the likeliest."""
        unused = [node for node in self.outputs if not self.view.successors[node]]
        if not self._bookkeeping and not any(map(self._writes, range(len(self.view)))):
            return sorted(unused)
        named = list(filter(self._has_own_name, unused)) or unused
        return named if named == self.outputs[:1] else []
