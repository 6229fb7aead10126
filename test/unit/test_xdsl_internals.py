"""What `ir/xdsl_internals.py` takes for granted, as xDSL's public names show it."""

from xdsl.dialects.builtin import StringAttr, f32, i32
from xdsl.ir import Block
from xdsl.utils.lexer import Input, Span

from tfdialect.ir import xdsl_internals


def test_unchecked_equals_checked():
    assert xdsl_internals.unchecked(StringAttr, data="a") == StringAttr("a")
    text = Input("abc", "name")
    assert vars(xdsl_internals.unchecked(Span, start=0, end=1, input=text, line_offset=0)) == vars(
        Span(0, 1, text)
    )


def test_types_and_arguments_change_in_place():
    block = Block(arg_types=[i32])
    xdsl_internals.set_type(block.args[0], f32)
    (added,) = xdsl_internals.add_arguments(block, [i32])
    assert block.arg_types == (f32, i32)
    xdsl_internals.erase_arguments(block, [0])
    assert block.args == (added,) and added.index == 0
