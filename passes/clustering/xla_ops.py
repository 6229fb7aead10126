"""What XLA asks of an op, from data/xla_op_facts.tsv (see scripts/generate_xla_op_facts.py)."""

from functools import cache

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import Operation

from tfdialect.dialects import op_table, tf
from tfdialect.dialects.derived import derived_attributes, group_sizes
from tfdialect.ir import attrs, dtypes, types

from ..analysis import xla_kernels
from ..analysis.xla_kernels import DeviceType


@cache
def _rows() -> dict[str, frozenset[str]]:
    text = (op_table.DATA / "xla_op_facts.tsv").read_text(encoding="utf-8")
    return {kind: frozenset(facts) for kind, *facts in (line.split("\t") for line in text.splitlines())}


def facts(kind: str) -> frozenset[str]:
    """Any of `fusible`, `metadata`, `reads` and `writes`."""
    return _rows().get(kind, frozenset())


@cache
def _constant_names(kind: str) -> frozenset[str]:
    return frozenset(fact.removeprefix("constant=") for fact in facts(kind) if fact.startswith("constant="))


def constant_operands(op: Operation) -> list[int]:
    """The operands whose values XLA needs when it compiles. A function may make a shape of any integer."""
    if isinstance(op, tf.FunctionalOp):
        elements = map(types.plain_element, op.operand_types)
        return [index for index, element in enumerate(elements) if element in (i32, i64)]
    if not isinstance(op, tf.TFOp) or not _constant_names(op.kind) or op.signature is None:
        return []
    inputs = op.signature.inputs
    sizes = group_sizes(inputs, len(op.operands), attrs.all_of(op), "operand") or [1] * len(inputs)
    names = [arg.name for arg, size in zip(inputs, sizes, strict=True) for _ in range(size)]
    return [index for index, name in enumerate(names[: len(op.operands)]) if name in _constant_names(op.kind)]


def takes_types(op: tf.TFOp, device: DeviceType) -> bool:
    """Whether one of the op's kernels takes its types."""
    stated = attrs.all_of(op)
    known = stated | derived_attributes(op.kind, op.operand_types, op.result_types, stated)

    def allows(name: str, numbers: frozenset[int]) -> bool:
        if (value := known.get(name) or op.attribute_or_default(name)) is None:
            return True
        listed = attrs.as_list(value)
        found = map(dtypes.dtype_of, [value] if listed is None else listed)
        return all(dtype is not None and dtype.number in numbers for dtype in found)

    return any(
        all(allows(*pair) for pair in kernel.items()) for kernel in xla_kernels.kernels(op.kind, device)
    )
