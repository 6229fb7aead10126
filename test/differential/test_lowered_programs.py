"""Whole functions through `-tf-to-stablehlo` and jaxlib, against the interpreter."""

import numpy as np
import pytest

import tfdialect
from support.jaxlib import compiled
from support.lowering_programs import PROGRAMS
from tfdialect.ir import arrays, types
from tfdialect.ir.symbols import SymbolTable, is_private

FUNCTIONS = [
    function
    for path in PROGRAMS
    for function in SymbolTable(tfdialect.parse(path.read_text())).functions()
    if not is_private(function)
]


def sample(type_, random):
    dtype, shape = arrays.numpy_type(type_), types.static_shape(type_)
    values = (
        random.uniform(-2, 2, shape)
        if dtype.kind == "f"
        else random.integers(0, 2 if dtype.kind == "b" else 4, shape)
    )
    return np.asarray(values, dtype)


@pytest.mark.parametrize("function", FUNCTIONS, ids=lambda function: function.sym_name.data)
def test_program(function):
    name, random = function.sym_name.data, np.random.default_rng(0)
    lowered = function.parent_op().clone()
    tfdialect.run_passes(lowered, f"tf-to-stablehlo{{functions={name}}}")
    run = compiled(tfdialect.to_text(lowered))
    for _ in range(8):
        inputs = [sample(argument.type, random) for argument in function.args]
        feeds = {f"arg{index}": value for index, value in enumerate(inputs)}
        expected = tfdialect.run(function.parent_op(), feeds, function=name).values()
        for ours, theirs in zip(run(inputs), expected, strict=True):
            np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)
