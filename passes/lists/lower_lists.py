"""`-tf-lower-lists`."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.dialects.forms import Form
from tfdialect.ir import types
from tfdialect.ir.diagnostics import OpError, try_each, warn
from tfdialect.ir.dims import Contradiction, require
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import Builder

from ..analysis.shapes.solver import infer
from ..base import PatternPass
from ..transforms.bodies import Bodies, calls_reaching, erasing_orphans
from ..transforms.dead_values import erase_dead_values
from ..transforms.refine import refine_shapes
from .array_ops import replace_keeping_name, shape_operand
from .expansion import Expansion, Parts
from .groups import Group, find_groups, is_copy
from .known_items import PATTERNS
from .layouts import MAKERS, Layout, Planner, element_shape_of, list_links
from .list_tensors import ListTensor
from .replicate_init import replicate_new_lists


class _ToTensors(Expansion[Layout]):
    def __init__(self, bodies: Bodies, layouts: Mapping[Operation, Layout]):
        super().__init__(bodies)
        self._layouts = layouts

    def convert(self, op: Operation) -> None:
        if (layout := self._layouts.get(op)) is None:
            return
        if is_copy(op):
            self.bypass(op)
            return
        source = None if isinstance(op, MAKERS) else op.operands[0]
        held = ListTensor(op, layout, source, () if source is None else self.parts[source].others)
        read = [held.Identity(each) if each in self.parts else each for each in held.apply()]
        results = [
            held.cast(new, old.type)
            for new, old in zip(read, op.results[len(op.results) - len(read) :], strict=True)
        ]
        if len(read) < len(op.results):
            # The same tensor may stand for lists of two lengths, so each gets a value of its own.
            tensor = held.tensor
            if (
                tensor.owner in held.made
                and tensor.first_use is None
                and types.cast_compatible(tensor.type, layout.type)
            ):
                edit.set_type(tensor, layout.type)
            else:
                tensor = held.Identity(tensor, result_type=layout.type)
            self.parts[tensor] = Parts(layout, held.count)
            results.insert(0, tensor)
        replace_keeping_name(op, results)


def _state_element_shape(group: Group, planner: Planner) -> None:
    """On a list that stays, for a converter that cannot follow it through a loop."""
    shape, declared = planner.element_shape(group), planner.declared_shape(group)
    if group.has(tf.TensorListElementShapeOp) or declared.ints is None or shape == declared.as_shape:
        return
    for op in group.only(*MAKERS):
        at = list(op.operands).index(element_shape_of(op) or op.operands[0])
        op.operands[at] = shape_operand(Builder(op), shape)


@dataclass(frozen=True)
class LowerLists(PatternPass):
    """Turn TensorLists into plain tensors, where the shape of an element and a bound on the length are known.

    The shape follows from the writes, through loops. A list that grows is bounded by the trips of the loops
    around it, and gets a length beside its tensor, so a loop that stops early gives the rows that it reached.
    Where every write is in sight, as after unrolling, the elements may have any shapes.

    `dynamic` also lowers a list whose length, or whose elements' sizes, are known only when it runs; the
    tensor then changes its shape in the loop. A list that stays gets what is known of its elements' shape,
    which is all that `tensors=false` does. With `strict`, one that stays is an error that says why.

    `uniform` adds to `dynamic` the lists of open sizes whose elements are read one by one, as in a Keras RNN.
    It takes the elements of each to have one shape, and warns of that.

    An index that is out of range may no longer be an error. Types are refined as by `-tf-shape-inference`.
    """

    name = "tf-lower-lists"
    requires = Form.FUNCTIONAL | Form.REGION
    patterns = PATTERNS

    tensors: bool = True
    dynamic: bool = False
    strict: bool = False
    uniform: bool = False

    def run(self, module: ModuleOp) -> None:
        if not any(isinstance(op, MAKERS) for op in walk(module)):
            return
        with erasing_orphans(module):
            if self.tensors:
                super().run(module)
            replicate_new_lists(module, keeps_last=True)
            # What one round lowers may tell the next the shapes of other lists, which are then not dynamic.
            reasons: dict[Operation, str] = {}
            for dynamic in (False, True) if self.dynamic else (False,):
                while self._lower_some(module, reasons, dynamic):
                    pass
            while self.dynamic and self.uniform and self._lower_some(module, reasons, True, uniform=True):
                pass
        refine_shapes(module)
        if self.strict:
            stay = [op for op in walk(module) if isinstance(op, MAKERS)]
            try_each(
                stay, lambda op: _refuse(op, reasons.get(op, "it is in a function that is not followed"))
            )

    def _lower_some(
        self, module: ModuleOp, reasons: dict[Operation, str], dynamic: bool, *, uniform: bool = False
    ) -> bool:
        bodies = Bodies(
            module,
            calls_reaching(module, lambda op: any(map(types.is_variant, op.result_types)), types.is_variant),
        )
        erase_dead_values(bodies)
        if not (groups := find_groups(bodies := bodies.after_edits(), list_links)):
            return False
        planner = Planner(bodies, infer(module, lists=True).facts, dynamic=dynamic, uniform=uniform)
        layouts: dict[Operation, Layout] = {}
        for group in groups:
            try:
                require(self.tensors, "'tensors' is false")
                layouts.update(dict.fromkeys(group.ops, planner.layout(group)))
                if uniform and layouts[maker := group.only(*MAKERS)[0]].is_open:
                    warn("its elements are taken to have one shape, which --input-shapes may prove", maker)
            except Contradiction as reason:
                reasons.update(dict.fromkeys(group.ops, str(reason)))
        if not layouts and dynamic == self.dynamic:
            for group in groups:
                with suppress(Contradiction):
                    _state_element_shape(group, planner)
        if layouts:
            _ToTensors(bodies, layouts).run_roots()
        return bool(layouts)


def _refuse(op: Operation, reason: str | None) -> None:
    raise OpError(op, f"makes a list that cannot become a tensor: {reason}")
