"""Puts ops that name one device into a `tf_device.launch`."""

from collections.abc import Iterable, Sequence

from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects.device import LaunchOp, ReturnOp
from tfdialect.ir import attrs
from tfdialect.rewrite import edit


def form_launches(groups: Iterable[tuple[Sequence[Operation], Sequence[SSAValue]]]) -> list[LaunchOp]:
    """A launch in place of the last op of each group, which returns the values given with the group."""
    launches: list[LaunchOp] = []
    outer: dict[SSAValue, SSAValue] = {}
    users: dict[Operation, set[SSAValue]] = {}
    for ops, results in groups:
        last, block = ops[-1], Block()
        anchor, device = last.next_op, attrs.get_str(last, "device") or ""
        assert anchor is not None
        for op in ops:
            attrs.remove(op, "device")
        edit.move_to_end(block, ops)
        for value in results:
            for use in value.uses:
                if not block.is_ancestor(use.operation):
                    users.setdefault(use.operation, set()).add(value)
        block.add_op(ReturnOp(results, last.location))
        launches.append(edit.insert_before(anchor, LaunchOp(block, {"device": device}, last.location)))
        outer.update(zip(results, launches[-1].results, strict=True))
    for user, values in users.items():
        edit.remap_operands([user], {value: outer[value] for value in values})
    return launches
