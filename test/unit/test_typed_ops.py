"""The classes of ops: their fields, constructors and IRDL definitions, and the hooks that define them."""

import runpy

import numpy as np
import pytest
from xdsl.dialects.builtin import TensorType, UnrankedTensorType, f16, f32, i1, i32
from xdsl.ir import Block
from xdsl.irdl import IRDLOperation

import tfdialect
from support.commands import ROOT
from tfdialect.dialects import definitions, device, executor, hooks, op_table, tf
from tfdialect.dialects.tf import fields


def arguments(*shapes, element=f32):
    return Block(arg_types=[TensorType(element, shape) for shape in shapes]).args


def test_fields_are_named_as_in_the_signature():
    a, b, c = arguments([2, 3], [4, 3], [4, 3])
    op = tf.MatMulOp(a, b, transpose_b=True)
    assert (op.a, op.b, op.transpose_a, op.transpose_b, op.T) == (a, b, False, True, f32)
    assert op.product is op.results[0] and "transpose_a" not in op.properties
    op.b, op.transpose_a = c, True
    assert tuple(op.operands) == (a, c) and op.transpose_a is True


def test_lists_of_operands_and_results():
    x, y = arguments([2], [2])
    axis = tf.ConstOp(np.int32(0))
    concat = tf.ConcatV2Op([x, y], axis)
    assert (tuple(concat.values), concat.axis, concat.N) == ((x, y), axis.output, 2)
    parts = tf.SplitOp(axis, x, num_split=2)
    assert len(parts.output) == parts.num_split == 2 and not parts.attributes
    stitch = tf.ParallelDynamicStitchOp([axis, axis], [x, y])
    assert tuple(stitch.data) == (x, y)


def test_result_types_are_inferred():
    x, y = arguments([2, 1], [3])
    assert tf.SquareOp(x).y.type == x.type
    assert tf.LessOp(x, y).z.type == TensorType(i1, [2, 3])
    assert tf.CastOp(x, DstT=f16).y.type.element_type == f16
    assert tf.SquareOp(x, result_types=[UnrankedTensorType(f32)]).y.type == UnrankedTensorType(f32)
    assert tf.ConstOp(np.zeros((2, 5), np.int32)).output.type == TensorType(i32, [2, 5])


def test_mistakes_are_named():
    (x,) = arguments([2])
    with pytest.raises(TypeError, match="requires attribute 'DstT'"):
        tf.CastOp(x)
    with pytest.raises(TypeError, match=r"takes the operands \(a, b\)"):
        tf.MatMulOp(x)
    with pytest.raises(AttributeError, match="did you mean 'MatMulOp'"):
        _ = tf.MatmulOp


def test_a_misspelt_op_gets_a_warning(capsys):
    tfdialect.parse('func.func @f(%x: tensor<f32>) {\n "tf.Squar"(%x) : (tensor<f32>) -> ()\n return }')
    assert "<input>:2:2: warning: unknown op 'tf.Squar'; did you mean 'tf.Square'?" in capsys.readouterr().err
    tfdialect.parse('func.func @f(%x: tensor<f32>) {\n "tf.Reul"(%x) : (tensor<f32>) -> ()\n return }')
    assert "did you mean 'tf.Relu'?" in capsys.readouterr().err
    tf.create("QuiteMyOwn")
    assert not capsys.readouterr().err


def test_every_op_is_an_irdl_op():
    for dialect in tf.dialect(), executor.DIALECT, device.DIALECT:
        for cls in dialect.operations:
            assert issubclass(cls, IRDLOperation) and cls.get_irdl_definition().name == cls.name
    a, b = arguments([2, 2], [2, 2])
    op = tf.MatMulOp.build(operands=[a, b], result_types=[a.type])
    assert [name for name, _ in op.get_irdl_definition().operands] == ["a", "b"] and op.b is b
    op.get_irdl_definition().verify(op)


def test_no_field_is_hidden():
    for kind in op_table.known_ops():
        assert not [name for name in fields.accessors(kind) if hasattr(tf.TFOp, name)], kind


def test_the_stub_is_current():
    script = runpy.run_path(ROOT / "scripts/generate_op_stubs.py")
    assert script["TARGET"].read_text() == script["stub_text"]()


@pytest.mark.parametrize("hook_name", ["verify", "infer", "compute", "execute", "decompose", "lower"])
def test_hooks_fit_their_signatures(hook_name):
    leading = hook_name in ("execute", "decompose", "lower")
    for kind in definitions.homes():
        hook = getattr(definitions.definition(kind), hook_name)
        if not callable(hook) or kind not in op_table.known_ops():
            continue
        positional, keywords = hooks.parameters(hook)
        groups = fields.groups(kind, "operands")
        assert leading + len(groups) in positional or any(group.variadic for group in groups), kind
        known = {*hooks.PROVIDED, *fields.attribute_kinds(kind)}
        assert {name for name, is_required in keywords.items() if is_required} <= known, kind


def test_each_definition_is_found_without_importing_it():
    for path in (ROOT / "tfdialect/ops").glob("*.py"):
        text = path.read_text()
        assert text.count("define(") == text.count("\ndefine("), f"{path.name}: call define at the top level"
    assert all(definitions.definition(kind) for kind in definitions.homes())


def test_an_op_whose_name_starts_with_an_underscore_has_a_public_class():
    assert (tf.InternalSendOp.name, tf.SendOp.name) == ("tf._Send", "tf.Send")
    assert all(
        getattr(tf, tf.class_name(kind)).kind == kind for kind in op_table.known_ops() if kind[0] == "_"
    )
