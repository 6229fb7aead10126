"""Carries a value that has become several through calls, branches and loops.

The first of them takes the place of the old value, and the others go at the end of each signature.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from xdsl.ir import Block, Operation, SSAValue

from tfdialect.ir import functions
from tfdialect.ir.diagnostics import OpError
from tfdialect.rewrite import edit

from ..transforms.bodies import Bodies
from ..transforms.signatures import Editor

_Info = TypeVar("_Info")


class Parts(NamedTuple, Generic[_Info]):
    info: _Info
    """What is known of the value before it runs."""
    others: Sequence[SSAValue]


class Expansion(ABC, Generic[_Info]):
    def __init__(self, bodies: Bodies):
        self.bodies = bodies
        self.parts: dict[SSAValue, Parts[_Info]] = {}
        """For the first of each group of values."""

    @abstractmethod
    def convert(self, op: Operation) -> None:
        """Rewrite an op that has no bodies, if it works on such values."""

    def lets_out(self, op: Operation) -> bool:
        """Whether `op` takes such a value, other than to hand it from a body to its owner."""
        is_owned_exit = op.next_op is None and op.parent_op() not in self.bodies.roots
        return not is_owned_exit and any(value in self.parts for value in op.operands)

    def bypass(self, op: Operation) -> None:
        """Let the users of an Identity of a decomposed value take that value."""
        pairs = [
            (result, given)
            for given, result in zip(op.operands, op.results, strict=False)
            if given in self.parts
        ]
        edit.replace_values(dict(pairs))
        for result, given in pairs:
            edit.set_type(result, given.type)
        if pairs and all(result.first_use is None for result in op.results):
            edit.erase([op])

    def run_roots(self) -> None:
        for function in self.bodies.roots:
            self.run(function.body.block)
            functions.refresh_type(function)

    def run(self, block: Block) -> None:
        for op in list(block.ops):
            if op in self.bodies.owners:
                self.cross(self.bodies.editor(op))
            else:
                self.convert(op)

    def cross(self, editor: Editor) -> None:
        places = self.enter(editor)
        if editor.is_loop:
            self._leave_loop(editor, places)
        else:
            self._leave_branches(editor)
        for function in editor.functions:
            functions.refresh_type(function)

    def enter(self, editor: Editor) -> dict[int, range]:
        """Pass the values in and rewrite the bodies. Gives the places of the others, by that of the first."""
        places: dict[int, range] = {}
        arguments, added = editor.arguments, list[SSAValue]()
        for index, value in enumerate(arguments):
            if value in self.parts:
                start = len(arguments) + len(added)
                added += self.parts[value].others
                places[index] = range(start, len(arguments) + len(added))
        if added:
            editor.add_arguments(added)
        for body in editor.bodies:
            for index, others in places.items():
                edit.set_type(body.args[index], arguments[index].type)
                self.parts[body.args[index]] = Parts(
                    self.parts[arguments[index]].info, [body.args[at] for at in others]
                )
            self.run(body)
        return places

    def _returned_parts(self, editor: Editor, returned: Sequence[SSAValue]) -> list[Parts[_Info]]:
        found = [self.parts[value] for value in returned if value in self.parts]
        if len(found) < len(returned) or len({value.type for value in returned}) > 1:
            raise OpError(editor.op, "may give lists of different sizes or shapes, or one that is not known")
        return found

    def _leave_loop(self, editor: Editor, places: dict[int, range]) -> None:
        arguments, results = editor.arguments, editor.op.results
        for body, start in (0, 1), (1, 0):  # After its predicate, a condition may pass values on.
            returned, changed = editor.returned(body)[start:], dict[int, SSAValue]()
            for index, others in places.items() if returned else ():
                parts, _ = self._returned_parts(editor, [returned[index], arguments[index]])
                changed.update({start + at: value for at, value in zip(others, parts.others, strict=True)})
            editor.set_returned(body, changed)
        for index, value in enumerate(editor.returned(1)):
            if value in self.parts and index not in places:
                self._returned_parts(editor, [value, arguments[index]])
        for index, others in places.items():
            edit.set_type(results[index], arguments[index].type)
            self.parts[results[index]] = Parts(
                self.parts[arguments[index]].info, [results[at] for at in others]
            )

    def _leave_branches(self, editor: Editor) -> None:
        returned = [editor.returned(body) for body in range(len(editor.bodies))]
        given = {
            index: self._returned_parts(editor, choices)
            for index, choices in enumerate(zip(*returned, strict=True))
            if any(value in self.parts for value in choices)
        }
        added = [
            [value for parts in given.values() for value in parts[body].others]
            for body in range(len(returned))
        ]
        others = iter(editor.add_results(added) if added[0] else ())
        for index, (first, *_) in given.items():
            edit.set_type(result := editor.op.results[index], returned[0][index].type)
            self.parts[result] = Parts(first.info, [next(others) for _ in first.others])
