"""Reads the VALUE of `--pin NAME=VALUE` as a tensor that the placeholder could have been fed."""

import json
from typing import Any

import numpy as np
from xdsl.ir import Operation

from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import arrays, attrs, dtypes, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.elements import Elements

_WORDS = {"true": True, "false": False}


def parse_value(text: str, placeholder: Operation) -> Elements:
    """A bool, a number or a string, which fills a placeholder of known shape; or a JSON list of those."""
    type_ = placeholder.results[0].type
    shape, dtype = types.shape_of(type_), dtypes.dtype_of(type_)
    if shape is None and (stated := attrs.get_typed(placeholder, "shape", ShapeAttr)) is not None:
        shape = stated.data
    if dtype is None or types.is_resource(type_) or types.is_variant(type_):
        raise CompileError(f"--pin cannot make a constant of type '{type_}'", placeholder)
    try:
        value = _array(text, arrays.numpy_type(type_), is_scalar=not shape)
    except (ValueError, OverflowError, TypeError, RecursionError):
        expected = "true or false" if dtype.numpy_name == "bool" else f"a value of type {dtype.name}"
        raise CompileError(f"--pin: '{text}' is not {expected}", placeholder) from None
    if not value.shape and shape and None not in shape:
        value = np.broadcast_to(value, [size or 0 for size in shape])
    if not types.shapes_compatible(value.shape, shape):
        raise CompileError(f"--pin: a value of shape {list(value.shape)} does not fit '{type_}'", placeholder)
    return arrays.from_array(value, dtype.element)


def _array(text: str, dtype: np.dtype[Any], *, is_scalar: bool) -> arrays.Array:
    is_list = text.lstrip().startswith("[")
    if dtype == np.object_:
        items = np.array(json.loads(text) if is_list and not is_scalar else text, dtype=object)
        strings = [str.encode(item, errors="surrogateescape") for item in items.flat]
        return np.array(strings, dtype=object).reshape(items.shape)
    word = text.strip().lower()
    if is_list:
        given = np.array(json.loads(word))
    else:
        given = np.array(
            _WORDS[word] if word in _WORDS else int(word) if word.lstrip("+-").isdecimal() else float(word)
        )
    if given.dtype.kind not in "biuf":
        raise ValueError(text)
    with np.errstate(all="ignore"):
        value = given.astype(dtype)
    is_exact = dtype.kind == "b" or "int" in dtype.name
    if not np.array_equal(*((value, given) if is_exact else (np.isfinite(value), np.isfinite(given)))):
        raise ValueError(text)
    return value
