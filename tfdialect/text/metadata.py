"""The section `{-# ... #-}` at the end of a file, which holds resources such as the data of constants."""

import re

from xdsl.context import Context
from xdsl.parser import Parser, ParserState
from xdsl.utils.lexer import Input

from .lexer import STRING, Lexer
from .literals import unquote

Metadata = dict[tuple[str, ...], str]
"""Each value as it is written, by its keys: `("dialect_resources", "builtin", "weights")`."""

_UP_TO_SECTION = re.compile(rf"(?:[^\"/{{]++|{STRING}|//.*+|(?!\{{-#)[\s\S])*+")


class _Parser(Parser):
    def read(self, source: Input, start: int) -> tuple[Metadata, int]:
        lexer = Lexer(source)
        lexer.pos = start + len("{-#")
        self._parser_state = ParserState(lexer)
        found: Metadata = {}
        if self._current_token.text != "#-}":
            self.parse_comma_separated_list(self.Delimiter.NONE, lambda: self._entry((), found))
        if self._current_token.text != "#-}":
            self.raise_error("expected ',' or '#-}'")
        return found, self._current_token.span.end

    def _entry(self, path: tuple[str, ...], found: Metadata) -> None:
        path = (*path, key_of(self._consume_token().text))
        self.parse_punctuation(":")
        if len(path) < 3:
            self.parse_comma_separated_list(self.Delimiter.BRACES, lambda: self._entry(path, found))
        else:
            found[path] = self._consume_token().text


def key_of(token: str) -> str:
    return unquote(token).decode(errors="surrogateescape") if token[:1] == '"' else token


def read_metadata(source: Input) -> tuple[Metadata, int]:
    """The section's entries, and where it ends. It is searched for, since it follows its uses."""
    before = _UP_TO_SECTION.match(source.content) if "{-#" in source.content else None
    if before is None or before.end() == len(source.content):
        return {}, 0
    return _Parser(Context(), "").read(source, before.end())
