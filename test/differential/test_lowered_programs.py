"""Whole functions through `-tf-to-stablehlo` and jaxlib, against the interpreter."""

import numpy as np
import pytest
from xdsl.dialects.builtin import ModuleOp, StringAttr

import tfdialect
from support.jaxlib import compiled
from support.lowering_programs import PROGRAMS, UPDATES
from tfdialect.ir import arrays, types
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.lowering.function import lower_function

FUNCTIONS = [
    function
    for text in (*PROGRAMS, UPDATES)
    for function in SymbolTable(tfdialect.parse(text)).functions()
    if not is_private(function)
]


def sample(type_, random):
    held = next(iter(types.subtypes(type_)), type_)
    dtype, shape = arrays.numpy_type(held), types.static_shape(held)
    if dtype.kind == "f":
        return np.asarray(random.uniform(0.1, 0.9, shape), dtype)
    return np.asarray(random.integers(0, 2 if dtype.kind == "b" else 4, shape), dtype)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.sym_name.data)
def test_program(function):
    name, module, random = function.sym_name.data, function.parent_op(), np.random.default_rng(0)
    lowered = lower_function(function, SymbolTable(module), None, {})
    lowered.sym_name = StringAttr("main")
    run = compiled(tfdialect.to_text(ModuleOp([lowered])))
    for _ in range(6):
        inputs = [sample(argument.type, random) for argument in function.args]
        feeds = {f"arg{index}": value for index, value in enumerate(inputs)}
        expected = tfdialect.run(module, feeds, function=name).values()
        # Any other arguments and results are of variables, which these programs assign before they read them.
        unused = [sample(argument.type, random) for argument in lowered.args[len(inputs) :]]
        for ours, theirs in zip(run([*inputs, *unused])[: len(expected)], expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)
