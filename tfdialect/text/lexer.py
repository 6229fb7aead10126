"""A lexer that gives xDSL's tokens from one regular expression, several times faster than xDSL's own."""

import re

from xdsl.utils.exceptions import ParseError
from xdsl.utils.lexer import Span, Token
from xdsl.utils.mlir_lexer import KIND_BY_PUNCTUATION_SPELLING, MLIRLexer, MLIRToken, MLIRTokenKind

from ..ir.xdsl_internals import unchecked

STRING = r'"[^"\\\n]*+(?:\\(?:["nt\\]|[0-9A-Fa-f]{2})[^"\\\n]*+)*+"'
SPACE = r"\s*+(?://[^\n]*+\s*+)*+"
_IDENTIFIER = r"[A-Za-z_][\w$.]*+"
_SUFFIX = r"(?:\d++|[A-Za-z$._-][\w$.-]*+)"
_PATTERNS: dict[MLIRTokenKind | None, str] = {
    None: r"\{-\#|\#-\}|->|\.\.\.|[-:,=<>(){}\[\]+?/*|]",
    MLIRTokenKind.BARE_IDENT: _IDENTIFIER,
    MLIRTokenKind.PERCENT_IDENT: f"%{_SUFFIX}",
    MLIRTokenKind.STRING_LIT: STRING,
    MLIRTokenKind.FLOAT_LIT: r"\d++\.\d*+(?:[eE][+-]?\d++)?",
    MLIRTokenKind.INTEGER_LIT: r"0x[0-9a-fA-F]++|\d++",
    MLIRTokenKind.HASH_IDENT: rf"\#{_SUFFIX}",
    MLIRTokenKind.EXCLAMATION_IDENT: f"!{_SUFFIX}",
    MLIRTokenKind.AT_IDENT: f"@(?:{_IDENTIFIER}|{STRING})",
    MLIRTokenKind.CARET_IDENT: rf"\^{_SUFFIX}",
    MLIRTokenKind.EOF: r"\Z",
}
_TOKEN = re.compile(f"{SPACE}(?:{'|'.join(f'({pattern})' for pattern in _PATTERNS.values())}|)", re.ASCII)
_KINDS = [None, *_PATTERNS]


class Lexer(MLIRLexer):
    """Every string is a STRING_LIT, whatever bytes it holds."""

    def lex(self) -> MLIRToken:
        match = _TOKEN.match(self.input.content, self.pos)
        assert match is not None
        group, end = match.lastindex, match.end()
        if group is None:
            character = self.input.content[end]
            cause = "unterminated string, or a bad escape in it" if character == '"' else None
            if character == "\0" or "\udc80" <= character <= "\udcff":
                cause = "this is not UTF-8 text"
            raise ParseError(Span(end, end + 1, self.input), cause or f"unexpected character {character!a}")
        self.pos = end
        kind = _KINDS[group] or KIND_BY_PUNCTUATION_SPELLING[match[group]]
        # Span is a frozen dataclass, whose __init__ costs as much as all the rest.
        span: Span[str] = unchecked(Span, start=match.start(group), end=end, input=self.input, line_offset=0)
        return Token(kind, span)
