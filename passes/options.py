"""Passes from the text of their names and options, and back."""

import dataclasses
import re
from collections.abc import Iterable, Mapping
from types import NoneType, UnionType
from typing import Any, Literal, Union, cast, get_args, get_origin, get_type_hints

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect import plugins
from tfdialect.dialects.op_table import DATA
from tfdialect.ir.diagnostics import CompileError, suggestion

from .base import Pass
from .foreign import ForeignPass, foreign_class
from .registry import all_passes, pass_class

BOOLEANS = {"true": True, "1": True, "false": False, "0": False}


def option_fields(cls: type[ModulePass]) -> dict[str, dataclasses.Field[Any]]:
    """By the name on the command line. A field with `metadata={"option": False}` is only for Python."""
    fields = [field for field in dataclasses.fields(cls) if field.init and field.metadata.get("option", True)]
    return {field.name.replace("_", "-"): field for field in fields}


def _convert(text: str | None, hint: Any) -> object:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return _convert(text, next(argument for argument in arguments if argument is not NoneType))
    if hint is bool:
        if text is not None and text.lower() not in BOOLEANS:
            raise ValueError("expected true or false")
        return text is None or BOOLEANS[text.lower()]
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


@dataclasses.dataclass(frozen=True)
class InNestedModules(Pass):
    name = "builtin.module"
    steps: tuple[Pass, ...]

    def run(self, module: ModuleOp) -> None:
        for op in module.ops:
            for step in self.steps if isinstance(op, ModuleOp) else ():
                step.run(cast(ModuleOp, op))


def value_text(value: object) -> str:
    if isinstance(value, tuple):
        return ",".join(map(value_text, cast(tuple[object, ...], value)))
    return str(value).lower() if isinstance(value, bool) else str(value)


def _changed_options(step: ModulePass) -> dict[str, str | None]:
    inner = step.inner if isinstance(step, ForeignPass) else step
    values = ((key, field, getattr(inner, field.name)) for key, field in option_fields(type(inner)).items())
    return {key: value_text(value) for key, field, value in values if value != field.default}


def _pass_text(step: ModulePass) -> str:
    if isinstance(step, InNestedModules):
        return pipeline_text(step.steps)
    options = [
        f"{key}={text}" if re.fullmatch(r"[^\s{}\"']*", text or "") else f"{key}={{{text}}}"
        for key, text in _changed_options(step).items()
    ]
    return f"{step.name}{{{' '.join(options)}}}" if options else step.name


def pipeline_text(passes: Iterable[ModulePass]) -> str:
    """With the options that are not at their defaults."""
    return f"builtin.module({','.join(map(_pass_text, passes))})"


def has_text(step: ModulePass) -> bool:
    """Whether its name and options say all of it."""
    try:
        return make_pass(step.name, _changed_options(step)) == step
    except CompileError:
        return False


def find_class(name: str) -> type[ModulePass] | None:
    return pass_class(name) if name in all_passes() else foreign_class(name)


def unknown_pass(name: str, flags: Iterable[str] = ()) -> str:
    """What to say of a name that is none of the passes, and none of `flags`."""
    if name in (DATA / "upstream_passes.txt").read_text(encoding="utf-8").split():
        return f"'{name}' is a pass of upstream's tf-opt that tfdialect does not have"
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
