"""Parses MLIR text into a verified module, with a source position on every op."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from typing import cast

from xdsl.context import Context
from xdsl.dialects.builtin import LocationAttr, ModuleOp, StringAttr, UnknownLoc
from xdsl.ir import Attribute, AttributeInvT, Block, Operation, Region, SSAValue
from xdsl.irdl import IRDLOperation
from xdsl.parser import ForwardDeclaredValue, Parser, ParserState, UnresolvedOperand
from xdsl.utils.exceptions import DiagnosticException, ParseError
from xdsl.utils.lexer import Input, Span
from xdsl.utils.mlir_lexer import MLIRTokenKind

from ..context import TFContext
from ..dialects.executor import IslandOp
from ..dialects.portable import CUSTOM_KIND, CUSTOM_OP
from ..dialects.tf import op_class, warn_if_misspelt
from ..ir import attrs, locations
from ..ir.diagnostics import CompileError
from ..ir.limits import MAX_NESTING, room_for_nesting
from ..ir.verifier import verify
from . import stock_syntax
from .attribute_parser import AttributeParser
from .lexer import Lexer
from .metadata import key_of, read_metadata

_Kind = MLIRTokenKind
_LOCATION_ALIAS = re.compile(r"^[ \t]*(#[\w$.-]+)\s*=\s*loc\b", re.M)
_ISOLATED = "func.func", "builtin.module"
_REGIONS_AROUND_A_BODY = 2  # The module's and the function's.


def parse_module(
    text: str, name: str = "<input>", context: Context | None = None, first_line: int = 1
) -> ModuleOp:
    """Parse and verify. Locations and errors call the text `name`, and count lines from `first_line`."""
    with room_for_nesting():
        module = _Parser(context or TFContext(), text, name, first_line).parse_file()
    verify(module)
    return module


def recorded_pipeline(text: str) -> str | None:
    """That of a reproducer, which has been parsed."""
    found = read_metadata(Input(text, ""))[0].get(("external_resources", "mlir_reproducer", "pipeline"))
    return found and key_of(found)


def parse_attribute(text: str) -> Attribute:
    """One attribute or type."""
    parser = _Parser(TFContext(), text, "<attribute>", 1)
    try:
        return parser.start().parse_attribute()
    except ParseError as error:
        raise CompileError(error.msg) from None


def _takes_inner_location(op: Operation) -> bool:
    """Whether this is `island wraps ... loc(unknown)`, where the one location is meant for all three ops."""
    wrapped = (
        op.wrapped_op() if isinstance(op, IslandOp) and op.regions and op.regions[0].first_block else None
    )
    return wrapped is not None and isinstance(wrapped.location, UnknownLoc)


class _Parser(AttributeParser):
    op_start = 0

    def __init__(self, context: Context, text: str, name: str, first_line: int):
        super().__init__(context, "")
        self._input = Input(text, name)
        self._file, self._first_line = StringAttr(name), first_line
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self._by_text, self._depth = {}, 0
        self._location_aliases = {match[1]: match.end() for match in _LOCATION_ALIAS.finditer(text)}
        self._scopes: list[list[str]] = [[]]
        self._first_mention: dict[str, int] = {}

    def start(self) -> "_Parser":
        self.metadata, self._metadata_end = read_metadata(self._input)
        self._parser_state = ParserState(Lexer(self._input))
        return self

    def location_at(self, position: int) -> LocationAttr:
        line = bisect_right(self._line_starts, position) - 1
        column = position - self._line_starts[line] + 1
        return locations.file_location(self._file, line + self._first_line, column)

    def parse_file(self) -> ModuleOp:
        ops: list[Operation] = []
        try:
            self.start()
            while (token := self._current_token).kind != _Kind.EOF:
                if token.text in self._location_aliases:
                    self._skip_location_alias()
                elif token.text == "{-#" and token.span.start < self._metadata_end:
                    self._resume_from(self._metadata_end)
                elif token.kind in (_Kind.HASH_IDENT, _Kind.EXCLAMATION_IDENT):
                    self._parse_alias_def()
                else:
                    ops.append(
                        self.expect(self.parse_optional_operation, "expected operation name in quotes")
                    )
            self._require_definitions()
        except ParseError as error:
            raise CompileError(error.msg, self.location_at(error.span.start)) from None
        if len(ops) == 1 and isinstance(ops[0], ModuleOp):
            return ops[0]
        module = ModuleOp(ops)
        module.location = locations.file_location(self._file, 0, 0)
        return module

    def _skip_location_alias(self) -> None:
        # A definition that has been used is known to be well formed, and ends its line.
        name, start = self._current_token.text, self.pos
        end = self._input.get_end_of_line(start)
        if not isinstance(self._location_aliases[name], int) and self._input.content[end - 1] == ")":
            return self._resume_from(end)
        self._consume_token()
        self.parse_punctuation("=")
        self.parse_optional_location()

    def _require_definitions(self) -> None:
        for name in self.forward_ssa_references:
            self.raise_error("use of undeclared SSA value name", self._first_mention[name])

    def resolve_operand(self, operand: UnresolvedOperand, type: AttributeInvT) -> SSAValue[AttributeInvT]:
        name = operand.span.text[1:]
        values = self.ssa_values.get(name)
        if values is None:
            if name not in self.forward_ssa_references:
                self._first_mention[name] = operand.span.start
            pending = self.forward_ssa_references.setdefault(name, {})
            value = pending.setdefault(operand.index, ForwardDeclaredValue(cast(Attribute, type)))
        elif operand.index < len(values):
            value = values[operand.index]
        else:
            self.raise_error("reference to invalid result number", operand.span)
        if value.type is not type and value.type != type:
            message = (
                f"use of value '%{name}' expects different type than prior uses: '{type}' vs '{value.type}'"
            )
            error = CompileError(message, self.location_at(operand.span.start))
            raise error.note("prior use here", self.location_at(self._first_mention[name]))
        return cast(SSAValue[AttributeInvT], value)

    def _register_ssa_definition(self, name: str, values: Sequence[SSAValue], span: Span) -> None:
        if name in self.ssa_values:
            error = CompileError(f"redefinition of SSA value '%{name}'", self.location_at(span.start))
            raise error.note("previously defined here", self.location_at(self._first_mention[name]))
        if name in self.forward_ssa_references:
            super()._register_ssa_definition(name, values, span)
        self.ssa_values[name] = tuple(values)
        self._first_mention[name] = span.start
        self._scopes[-1].append(name)

    def _parse_optional_block_arg_list(self, block: Block) -> Block | None:
        arguments = self.parse_optional_comma_separated_list(
            self.Delimiter.PAREN, self.parse_located_argument
        )
        for argument in arguments or ():
            value = block.insert_arg(argument.type, len(block.args), argument.location)
            self._register_ssa_definition(argument.name.text[1:], (value,), argument.name)
        return block

    def parse_located_argument(self) -> Parser.Argument:
        argument = self.parse_argument()
        argument.location = self.parse_optional_location() or self.location_at(argument.name.start)
        return argument

    def parse_optional_region(self, arguments: Sequence[Parser.Argument] | None = None) -> Region | None:
        """As xDSL's, which copies the table of all values for each region."""
        if not self._parse_optional_token(_Kind.L_BRACE):
            return None
        if len(self._scopes) > MAX_NESTING + _REGIONS_AROUND_A_BODY:
            self.raise_error(f"regions nest deeper than the limit of {MAX_NESTING}")
        outer_blocks = self.blocks, self.forward_block_references
        self.blocks, self.forward_block_references = {}, defaultdict(list)
        self._scopes.append([])
        region = Region()
        if arguments or self._current_token.kind not in (_Kind.CARET_IDENT, _Kind.R_BRACE):
            block = Block(arg_types=[argument.type for argument in arguments or ()])
            for value, argument in zip(block.args, arguments or (), strict=True):
                value.location = argument.location or self.location_at(argument.name.start)
                self._register_ssa_definition(argument.name.text[1:], (value,), argument.name)
            self._parse_block_body(block)
            region.add_block(block)
        while not self._parse_optional_token(_Kind.R_BRACE):
            if self._current_token.kind != _Kind.CARET_IDENT:
                self.raise_error("expected operation name in quotes, or '}'")
            region.add_block(self._parse_block())
        for spans in self.forward_block_references.values():
            self.raise_error("reference to an undefined block", spans[0])
        for name in self._scopes.pop():
            del self.ssa_values[name]
        self.blocks, self.forward_block_references = outer_blocks
        return region

    def parse_operation(self) -> Operation:
        first = self._current_token.span
        bound = self._parse_op_result_list()
        token = self._current_token
        start = self.op_start = token.span.start
        if token.kind == _Kind.BARE_IDENT:
            name = self._consume_token().text
        else:
            name = self.expect(self.parse_optional_str_literal, "expected operation name in quotes")
        cls = self.ctx.get_optional_op(name, dialect_stack=("builtin", "func"))
        if cls is None:
            self.raise_error(f"unknown operation '{name}'", start)
        outer = self.ssa_values, self.forward_ssa_references
        if cls.name in _ISOLATED:
            self.ssa_values, self.forward_ssa_references = {}, {}
        op, written = self._parse_rest(cls, token.kind == _Kind.STRING_LIT, start)
        if cls.name in _ISOLATED:
            self._require_definitions()
            self.ssa_values, self.forward_ssa_references = outer
        if written is not None:
            op.location = written
        elif isinstance(op.location, UnknownLoc) and not _takes_inner_location(op):
            op.location = self.location_at(start)
        warn_if_misspelt(op)
        self._bind(op, bound, first)
        return op

    def _parse_rest(
        self, cls: type[Operation], generic: bool, start: int
    ) -> tuple[Operation, LocationAttr | None]:
        try:
            if generic:
                op = self._parse_generic(cls)
            else:
                parse = stock_syntax.PARSERS.get(cls.name)
                op = cls.parse(self) if parse is None else parse(self)
        except CompileError:
            raise
        except (DiagnosticException, ValueError) as error:
            self.raise_error(f"custom op '{cls.name}' {error}", start)
        return op, self.parse_optional_location()

    def _parse_generic(self, cls: type[Operation]) -> Operation:
        operands = self.parse_op_args_list()
        successors = self.parse_optional_successors() or ()
        properties: dict[str, Attribute] = {}
        if self._parse_optional_token(_Kind.LESS):
            properties = self.parse_optional_dictionary_attr_dict()
            self._parse_token(_Kind.GREATER, "expected '>' to close properties")
        regions = self.parse_region_list()
        attributes = self.parse_optional_dictionary_attr_dict()
        self._parse_token(_Kind.COLON, "expected ':' followed by operation type")
        start, signature = self.pos, self.parse_function_type()
        if cls.name == CUSTOM_OP and (kind := attrs.as_str(attributes.pop(CUSTOM_KIND, None))):
            cls = op_class(kind)
        if issubclass(cls, IRDLOperation):
            for name in cls.get_irdl_definition().properties.keys() & attributes.keys():
                properties[name] = attributes.pop(name)
        return cls.create(
            operands=self.resolve_operands(operands, signature.inputs.data, start),
            result_types=signature.outputs.data,
            properties=properties,
            attributes=attributes,
            successors=successors,
            regions=regions,
        )

    def _bind(self, op: Operation, bound: list[tuple[Span, int]], first: Span) -> None:
        count = sum(size for _, size in bound)
        if bound and count != len(op.results):
            self.raise_error(
                f"operation defines {len(op.results)} results but was provided {count} to bind", first
            )
        results, start = tuple(op.results), 0
        for span, size in bound:
            self._register_ssa_definition(span.text[1:], results[start : start + size], span)
            start += size
