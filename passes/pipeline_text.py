"""The pass-pipeline language: `builtin.module(func.func(a{x=1 y},b),c)`."""

from functools import cache
from typing import cast

from lark import Lark, Token, Tree, UnexpectedInput

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.limits import MAX_NESTING

from .base import Pass
from .options import InNestedModules, make_pass

_GRAMMAR = r"""
    pipeline: (_element ("," _element)*)?
    _element: nested | single
    nested: NAME "(" pipeline ")"
    single: NAME ("{" options "}")?
    options: option*
    option: NAME | KEY_AND_VALUE

    NAME: /[\w.-]+/
    KEY_AND_VALUE.2: /[\w.-]+=("[^"]*"|'[^']*'|\{([^{}]|\{[^{}]*\})*\}|[^\s{}"'])*/
    %ignore /\s+/
"""


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start=["pipeline", "options"], parser="lalr")


def _parse(text: str, start: str) -> Tree[Token]:
    try:
        return _parser().parse(text, start=start)  # pyright: ignore[reportUnknownMemberType]
    except UnexpectedInput as error:
        raise CompileError(f"cannot read the pass {start}:\n{error.get_context(text).rstrip()}") from None


def _subtrees(tree: Tree[Token]) -> list[Tree[Token]]:
    return [child for child in tree.children if isinstance(child, Tree)]


def _options(tree: Tree[Token]) -> dict[str, str | None]:
    options: dict[str, str | None] = {}
    for option in _subtrees(tree):
        key, equals, value = cast(str, option.children[0]).partition("=")
        enclosed = len(value) > 1 and value[0] + value[-1] in ('""', "''", "{}")
        options[key] = (value[1:-1] if enclosed else value) if equals else None
    return options


def _passes(pipeline: Tree[Token], depth: int) -> list[Pass]:
    if depth > MAX_NESTING:
        raise CompileError(f"the pass pipeline nests deeper than the limit of {MAX_NESTING}")
    passes: list[Pass] = []
    for element in _subtrees(pipeline):
        name, inner = str(element.children[0]), _subtrees(element)
        if element.data == "single":
            passes.append(make_pass(name, _options(inner[0]) if inner else {}))
            continue
        steps = _passes(inner[0], depth + 1)
        if name == "builtin.module" or (name, depth) == ("any", 0):
            passes += steps if depth == 0 else [InNestedModules(tuple(steps))]
        elif name not in ("func.func", "any"):
            raise CompileError(
                f"passes nest in builtin.module(...), func.func(...) or any(...), not in {name}(...)"
            )
        else:  # A pass over functions takes the module too, and visits each of them.
            passes += steps
    return passes


def parse_pipeline(text: str) -> list[Pass]:
    """The `builtin.module(...)` around it all may be left out."""
    return _passes(_parse(text, "pipeline"), 0)


def parse_pass(name: str, options: str) -> Pass:
    """A pass from its flag: `-name=options`."""
    return make_pass(name, _options(_parse(options, "options")))
