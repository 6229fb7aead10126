"""Verifies a `tf` op against its signature, as TensorFlow does when it loads a graph."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from itertools import islice
from typing import TYPE_CHECKING

from xdsl.ir import Attribute, SSAValue

from ...ir import attrs, dtypes, types
from .. import derived, op_table
from ..leniency import was_graph
from ..op_table import Arg, AttrDef, Signature
from .constraints import Tensor, allows_type, attribute_test, attribute_words, describe, type_words

if TYPE_CHECKING:
    from .op import TFOp

_MANGLED = re.compile(r"tf(dtype|shape|tensor)\$")
"""Old text has types, shapes and tensors as strings."""
_Run = tuple[Tensor, ...]
"""The tensors that one input or output of a signature stands for."""


def satisfies(value: Attribute, words: str) -> bool:
    """A placeholder gets its value only when its function is instantiated."""
    return attribute_test(words)(value) or value.name == "tf_type.placeholder"


@cache
def _signature(kind: str) -> Signature:
    signature = op_table.signature(kind)
    assert signature is not None
    return signature


@cache
def _words(kind: str, name: str) -> str:
    attribute = _signature(kind).attrs[name]
    allowed = [text for each in attribute.allowed if (text := attrs.as_str(each)) is not None]
    return attribute_words(attribute.kind, allowed, attribute.minimum)


def verify_attribute(op: "TFOp", attribute: AttrDef) -> None:
    name, value = attribute.name, attrs.get(op, attribute.name)
    if name in derived.implied_names(op.kind):
        return
    if value is None:
        # Upstream's own passes and tests write ops that it does not declare with only some attributes.
        if attribute.default is None and was_graph(op):
            op.fail(f"requires attribute '{name}'")
    elif not satisfies(value, words := _words(op.kind, name)) and not _MANGLED.match(
        attrs.as_str(value) or ""
    ):
        op.fail(f"attribute '{name}' failed to satisfy constraint: {words}")
    elif attribute.allowed and types.is_type(value) and value not in attribute.allowed:
        op.fail(f"attribute '{name}' must be one of {', '.join(map(str, attribute.allowed))}")


def _runs(op: "TFOp", args: Sequence[Arg], values: Sequence[SSAValue], noun: str) -> tuple[_Run, ...] | None:
    if (sizes := derived.group_sizes(args, len(values), attrs.all_of(op), noun)) is None:
        return None
    tensors = (describe(value.type) for value in values)
    return tuple(tuple(islice(tensors, size)) for size in sizes)


@cache
def _counts(kind: str) -> tuple[int, int] | None:
    """Of its operands and results, if it has no lists of them."""
    inputs, outputs = _signature(kind).inputs, _signature(kind).outputs
    return None if any(arg.is_list for arg in inputs + outputs) else (len(inputs), len(outputs))


def _tensors(op: "TFOp", signature: Signature) -> tuple[_Run, ...] | None:
    """For each input and then each output. None if the op has too many values or too few."""
    if _counts(op.kind) == (len(op.operands), len(op.results)):
        return tuple([(describe(value.type),) for value in (*op.operands, *op.results)])
    inputs = _runs(op, signature.inputs, op.operands, "operand")
    outputs = _runs(op, signature.outputs, op.results, "result")
    return None if inputs is None or outputs is None else inputs + outputs


def _places(signature: Signature, runs: Sequence[_Run]) -> Iterator[tuple[str, int, Arg, int, Tensor]]:
    """Each tensor: whether it is an operand or a result, which one, and its place in its run."""
    remaining = iter(runs)
    for noun, args in ("operand", signature.inputs), ("result", signature.outputs):
        placed = ((arg, at, tensor) for arg in args for at, tensor in enumerate(next(remaining)))
        for index, (arg, at, tensor) in enumerate(placed):
            yield noun, index, arg, at, tensor


@lru_cache(maxsize=1 << 14)
def _disallowed(kind: str, runs: tuple[_Run, ...]) -> tuple[str, int, str] | None:
    signature = _signature(kind)
    for noun, index, arg, _, tensor in _places(signature, runs):
        allowed = (arg.type,) if arg.type else signature.attrs[arg.type_attr or arg.type_list_attr].allowed
        words = type_words([dtype for each in allowed if (dtype := dtypes.dtype_of(each))])
        if not allows_type(words, tensor):
            return noun, index, "variadic of " * arg.is_list + words
    return None


def verify_types(op: "TFOp", signature: Signature) -> None:
    """The numbers of its operands and results, and the type of each by itself."""
    for noun, args, values in (
        ("operand", signature.inputs, op.operands),
        ("result", signature.outputs, op.results),
    ):
        fixed = sum(not arg.is_list for arg in args)
        op.require_count(noun, len(values), fixed, or_more=fixed < len(args))
    if (runs := _tensors(op, signature)) is None:
        op.fail("has other numbers of operands or results than its attributes say")
    if (found := _disallowed(op.kind, runs)) is not None:
        noun, index, words = found
        op.fail(f"{noun} #{index} must be {words}, but got '{getattr(op, f'{noun}s')[index].type}'")


def verify_undeclared(op: "TFOp", signature: Signature) -> None:
    """For an op that upstream's dialect says nothing of."""
    for attribute in signature.attrs.values():
        verify_attribute(op, attribute)
    verify_types(op, signature)


@lru_cache(maxsize=1 << 14)
def _disagreement(kind: str, runs: tuple[_Run, ...], is_for_tensorflow: bool) -> str | None:
    signature = _signature(kind)
    is_declared = op_table.declaration(kind) is not None
    lengths: dict[str, int] = {}
    for arg, run in zip((*signature.inputs, *signature.outputs), runs, strict=True):
        if name := arg.number_attr or arg.type_list_attr:
            if len(run) < (minimum := signature.attrs[name].minimum or 0) and not is_declared:
                return f"requires at least {minimum} of '{arg.name}', but has {len(run)}"
            if lengths.setdefault(name, len(run)) != len(run):
                return f"requires {lengths[name]} of '{arg.name}', but has {len(run)}"
    first: dict[tuple[str, int], tuple[str, str]] = {}
    for noun, index, arg, at, tensor in _places(signature, runs):
        if arg.type is None and tensor.dtype != "?":
            key = (arg.type_attr, 0) if arg.type_attr else (arg.type_list_attr, at)
            place, dtype = first.setdefault(key, (f"{noun} #{index}", tensor.dtype))
            is_index = {dtype, tensor.dtype} == {"INT32", "INT64"} and arg.type_attr not in ("", "T")
            if dtype != tensor.dtype and (is_for_tensorflow or not (is_declared and is_index)):
                both = f"{place} and {noun} #{index}"
                return f"requires the same element type for {both}, but got DT_{dtype} and DT_{tensor.dtype}"
    return None


def verify_agreement(op: "TFOp", signature: Signature, is_for_tensorflow: bool = False) -> None:
    """What one attribute stands for must agree: the types of `T`, and the lengths of `N`.

    Upstream's dialect lets an op mix 32- and 64-bit indices, which TensorFlow does not load.
    """
    runs = _tensors(op, signature)
    if runs is not None and (message := _disagreement(op.kind, runs, is_for_tensorflow)):
        op.fail(message)
