"""Passes, dialects and ops from outside: those of installed packages, and those of single files.

A package names a `Universe` in xDSL's `xdsl.universe` entry point. Reading entry points is slow, so that
happens only when a name is not found. A plug-in adds a `tf` op by calling `define` as it is imported.
"""

import os
import sys
from collections.abc import Callable, Generator
from contextlib import contextmanager
from pathlib import Path
from traceback import extract_tb
from types import ModuleType
from typing import TYPE_CHECKING, Any

from xdsl.dialects.builtin import StringAttr
from xdsl.ir import Dialect

from .ir.diagnostics import CompileError
from .ir.locations import file_location

if TYPE_CHECKING:
    from xdsl.passes import ModulePass

_passes: dict[str, "Callable[[], type[ModulePass]]"] = {}
_dialects: dict[str, Callable[[], Dialect]] = {}
_loaded: set[Path | None] = set()
"""Each file that has been loaded, and None for the installed packages."""


@contextmanager
def reported(what: str, file: Path | None = None) -> Generator[None]:
    """Turn a failure of code that is not ours into an error at its line: the last in `file`, if given."""
    try:
        yield
    except CompileError:
        raise
    except Exception as error:
        places = [(frame.filename, frame.lineno) for frame in extract_tb(error.__traceback__)]
        places += [(error.filename or "", error.lineno)] if isinstance(error, SyntaxError) else []
        inside = [(name, line) for name, line in places if file is None or name == str(file)]
        at = file_location(StringAttr(inside[-1][0]), inside[-1][1] or 0, 0) if inside else None
        raise CompileError(f"{what}: {type(error).__name__}: {str(error).strip()[:2000]}", at) from None


def _add(universe: Any) -> None:
    _passes.update(universe.all_passes)
    _dialects.update(universe.all_dialects)


def load_installed() -> None:
    if None not in _loaded:
        _loaded.add(None)
        from importlib.metadata import entry_points

        for entry in sorted(entry_points(group="xdsl.universe"), key=lambda entry: entry.name):
            if entry.module.partition(".")[0] not in ("xdsl", __package__):
                with reported(f"cannot load the plug-in '{entry.name}'"):
                    _add(entry.load())


def load_plugin(path: str | os.PathLike[str]) -> None:
    """Run a Python file, once, and take the passes that it defines, and its dialects and `Universe`s."""
    from xdsl.passes import ModulePass
    from xdsl.universe import Universe

    if (file := Path(path)).resolve() in _loaded:
        return
    source, module = file.read_bytes(), ModuleType(f"tfdialect_plugin_{len(_loaded)}")
    _loaded.add(file.resolve())
    module.__file__, sys.modules[module.__name__] = str(file), module  # Dataclasses look their module up.
    with reported("cannot load the plug-in", file):
        exec(compile(source, file, "exec"), vars(module))
    for member in list[object](vars(module).values()):
        if isinstance(member, Universe):
            _add(member)
        elif isinstance(member, Dialect):
            _dialects[member.name] = lambda dialect=member: dialect
        elif isinstance(member, type) and issubclass(member, ModulePass):
            is_own = member.__module__ == module.__name__ and "name" in vars(member)
            _passes.update({member.name: lambda cls=member: cls} if is_own else {})


def passes(*, searches: bool = True) -> "dict[str, Callable[[], type[ModulePass]]]":
    """Without `searches`, only those that are loaded already."""
    if searches:
        load_installed()
    return _passes


def dialects() -> dict[str, Callable[[], Dialect]]:
    load_installed()
    return _dialects
