"""Compiled code cannot fail, so it does with a bad index what TensorFlow does when told to ignore one."""

import pytest

import tfdialect
from support.jaxlib import compiled
from support.kernel_cases import assert_same, build, f, i, in_tensorflow

X, ROWS = f(3, 2), i([[-1], [2], [3], [-(2**31)], [0]])
IGNORE = {"bad_indices_policy": "IGNORE"}


def lowered(kind, *inputs):
    op = build(kind, inputs, {})
    names, types = [f"%a{at}" for at in range(len(inputs))], [str(type_) for type_ in op.operand_types]
    arguments, result = ", ".join(map("{}: {}".format, names, types)), op.result_types[0]
    module = tfdialect.parse(f"""func.func @main({arguments}) -> {result} {{
      %0 = "tf.{kind}"({", ".join(names)}) : ({", ".join(types)}) -> {result}
      return %0 : {result}
    }}""")
    tfdialect.run_passes(module, "tf-to-stablehlo")
    return compiled(tfdialect.to_text(module))(inputs)[0]


@pytest.mark.parametrize(("kind", "indices"), [("Gather", ROWS[:, 0]), ("GatherNd", ROWS)])
def test_gather_gives_zeros(kind, indices):
    assert_same(lowered(kind, X, indices), *in_tensorflow("GatherNd", [X, ROWS], IGNORE))


@pytest.mark.parametrize("kind", ["TensorScatterUpdate", "TensorScatterSub", "TensorScatterMax"])
def test_scatter_leaves_the_tensor(kind):
    inputs = [X, ROWS, f(5, 2)]
    assert_same(lowered(kind, *inputs), *in_tensorflow(kind, inputs, IGNORE))
