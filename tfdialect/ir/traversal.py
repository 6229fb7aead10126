"""Walking and ordering with no recursion. xDSL's own `walk` pays for the nesting depth at every op."""

from collections.abc import Callable, Iterable, Iterator, KeysView, Mapping, Sequence
from heapq import heappop, heappush
from itertools import chain
from typing import TypeVar, cast

from xdsl.ir import Block, Operation, Region, SSAValue

from .xdsl_internals import walk_blocks

_OpT = TypeVar("_OpT", bound=Operation)
_Item = TypeVar("_Item")


def blocks_of(root: Operation | Region | Block) -> list[Block]:
    """The blocks directly under `root`."""
    if type(root) is Block:
        return [root]
    regions = (root,) if type(root) is Region else cast(Operation, root).regions
    return [block for region in regions for block in region.blocks]


def inner_ops(root: Operation | Region | Block) -> list[Operation]:
    """The ops directly under `root`."""
    return [op for block in blocks_of(root) for op in block.ops]


def walk(root: Operation | Region | Block) -> Iterator[Operation]:
    """`root` if it is an op, then every op under it, each before those nested in it.

    The op just yielded may be erased or moved. For larger changes, make a list first.
    """
    return chain([root] if isinstance(root, Operation) else [], walk_blocks(blocks_of(root)))


def walk_inner_first(root: Operation | Region | Block) -> list[Operation]:
    """The ops of `walk`, each after those nested in it."""
    ops: list[Operation] = []
    pending = [root] if isinstance(root, Operation) else inner_ops(root)
    while pending:
        ops.append(op := pending.pop())
        if op.regions:
            pending += inner_ops(op)
    return ops[::-1]


def ops_of_type(root: Operation | Region | Block, *kinds: type[_OpT]) -> list[_OpT]:
    return [op for op in walk(root) if isinstance(op, kinds)]


def enclosing(op: Operation, kind: type[_OpT]) -> _OpT | None:
    """The nearest op of `kind` around `op`."""
    parent = op.parent_op()
    while parent is not None and not isinstance(parent, kind):
        parent = parent.parent_op()
    return parent


def defining_op(value: SSAValue) -> Operation | None:
    owner = value.owner
    return None if type(owner) is Block else cast(Operation, owner)


def defining_block(value: SSAValue) -> Block | None:
    owner = value.owner
    return owner.parent if isinstance(owner, Operation) else owner


def users(value: SSAValue) -> list[Operation]:
    """The ops that use `value`, once each, in no particular order."""
    return list(dict.fromkeys(use.operation for use in value.uses))


def is_unused(op: Operation) -> bool:
    return all(result.first_use is None for result in op.results)


def captured_values(*roots: Operation | Region | Block) -> list[SSAValue]:
    """The values that ops inside `roots` use and that are defined outside them, in order of first use.

    For an op, its own operands count, and its results do not.
    """
    if len(roots) == 1 and isinstance(op := roots[0], Operation) and not op.regions:
        return list(dict.fromkeys(op.operands))
    defined: set[SSAValue] = set()
    used: dict[SSAValue, None] = {}
    for root in roots:
        if not isinstance(root, Operation):
            defined.update(argument for block in blocks_of(root) for argument in block.args)
        for op in walk(root):
            used.update(dict.fromkeys(op.operands))
            defined.update(op.results)
            if op.regions:
                defined.update(argument for block in blocks_of(op) for argument in block.args)
    return [value for value in used if value not in defined]


def reachable(roots: Iterable[_Item], successors: Callable[[_Item], Iterable[_Item]]) -> KeysView[_Item]:
    """`roots` and all that they lead to, breadth first."""
    found = dict.fromkeys(roots)
    for item in (order := list(found)):
        for other in successors(item):
            if other not in found:
                found[other] = None
                order.append(other)
    return found.keys()


def find_root(parents: list[int], item: int) -> int:
    """The `find` of union-find. It halves the path on the way."""
    while parents[item] != item:
        parents[item] = parents[parents[item]]
        item = parents[item]
    return item


def post_order(roots: Iterable[_Item], successors: Callable[[_Item], Iterable[_Item]]) -> list[_Item]:
    """All that `roots` lead to, each after its successors. A cycle is cut where it is entered."""
    order: list[_Item] = []
    seen: set[_Item] = set()
    path: list[_Item] = []
    pending = [iter(roots)]
    while pending:
        if (item := next((each for each in pending[-1] if each not in seen), None)) is not None:
            seen.add(item)
            path.append(item)
            pending.append(iter(successors(item)))
        else:
            pending.pop()
            if path:
                order.append(path.pop())
    return order


def dependency_order(
    items: Sequence[_Item],
    before: Callable[[_Item], Iterable[_Item]],
    soft_edges: Mapping[_Item, Sequence[_Item]] = {},
) -> list[_Item]:
    """`items`, each after those that `before` gives and otherwise as they were. Any on a cycle are left out.

    An item also comes after its `soft_edges`, except where that would make a cycle.
    """
    position = {item: index for index, item in enumerate(items)}
    users: list[list[tuple[int, bool]]] = [[] for _ in items]
    needed, preferred = [0] * len(items), [0] * len(items)
    for index, item in enumerate(items):
        for counts, others in (needed, before(item)), (preferred, soft_edges.get(item, ())):
            for other in others:
                if other in position:
                    users[position[other]].append((index, counts is needed))
                    counts[index] += 1
    # Those with a soft edge still unmet sort last.
    ready = sorted((preferred[index] > 0, index) for index, count in enumerate(needed) if not count)
    order: dict[_Item, None] = {}
    while ready:
        _, index = heappop(ready)
        if items[index] in order:
            continue
        order[items[index]] = None
        for user, is_needed in users[index]:
            (needed if is_needed else preferred)[user] -= 1
            if not needed[user] and (is_needed or not preferred[user]):
                heappush(ready, (preferred[user] > 0, user))
    return list(order)
