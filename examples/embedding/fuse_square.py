"""Another xDSL project: it builds `tf` ops among stock ones, and runs its own rewrite beside our passes."""

from dataclasses import dataclass

from xdsl.builder import ImplicitBuilder
from xdsl.dialects import arith, func, scf
from xdsl.dialects.builtin import DenseIntOrFPElementsAttr, ModuleOp, TensorType, f32, i1
from xdsl.ir import Block, Region
from xdsl.passes import ModulePass
from xdsl.pattern_rewriter import PatternRewriteWalker

import tfdialect
from tfdialect.dialects import tf

VECTOR = TensorType(f32, [2])


@tfdialect.pattern
def multiply_by_self(op: tf.MulOp, rw):
    if op.x is op.y:
        return rw.Square(op.x)


@dataclass(frozen=True)
class FuseSquare(ModulePass):
    name = "fuse-square"

    def apply(self, ctx, op):
        PatternRewriteWalker(multiply_by_self).rewrite_module(op)


def build():
    """`sin(x) * sin(x) if flag else [1, 2] + [1, 2]`"""
    main = func.FuncOp("main", ([i1, VECTOR], [VECTOR]))
    flag, x = main.args
    then, otherwise = Block(), Block()
    with ImplicitBuilder(then):
        sines = [tf.SinOp(x) for _ in range(2)]
        scf.YieldOp(tf.MulOp(*sines))
    with ImplicitBuilder(otherwise):
        pair = arith.ConstantOp(DenseIntOrFPElementsAttr.from_list(VECTOR, [1.0, 2.0])).result
        scf.YieldOp(tf.AddV2Op(pair, pair))
    with ImplicitBuilder(main.body):
        func.ReturnOp(scf.IfOp(flag, [VECTOR], Region(then), Region(otherwise)))
    return ModuleOp([main])


if __name__ == "__main__":
    module = build()
    # Our `cse` makes the two sines one, which lets the pattern match. `canonicalize` folds the sum.
    tfdialect.run_passes(module, ["cse", FuseSquare(), "canonicalize"])
    print(tfdialect.to_text(module), end="")
