"""Describes the passes from their docstrings and fields, for the command line and for docs/passes.md."""

import inspect
import textwrap
from collections.abc import Iterable, Iterator
from dataclasses import MISSING
from typing import Any, Literal, get_args, get_origin, get_type_hints

from xdsl.passes import ModulePass

from tfdialect import plugins
from tfdialect.passes import registry
from tfdialect.passes.base import Pass, Pipeline
from tfdialect.passes.foreign import stock_passes
from tfdialect.passes.options import find_class, option_fields, value_text


def _families() -> Iterator[tuple[str, list[type[Pass]]]]:
    for family in registry.FAMILIES:
        yield registry.family_title(family), [registry.pass_class(name) for name in registry.names_in(family)]


def _options(cls: type[ModulePass]) -> list[str]:
    defaults = {name: field.default for name, field in option_fields(cls).items()}
    return [
        f"{name}={'' if value in (None, MISSING) else value_text(value)}" for name, value in defaults.items()
    ]


def _steps(cls: type[ModulePass]) -> list[str]:
    return [step.name for step in cls().passes()] if issubclass(cls, Pipeline) else []


def _wrapped(text: str, indent: int = 0) -> list[str]:
    margin = " " * indent
    return textwrap.wrap(text, 110, initial_indent=margin, subsequent_indent=margin, break_on_hyphens=False)


def _paragraphs(cls: type[ModulePass]) -> list[str]:
    return inspect.cleandoc(cls.__doc__ or "").split("\n\n")


def _summaries(classes: Iterable[type[ModulePass]]) -> list[str]:
    return [line for cls in classes for line in (f"  -{cls.name}", *_wrapped(_paragraphs(cls)[0], 6))]


def list_text() -> str:
    """Every pass, with the first paragraph of its help."""
    groups = [*_families(), ("Plug-ins", [cls for name in plugins.passes() if (cls := find_class(name))])]
    lines = [line for title, found in groups if found for line in (f"{title}:", *_summaries(found), "")]
    return "\n".join([*lines, "xDSL's own:", *_wrapped(" ".join(stock_passes()), 2), ""])


def _values_of(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Literal:
        return f"one of {', '.join(map(str, arguments))}"
    if arguments:
        return (
            f"a list with commas, each {_values_of(arguments[0])}"
            if origin is tuple
            else _values_of(arguments[0])
        )
    return {bool: "true or false", int: "an integer", float: "a number"}.get(hint, "text")


def pass_text(cls: type[ModulePass]) -> str:
    """All that there is to say of one pass."""
    lines = [f"-{cls.name}"]
    for paragraph in _paragraphs(cls):
        lines += [*_wrapped(paragraph, 2), ""]
    hints, fields = get_type_hints(cls), option_fields(cls).values()
    if fields:
        lines.append(f"  Options, with their defaults, as in -{cls.name}='a=1 b=x,y':")
    for option, field in zip(_options(cls), fields, strict=True):
        lines.append(f"    {option:<36} {_values_of(hints[field.name])}")
    return (
        "\n".join([*lines, *_wrapped(f"Runs: {', '.join(_steps(cls))}" if _steps(cls) else "", 2)]).rstrip()
        + "\n"
    )


def markdown() -> str:
    blocks = ["# Passes", "`scripts/generate_pass_docs.py` writes this page from the passes' docstrings."]
    for title, classes in _families():
        blocks.append(f"## {title}")
        for cls in classes:
            blocks += [f"### `-{cls.name}`", inspect.cleandoc(cls.__doc__ or "")]
            if options := _options(cls):
                blocks.append("Options and defaults: " + ", ".join(f"`{option}`" for option in options))
            if steps := _steps(cls):
                blocks.append("Runs: " + ", ".join(f"`{step}`" for step in steps))
    return "\n\n".join(blocks) + "\n"
