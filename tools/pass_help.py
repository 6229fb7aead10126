"""Describes the passes from their docstrings and fields, for `--help` and for docs/passes.md."""

import inspect
import textwrap
from collections.abc import Iterator
from dataclasses import MISSING
from typing import cast

from tfdialect.passes import registry
from tfdialect.passes.base import Pass, Pipeline
from tfdialect.passes.options import option_fields


def _families() -> Iterator[tuple[str, list[type[Pass]]]]:
    for family in registry.FAMILIES:
        yield registry.family_title(family), [registry.pass_class(name) for name in registry.names_in(family)]


def _options(cls: type[Pass]) -> list[str]:
    def spell(default: object) -> str:
        if isinstance(default, tuple):
            return ",".join(map(str, cast(tuple[object, ...], default)))
        return (
            ""
            if default in (None, MISSING)
            else str(default).lower()
            if isinstance(default, bool)
            else str(default)
        )

    return [f"{name}={spell(field.default)}" for name, field in option_fields(cls).items()]


def _steps(cls: type[Pass]) -> list[str]:
    return [step.name for step in cls().passes()] if issubclass(cls, Pipeline) else []


def help_text() -> str:
    lines = ["passes, which run in the order given. Options follow an equals sign: -pass='a=1 b=x,y'."]
    for title, classes in _families():
        lines += ["", f"{title}:"]
        for cls in classes:
            details = [inspect.cleandoc(cls.__doc__ or "").split("\n\n")[0]]
            details += [f"Options: {' '.join(_options(cls))}"] if _options(cls) else []
            details += [f"Runs: {', '.join(_steps(cls))}"] if _steps(cls) else []
            lines.append(f"  -{cls.name}")
            for detail in details:
                lines += textwrap.wrap(
                    detail, 100, initial_indent=" " * 6, subsequent_indent=" " * 6, break_on_hyphens=False
                )
    return "\n".join(lines) + "\n"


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
