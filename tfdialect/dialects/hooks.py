"""The calling convention of a definition's hooks."""

import inspect
import sys
from collections.abc import Callable
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from xdsl.ir import Attribute, Operation

from ..ir import arrays, attrs, types
from ..ir.dims import Contradiction
from .definitions import Hook

if TYPE_CHECKING:
    from .tf import TFOp

PROVIDED: dict[str, Callable[[Operation], object]] = {
    "op": lambda op: op,
    "result_count": lambda op: len(op.results),
    "result_shapes": lambda op: [types.shape_of(type_) for type_ in op.result_types],
    "result_dtype": lambda op: arrays.known_numpy_type(op.results[0].type) if op.results else None,
}
"""The keywords that are not attributes."""

_PYTHON_TYPES: dict[str, tuple[type, ...]] = {
    "bool": (int,),
    "int": (int,),
    "float": (float, int),
    "string": (str,),
    "shape": (tuple, type(None)),
}


class Malformed(Contradiction):
    """The op does not fit its signature, so a hook cannot be called on it."""


class Parameters(NamedTuple):
    positional: range
    """How many it may be given."""
    keywords: dict[str, bool]
    """Whether each is required."""


@cache
def parameters(hook: Hook) -> Parameters:
    if isinstance(arity := getattr(hook, "nin", None), int):  # A NumPy ufunc would write into one more.
        return Parameters(range(arity, arity + 1), {})
    listed = inspect.signature(hook).parameters.values()
    single = [each for each in listed if each.kind < each.VAR_POSITIONAL]
    most = sys.maxsize - 1 if any(each.kind is each.VAR_POSITIONAL for each in listed) else len(single)
    return Parameters(
        range(sum(each.default is each.empty for each in single), most + 1),
        {each.name: each.default is each.empty for each in listed if each.kind is each.KEYWORD_ONLY},
    )


def _is_of_kind(value: object, kind: str) -> bool:
    if kind.startswith("list("):
        items = cast(list[object], value)
        return isinstance(value, list) and all(_is_of_kind(item, kind[5:-1]) for item in items)
    return isinstance(value, _PYTHON_TYPES.get(kind, object))


def keywords(
    op: "TFOp", hook: Hook, leading: int = 0, convert: Callable[[Attribute], Any] = attrs.to_python
) -> dict[str, Any]:
    """What `hook` asks of `op` by keyword. It gets `leading` arguments before the operands."""
    positional, wanted = parameters(hook)
    if leading + len(op.operands) not in positional:
        raise Malformed(f"cannot take {len(op.operands)} operands")
    values: dict[str, Any] = {}
    signature = op.signature
    for name, is_required in wanted.items():
        if name in PROVIDED:
            values[name] = PROVIDED[name](op)
        elif (found := op.attribute_or_default(name)) is not None:
            values[name] = convert(found)
            declared = signature and signature.attrs.get(name)
            if declared and not _is_of_kind(values[name], declared.kind):
                raise Malformed(f"attribute '{name}' must be of kind {declared.kind}")
        elif is_required:
            raise Malformed(f"requires attribute '{name}'")
    return values
