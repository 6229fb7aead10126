"""What `ir/xdsl_internals.py` takes for granted, as xDSL's public names show it."""

import pytest
from xdsl.dialects.builtin import StringAttr, f32, i32
from xdsl.dialects.test import TestOp as StockOp
from xdsl.ir import Block, Operation, Region
from xdsl.utils.lexer import Input, Span

from tfdialect.dialects.executor import YieldOp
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


def fields(each):
    return {name for name, value in vars(each).items() if value} - {"_view"}


def test_quick_ops_are_built_as_stock_ones():
    a, b = Block(arg_types=[i32, f32]).args

    def parts():
        return {"operands": [a, b], "result_types": [f32], "attributes": {"k": i32}, "regions": [Region()]}

    quick, stock = YieldOp.create(**parts()), YieldOp.__new__(YieldOp)
    Operation.__init__(stock, **parts())
    assert quick.is_structurally_equivalent(stock)
    assert fields(quick) == fields(stock) and fields(quick.results[0]) == fields(stock.results[0])
    assert [(use.operation, use.index) for use in b.uses] == [(stock, 1), (quick, 1)]
    assert (quick.results[0].owner, quick.results[:1].types) == (quick, (f32,))


def test_operands_follow_each_kind_of_edit():
    a, b = Block(arg_types=[i32, f32]).args
    op = YieldOp([a, a])
    op.operands[1] = b
    assert (list(op.operands), op.operand_types) == ([a, b], (i32, f32))
    a.replace_all_uses_with(b)
    assert xdsl_internals.operands_of(op) == (b, b)
    op.operands = [a]
    assert (len(op.operands), op.operands[0], b.first_use) == (1, a, None)


def test_a_quick_region_is_linked_as_a_stock_one():
    first, last = StockOp(), YieldOp([])
    owner = StockOp(regions=[xdsl_internals.region_of([first, last])])
    block = owner.regions[0].block
    assert (list(block.ops), list(reversed(block.ops))) == ([first, last], [last, first])
    assert xdsl_internals.only_two_ops(owner) == (first, last) and last.parent_op() is owner
    stock = Region(Block([StockOp()]))
    assert fields(block) == fields(stock.block) and fields(owner.regions[0]) == fields(stock) | {"parent"}
    with pytest.raises(ValueError, match="in a block already"):
        xdsl_internals.region_of([first])


def test_the_walk_has_xdsls_order():
    def nest(depth):
        regions = [Region([Block([nest(depth - 1), StockOp()]), Block([StockOp()])]) for _ in range(depth)]
        return StockOp(regions=regions)

    block = Block([nest(3), nest(1)])
    assert list(xdsl_internals.walk_blocks([block])) == list(block.walk())
