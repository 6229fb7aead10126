"""Compares an op's kernel, shape rule and verifier with what TensorFlow's own kernel does.

    cases = Cases()
    cases.add("Split", i(-1), f(2, 4), num_split=2)
    test_kernel = cases.test()

Where TensorFlow refuses a case, so must we. Where it does not, the op must verify, and its shape rule must
allow the results, however little it is told of the operands.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import pytest
from xdsl.dialects.builtin import DictionaryAttr, ModuleOp

from tfdialect.dialects import inference
from tfdialect.dialects import tf as dialect
from tfdialect.ir import arrays, dims, dtypes, facts, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.marks import VERSIONS
from tfdialect.runtime import kernels

from .tensorflow import tf

RANDOM = np.random.default_rng(0)
COVERED = set()
"""The kinds that some imported test module has a case for."""
CASES = {}
"""Their cases, by kind."""


def f(*shape):
    return np.asarray(RANDOM.uniform(-2, 2, shape), np.float32)


def positive(*shape):
    return np.asarray(np.abs(f(*shape)) + 0.1, np.float32)


def i(value):
    return np.array(value, np.int32)


def assert_same(ours, theirs, tolerance=None):
    assert (ours.shape, ours.dtype) == (theirs.shape, theirs.dtype)
    if ours.dtype.name == "bfloat16":
        ours, theirs, tolerance = ours.astype(np.float32), theirs.astype(np.float32), tolerance or 2e-2
    if ours.dtype.kind in "fc":
        tolerance = (1e-5 if ours.itemsize > 2 else 4e-3) if tolerance is None else tolerance
        np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance)
    else:
        np.testing.assert_array_equal(ours, theirs)


def _tensor(value):
    is_text = not tf.is_tensor(value) and np.asarray(value).dtype.hasobject
    return tf.constant(value, tf.string) if is_text else tf.convert_to_tensor(value)


def _array(tensor):
    value = np.array(tensor.numpy(), object if tensor.dtype == tf.string else None)
    return value.view(value.dtype[0]) if tensor.dtype.is_quantized and value.dtype.names else value


def _element(dtype):
    return dtypes.by_number[dtype.as_datatype_enum].element


def _each(function, value):
    return [function(item) for item in value] if isinstance(value, list) else function(value)


def _in_old_graph(kind, tensors, attributes, producer):
    """TensorFlow still has the kernels of some retired ops, for graphs of their time."""
    from tensorflow.python.framework import op_def_library, op_def_registry

    signature = op_def_registry.get(kind)
    names = [argument.name for argument in signature.input_arg]
    attributes = {each.name: None for each in signature.attr if each.HasField("default_value")} | attributes
    with tf.Graph().as_default() as graph:
        tf.import_graph_def(tf.compat.v1.GraphDef(versions={"producer": producer}))
        inputs = {name: each.numpy() for name, each in zip(names, tensors, strict=True)}
        results = tf.nest.flatten(op_def_library.apply_op(kind, **inputs, **attributes))
        return [np.asarray(each) for each in tf.compat.v1.Session(graph=graph).run(results)]


def in_tensorflow(kind, inputs, attributes):
    """By the call that `tf.raw_ops` makes, which also takes private ops and attributes' true names."""
    from tensorflow.python import pywrap_tfe
    from tensorflow.python.eager import context
    from tensorflow.python.framework import op_def_registry, ops

    context.ensure_initialized()
    tensors = [_each(_tensor, each) for each in inputs]
    signature = op_def_registry.get(kind)
    if signature.HasField("deprecation"):
        return _in_old_graph(kind, tensors, attributes, signature.deprecation.version - 1)
    implied = {argument.type_attr for argument in signature.input_arg}
    defaults = {each.name: each.default_value.type for each in signature.attr if each.name not in implied}
    attributes = {name: tf.as_dtype(number) for name, number in defaults.items() if number} | attributes
    flat = [item for pair in attributes.items() for item in pair]
    try:
        results = pywrap_tfe.TFE_Py_FastPathExecute(context.context(), kind, None, *tensors, *flat)
    except ops.core._NotOkStatusException as error:
        raise ops.core._status_to_exception(error) from None
    return [_array(each) for each in tf.nest.flatten(results)]


def _constant(value):
    tensor = _tensor(value)
    return dialect.ConstOp(_array(tensor), _element(tensor.dtype))


def build(kind, inputs, attributes):
    """The op on constants, as in an imported graph, with its result types inferred."""
    given = {
        name: _each(lambda item: _element(item) if isinstance(item, tf.DType) else item, value)
        for name, value in attributes.items()
    }
    op = dialect.op_class(kind)(*(_each(_constant, each) for each in inputs), **given)
    ModuleOp([*(value.owner for value in op.operands), op], {VERSIONS: DictionaryAttr({})})
    return op


def _evaluate(op):
    return kernels.evaluate(op, [arrays.to_array(dialect.constant_value(value)) for value in op.operands])


def here(kind, inputs, attributes):
    return _evaluate(build(kind, inputs, attributes))


def _check_shape_rule(op, results):
    whole = [dialect.known_fact(value) for value in op.operands]
    vaguer = facts.Fact.without_items, lambda x: facts.Fact(dims.same_rank(x.shape)), lambda x: facts.UNKNOWN
    told = [whole, *(list(map(forget, whole)) for forget in vaguer)]
    told += [[*whole[:at], forget(x), *whole[at + 1 :]] for at, x in enumerate(whole) for forget in vaguer]
    for operands in told:
        for fact, result in zip(inference.infer_results(op, operands), results, strict=True):
            assert types.shapes_compatible(fact.shape, result.shape), f"inferred {fact} from {operands}"


class Case(NamedTuple):
    kind: str
    inputs: tuple
    attributes: dict
    tolerance: float | None
    compare: Callable | None
    hlo: float | bool | None = None
    """The tolerance of the op's lowering, or False to leave the case out for that."""
    reference: Callable = in_tensorflow

    def check(self):
        """Whether TensorFlow took the case."""
        try:
            expected = self.reference(*self[:3])
        except tf.errors.UnimplementedError:  # Such as a rank or a layout that its CPU kernel leaves out.
            return False
        except (tf.errors.InvalidArgumentError, tf.errors.InternalError, tf.errors.OutOfRangeError) as error:
            try:
                op = build(*self[:3])
                op.verify_()
                _evaluate(op)
            except CompileError:
                return False
            raise AssertionError(f"only TensorFlow refuses it: {error.message}") from None
        op = build(*self[:3])
        op.verify_()
        results = _evaluate(op)
        if self.compare:
            self.compare(results, expected)
        else:
            for ours, theirs in zip(results, expected, strict=True):
                assert_same(ours, theirs, self.tolerance)
        _check_shape_rule(op, results)
        return True


class Cases(dict):
    def add(
        self,
        kinds,
        *inputs,
        _tolerance=None,
        _compare=None,
        _hlo=None,
        _reference=in_tensorflow,
        **attributes,
    ):
        """An input is an array, a tensor (for a quantized type) or a list of them, and a type a `tf.DType`.

        `_compare(ours, theirs)` asserts on the lists of results, where they need not be equal.
        `_reference` stands in for `in_tensorflow`, for an op that has no kernel on the CPU.
        """
        for kind in kinds.split():
            COVERED.add(kind)
            self.setdefault(kind, []).append(
                Case(kind, inputs, attributes, _tolerance, _compare, _hlo, _reference)
            )
            CASES.setdefault(kind, []).append(self[kind][-1])

    def test(self):
        """A test for each kind. Call it after the last `add`."""

        @pytest.mark.parametrize("kind", sorted(self))
        def test_kernel(kind):
            compared = 0
            for case in self[kind]:
                try:
                    compared += case.check()
                except Exception as error:
                    error.add_note(f"in {kind}{case.inputs} with {case.attributes}"[:1500])
                    raise
            assert compared, "TensorFlow refuses every case"

        return test_kernel
