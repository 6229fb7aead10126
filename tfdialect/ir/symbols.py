"""A module's functions by name, and the references to them. xDSL's own lookup scans the module."""

from collections import Counter
from collections.abc import Callable, Container, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any

from xdsl.dialects.builtin import ArrayAttr, DictionaryAttr, ModuleOp, StringAttr, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ..dialects.tf_type import FuncAttr
from . import attrs
from .diagnostics import OpError
from .identity import by_identity
from .names import Names
from .traversal import post_order, reachable, walk

_MAY_REFER = frozenset[type]([SymbolRefAttr, FuncAttr, DictionaryAttr, ArrayAttr])


class SymbolTable:
    """Stays true as long as functions are added, renamed and erased through it."""

    def __init__(self, module: ModuleOp):
        self.module = module
        self._functions = {op.sym_name.data: op for op in module.ops if isinstance(op, FuncOp)}
        self._names = Names(self._functions, separator="_", first=0)

    def __contains__(self, name: str) -> bool:
        return name in self._functions

    def functions(self) -> list[FuncOp]:
        """In the module's order."""
        return [op for op in self.module.ops if isinstance(op, FuncOp)]

    def defined(self) -> list[FuncOp]:
        """Those of `functions` that have a body."""
        return [function for function in self.functions() if not function.is_declaration]

    def get(self, name: str | None) -> FuncOp | None:
        return None if name is None else self._functions.get(name)

    def callee(self, op: Operation, reference: str | Attribute) -> FuncOp:
        """The function that `op` refers to, by the name of one of its attributes or by a symbol."""
        name = attrs.as_symbol(attrs.get(op, reference) if isinstance(reference, str) else reference)
        if (function := self.get(name)) is None:
            raise OpError(op, f"refers to an undefined function: @{name}")
        return function

    def callees(self, op: Operation) -> list[FuncOp]:
        """The functions that the attributes of `op` refer to, once each."""
        if not (names := references(op)):
            return []
        return [self._functions[name] for name in dict.fromkeys(names) if name in self._functions]

    def callees_within(self, root: Operation) -> Iterator[FuncOp]:
        """The `callees` of `root` and of every op under it."""
        return (callee for op in walk(root) for callee in self.callees(op))

    def reachable(self, roots: Iterable[Operation]) -> list[Operation]:
        """`roots`, then each function that they or the ops in them refer to, at any depth."""
        return list(reachable(roots, self.callees_within))

    def unique_name(self, name: str) -> str:
        """`name` if it is free, and otherwise with the next free suffix: `name_0`, `name_1`."""
        return self._names.unused(name)

    def insert(self, function: FuncOp, *, after: Operation | None = None) -> SymbolRefAttr:
        """Add a function, at the end by default. It is renamed if its name is taken."""
        name = self.unique_name(function.sym_name.data)
        function.sym_name = StringAttr(name)
        self._functions[name] = function
        if after is None:
            self.module.body.block.add_op(function)
        else:
            self.module.body.block.insert_op_after(function, after)
        return SymbolRefAttr(name)

    def erase(self, function: FuncOp) -> None:
        del self._functions[function.sym_name.data]
        self.module.body.block.erase_op(function)

    def callees_first(self, root: FuncOp | None = None, done: Container[FuncOp] = ()) -> list[FuncOp]:
        """Every function, or `root` and what it reaches, each after those that it refers to.

        A recursive cycle is cut where it is entered, and `done` are left out.
        """
        roots = self.functions() if root is None else [root]
        return post_order(
            roots, lambda caller: (each for each in self.callees_within(caller) if each not in done)
        )

    def users(self) -> dict[str, list[Operation]]:
        """For each name that is referred to, the ops that do so, once for each reference."""
        found: dict[str, list[Operation]] = {}
        for op in walk(self.module):
            for name in references(op):
                found.setdefault(name, []).append(op)
        return found


def use_counts(root: Operation) -> Counter[str]:
    """How often `root` and the ops under it refer to each symbol."""
    return Counter(chain.from_iterable(map(references, walk(root))))


def is_private(function: FuncOp) -> bool:
    return function.sym_visibility is not None and function.sym_visibility.data == "private"


def references(op: Operation) -> list[str]:
    """The symbols that the attributes of `op` name, at any depth."""
    names: list[str] = []
    for attribute in (*op.properties.values(), *op.attributes.values()):
        if type(attribute) in _MAY_REFER:
            names += _names_in(attribute)
    return names


@by_identity
def _names_in(root: Attribute) -> list[str]:
    names: list[str] = []
    pending: list[Any] = [root]
    for attribute in pending:
        if (kind := attribute.__class__) not in _MAY_REFER:
            continue
        if kind is ArrayAttr:
            pending += attribute.data
        elif kind is DictionaryAttr:
            pending += attribute.data.values()
        else:
            if name := attrs.as_symbol(attribute):
                names.append(name)
            if kind is FuncAttr:
                pending += attribute.attributes.data.values()
    return names


def _renamed(attribute: Attribute, rename: Callable[[str], str]) -> Attribute:
    def each(entries: Mapping[str, Attribute]) -> dict[str, Attribute]:
        return {key: _renamed(value, rename) for key, value in entries.items()}

    if isinstance(attribute, SymbolRefAttr):
        return SymbolRefAttr(rename(attribute.root_reference.data), attribute.nested_references)
    if isinstance(attribute, FuncAttr):
        name = attribute.symbol.root_reference.data
        return FuncAttr(name and rename(name), each(attribute.attributes.data))
    if isinstance(attribute, DictionaryAttr):
        return DictionaryAttr(each(attribute.data))
    items = attrs.as_list(attribute)
    return attribute if items is None else attrs.array(_renamed(item, rename) for item in items)


def rename_references(op: Operation, rename: Callable[[str], str]) -> None:
    """Replace each symbol that the attributes of `op` name. `rename` is called once for each reference."""
    if references(op):
        for entries in op.properties, op.attributes:
            entries.update({key: _renamed(value, rename) for key, value in entries.items()})
