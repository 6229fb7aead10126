"""Turns the text of a pass's options into the values of its fields."""

import dataclasses
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

from xdsl.passes import ModulePass

from tfdialect import plugins
from tfdialect.ir.diagnostics import CompileError

from .base import Pass
from .foreign import ForeignPass, foreign_class
from .registry import all_passes, pass_class, suggestion

_BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def option_fields(cls: type[ModulePass]) -> dict[str, dataclasses.Field[Any]]:
    """By the name on the command line. A field with `metadata={"option": False}` is only for Python."""
    fields = [field for field in dataclasses.fields(cls) if field.init and field.metadata.get("option", True)]
    return {field.name.replace("_", "-"): field for field in fields}


def _convert(text: str | None, hint: Any) -> object:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _convert(text, next(argument for argument in arguments if argument is not NoneType))
    if hint is bool:
        if text is not None and text.lower() not in _BOOLEANS:
            raise ValueError("expected true or false")
        return text is None or _BOOLEANS[text.lower()]
    if text is None:
        raise ValueError("it needs a value")
    if origin is tuple:
        return tuple(_convert(item.strip(), arguments[0]) for item in text.split(",") if item.strip())
    if origin is Literal:
        if text not in arguments:
            raise ValueError(f"expected one of {', '.join(arguments)}")
        return text
    try:
        return hint(text)
    except (TypeError, ValueError):
        raise ValueError(
            "expected a number" if hint in (int, float) else "it cannot be given as text"
        ) from None


def find_class(name: str) -> type[ModulePass] | None:
    return pass_class(name) if name in all_passes() else foreign_class(name)


def unknown_pass(name: str, flags: Iterable[str] = ()) -> str:
    """What to say of a name that is none of the passes, and none of `flags`."""
    known = [*flags, *all_passes(), *plugins.passes()]
    return f"unknown {'flag or ' if flags else ''}pass '{name}'{suggestion(name, known)}"


def make_pass(name: str, options: Mapping[str, str | None]) -> Pass:
    """`options` has None for a key with no value."""
    if (cls := find_class(name)) is None:
        raise CompileError(unknown_pass(name))
    fields, hints = option_fields(cls), get_type_hints(cls) if options else {}
    values: dict[str, object] = {}
    for key, text in options.items():
        if (field := fields.get(key.replace("_", "-"))) is None:
            raise CompileError(f"pass '{name}' has no option '{key}'{suggestion(key, list(fields))}")
        try:
            values[field.name] = _convert(text, hints[field.name])
        except ValueError as error:
            raise CompileError(f"bad value for option '{key}' of pass '{name}': {error}") from None
    for key, field in fields.items():
        if field.name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise CompileError(f"pass '{name}' needs the option '{key}'")
    made = cls(**values)
    return made if isinstance(made, Pass) else ForeignPass(made, name)
