"""Which of a graph's named fetches need each node.

A Session runs only what a fetch needs, so fetching `out` must not run `init`. A plain function runs all its
ops. When a graph becomes one, the ops with effects are marked with the fetches that needed them, and
the marks keep the fetches apart when it becomes a graph again.
"""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache, reduce

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation

from tfdialect.dialects.executor import GraphOp, is_control
from tfdialect.dialects.executor.graph_view import OUTSIDE, GraphView
from tfdialect.ir import attrs
from tfdialect.ir.locations import node_name
from tfdialect.ir.marks import FETCHED_BY
from tfdialect.ir.node_names import EntryNames, split_tensor_name

SEPARATE_FETCHES = "tf.separate_fetches"
"""On an entry function whose ops have those marks."""
FETCH_NAMES = "tf.fetch_names"
"""On it too, if a mark has `#2-40` for a run of fetches: the names that those numbers count in."""
MOST_NAMED = 16
"""The most fetches that a mark lists by name."""


def has_node_names(graph: GraphOp) -> bool:
    return any(node_name(node) is not None for node in graph.block.ops)


def fetch_bits(names: EntryNames) -> dict[str, int]:
    """A bit for each fetched node. A set of fetches is their sum."""
    nodes = [*(split_tensor_name(name)[0] for name in names.outputs), *names.control_outputs]
    return {node: 1 << index for index, node in enumerate(dict.fromkeys(nodes))}


def united(first: int, second: int) -> int:
    """The union of two sets of bits. Where it is one of them it is that very object, since they can be
    long."""
    union = first | second
    return first if union == first else second if union == second else union


def members(fetches: int) -> Iterator[int]:
    """The positions of the bits in a set of fetches."""
    while fetches:
        lowest = fetches & -fetches
        yield lowest.bit_length() - 1
        fetches ^= lowest


def put_marks(function: FuncOp, names: Sequence[str], marks: Mapping[Operation, int]) -> None:
    attrs.put(function, SEPARATE_FETCHES, attrs.UNIT)
    if any(fetches.bit_count() > MOST_NAMED for fetches in marks.values()):
        attrs.put(function, FETCH_NAMES, ",".join(names))
    for op, fetches in marks.items():
        if fetches.bit_count() > MOST_NAMED:
            ends = members(fetches ^ (fetches << 1))
            parts = [f"#{start}-{end - 1}" for start, end in zip(ends, ends, strict=True)]
        else:
            parts = [names[index] for index in members(fetches)]
        attrs.put(op, FETCHED_BY, ",".join(parts))


def mark_reader(function: FuncOp, bits: Mapping[str, int]) -> Callable[[str], int]:
    """Gives the set of fetches in a mark. Some of those that it names may have been dropped since."""
    counted = (attrs.get_str(function, FETCH_NAMES) or "").split(",")
    is_current = counted == list(bits)

    def read_part(part: str) -> int:
        if (run := re.fullmatch(r"#(\d{1,9})-(\d{1,9})", part)) is None:
            return bits.get(part, 0)
        places = range(len(counted))[int(run[1]) : int(run[2]) + 1]
        if is_current:
            return ((1 << len(places)) - 1) << places.start
        return reduce(united, (bits.get(counted[index], 0) for index in places), 0)

    @cache
    def read(mark: str) -> int:
        return reduce(united, map(read_part, mark.split(",")), 0)

    return read


def needing_fetches(function: FuncOp, view: GraphView) -> list[int]:
    """The set of fetches that need each node. What is fetched with no name is needed by all of them."""
    names = EntryNames.of(function) or EntryNames()
    bits = fetch_bits(names)
    everything = sum(bits.values()) or 1
    data = iter(split_tensor_name(name)[0] for name in names.outputs)
    controls = iter(names.control_outputs)
    needed = [0] * len(view)
    for value in view.graph.fetch.operands:
        name = next(controls if is_control(value) else data, None)
        if (node := view.edge(value).node) != OUTSIDE:
            needed[node] = united(needed[node], everything if name is None else bits[name])
    pending = list(range(len(view)))
    while pending:  # One sweep from the end, and then only what back edges add.
        node = pending.pop()
        for other in view.sources(node):
            if needed[node] & ~needed[other]:
                needed[other] = united(needed[other], needed[node])
                if other >= len(pending) or pending[other] != other:
                    pending.append(other)
    return needed
