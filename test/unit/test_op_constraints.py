"""The constraints of the op table, and the ops that passes make."""

import re

import pytest

import tfdialect
from support.commands import ROOT
from tfdialect.dialects import op_table, tf
from tfdialect.dialects.tf import constraints, signature_checks
from tfdialect.ir import dtypes, types
from tfdialect.runtime.program import can_run

TENSORS = [constraints.describe(types.scalar_type(each.element)) for each in dtypes.ALL]


def test_every_constraint_is_understood():
    for words in filter(None, (op_table.DATA / "constraints.txt").read_text().splitlines()):
        if "tensor of" not in words:
            assert constraints.attribute_test(words) is not None
            continue
        for alternative in re.search("tensor of (.*) values", words)[1].split(" or "):
            assert any(constraints.allows_type(f"tensor of {alternative} values", each) for each in TENSORS)


def test_the_words_for_a_type_allow_just_that_type():
    for dtype, tensor in zip(dtypes.ALL, TENSORS, strict=True):
        if dtype.number < dtypes.REF_OFFSET:
            words = constraints.type_words([dtype])
            assert {each for each in TENSORS if constraints.allows_type(words, each)} == {tensor}


def test_every_default_satisfies_its_signature():
    for kind in op_table.known_ops():
        op = tf.create(kind)
        for name, attribute in op.signature.attrs.items() if op.signature else ():
            if attribute.default is not None:
                op.properties[name] = attribute.default
                signature_checks.verify_attribute(op, attribute)


def test_indices_of_two_widths_are_not_saved(tmp_path):
    module = tfdialect.parse("""
    func.func @main(%x: tensor<4xf32>, %a: tensor<1xi32>, %b: tensor<1xi64>) -> tensor<?xf32> {
      %0 = "tf.Slice"(%x, %a, %b) : (tensor<4xf32>, tensor<1xi32>, tensor<1xi64>) -> tensor<?xf32>
      return %0 : tensor<?xf32>
    }""")
    with pytest.raises(tfdialect.CompileError, match="DT_INT32 and DT_INT64"):
        tfdialect.save(module, tmp_path / "graph.pb")


def test_every_op_that_a_pass_makes_can_run():
    making = re.compile(
        r'\btf\.(\w+?)(?:Op)?\(|\w\.([A-Z]\w+)\(|\b(?:create|build|become|call|op_class)\(\s*"(\w+)"'
    )
    sources = [*(ROOT / "passes").rglob("*.py"), *(ROOT / "tfdialect").rglob("*.py")]
    made = {"".join(groups) for path in sources for groups in making.findall(path.read_text())}
    made = {kind for name in made for kind in (name, f"{name}Op") if kind in op_table.known_ops()}
    assert {"NonMaxSuppressionV4", "AssignVariableOp", "ConcatV2"} <= made
    assert not sorted(kind for kind in made - {"Yield", "Fact"} if not can_run(tf.create(kind)))
