"""Loops, calls and constants: the passes that follow values through them, and the way to Switch and Merge."""

from programs import (
    IMAGE,
    TO_FUNCTIONS,
    TO_GRAPHS,
    branches,
    cases,
    chain,
    fan,
    functions,
    long_loop,
    loops,
    nested_branches,
    nested_calls,
    nested_loops,
    shifting_loop,
    sine,
    wide_loop,
)


def invariant(p, x):
    return p.op("Mul", x, sine(p, p.constant(0.5, IMAGE)))


def on_constant(shape):
    def from_constant(p, x, step, count):
        return p.op("Mul", x, shape(p, p.constant(1.0, IMAGE), step, count))

    from_constant.__name__ = f"constant_{shape.__name__}"
    return from_constant


def absolute(p, x):
    return p.op("Abs", x)


def unchanged(p, x):
    return x


def idle_variable(p, x):
    return p.loop(lambda x, same: [p.op("Mul", x, same), same], [x, x])[0]


def shape_invariant_loop(p, x):
    return p.loop(lambda x: [sine(p, x)], [x], "shape_invariant,")[0]


def in_cluster(p, x, step, count):
    body = p.region(lambda: [chain(p, x, step, count)], terminator="tf_device.return")
    return p.ops("tf_device.cluster", [], [IMAGE], regions=f"({body})")[0]


CASES = [
    *cases("convert-tf-control-flow-to-scf", invariant, {nested_loops: 15}),
    *cases("tf-shape-inference", invariant, {nested_loops: 8, shifting_loop: 40}),
    *cases("sccp", absolute, {on_constant(each): 100 for each in (chain, nested_calls, wide_loop)}),
    *cases("sccp", invariant, {fan: 100, shifting_loop: 50, loops: 30}),
    *cases("strip-debuginfo", sine, {chain: 300}, after=TO_GRAPHS),
    *cases("symbol-privatize", sine, {functions: 200}),
    *cases("tf-simplify-loops", invariant, {wide_loop: 100}),
    *cases("tf-simplify-loops", idle_variable, {chain: 20, nested_loops: 10}),
    *cases("tf-simplify-loops", idle_variable, {fan: 20, wide_loop: 20}, after=TO_FUNCTIONS),
    *cases("tf-unroll-loops", sine, {wide_loop: 100, long_loop: 200}),
    *cases("tf-hoist-loop-invariant", invariant, {long_loop: 200, nested_loops: 20}),
    *cases("loop-invariant-code-motion", invariant, {loops: 50, nested_loops: 20}),
    *cases("tf-remove-unused-while-results", sine, {wide_loop: 300}),
    *cases("tf-remove-unused-while-results", unchanged, {loops: 60, nested_loops: 20}),
    *cases("tf-remove-unused-arguments", sine, {functions: 150, nested_calls: 150}),
    *cases("tf-drop-while-shape-invariant", shape_invariant_loop, {chain: 60}),
    *cases("tf-drop-while-shape-invariant-in-device-cluster", shape_invariant_loop, {in_cluster: 60}),
    *cases(
        "tf-lower-functional-control-flow",
        sine,
        {branches: 30, nested_branches: 15, wide_loop: 100, nested_loops: 8, nested_calls: 30},
        after=TO_GRAPHS,
    ),
]
