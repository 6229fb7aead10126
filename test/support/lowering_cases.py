"""Compares an op's `lower` and `decompose` with its kernel, on the kernel's own cases, through jaxlib.

Each operand is an argument of the compiled function, unless the hook needs it to be a constant. A hook may
reject a case, as long as it takes another. `cases.add(..., _hlo=1e-3)` sets the tolerance for a case, and
`_hlo=False` leaves it out.
"""

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Block, Region

import tfdialect
from tfdialect.dialects import tf
from tfdialect.ir import arrays, functions, types
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.dims import Contradiction
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type
from tfdialect.ir.verifier import verify
from tfdialect.lowering import Hlo
from tfdialect.lowering.emitter import Unconverted
from tfdialect.lowering.liveness import remove_dead_code
from tfdialect.rewrite import edit
from tfdialect.runtime import kernels

from .jaxlib import compiled
from .kernel_cases import assert_same, build


def _is_fault(error):
    """An op that does not verify, or a Python error, is no reason to reject a case."""
    while error.__cause__ is not None:
        error = error.__cause__
    return not isinstance(error, Contradiction) or "'stablehlo." in str(error)


class Batch:
    """One function for many cases, since compiling it takes far longer than all the rest."""

    def __init__(self):
        self.block = Block()
        self.hlo = Hlo(self.block, SymbolTable(ModuleOp([])))
        self.feeds, self.results, self.checks, self.rejections = {}, [], [], []

    def add(self, case, hook):
        """Whether the hook, `lower` or `decompose`, took the case."""
        try:
            op = build(*case[:3])
            inputs = [arrays.to_array(tf.constant_value(value)) for value in op.operands]
            expected = kernels.evaluate(op, inputs)
        except (CompileError, TypeError, ValueError):
            return False
        if case.hlo is False or any(each.dtype.hasobject for each in (*inputs, *expected)):
            return False
        if not any(each.size for each in expected):
            return False  # The conversion gives empty results without asking the hook.
        for result in op.results:
            edit.set_type(result, types.with_shape(result.type, None))
        results = self._apply(op, hook, inputs, set())
        if results is None:
            constant = set(range(len(inputs)))
            results = self._apply(op, hook, inputs, constant)
            for index in range(len(inputs)) if results is not None else ():
                if (found := self._apply(op, hook, inputs, constant - {index})) is not None:
                    results, constant = found, constant - {index}
        if results is not None:
            self.checks.append((case, hook, len(self.results), expected, [each.bounded for each in results]))
            self.results += [each.bounded.padded if each.bounded else each for each in results]
        return results is not None

    def _apply(self, op, hook, inputs, constant):
        hlo, operands = self.hlo, [self.hlo.constant(each) for each in inputs]
        for index in set(range(len(inputs))) - constant:
            operands[index] = hlo.stand_in(operands[index].type)
            self.feeds[operands[index].value] = inputs[index]
        hlo.source = op
        try:
            with hlo.attempt():
                return getattr(hlo, hook)(op, operands, hlo.infer(op, operands))
        except Contradiction as error:
            if _is_fault(error):
                raise
            self.rejections.append(str(error))
            return None

    def check(self):
        self.block.add_op(end := functions.make_return([*map(self.hlo.value_of, self.results)]))
        remove_dead_code(self.block)
        assert not [op.cause for op in ops_of_type(self.block, Unconverted)]
        fed = [value for value in self.feeds if value.first_use is not None]
        arguments = edit.add_arguments(self.block, [value.type for value in fed])
        edit.replace_values(dict(zip(fed, arguments, strict=True)))
        type_ = functions.function_type(self.block.arg_types, end.operand_types)
        module = ModuleOp([functions.make_function("main", type_, Region(self.block), private=False)])
        verify(module)
        computed = compiled(tfdialect.to_text(module))([self.feeds[value] for value in fed])
        for case, hook, start, expected, bounds in self.checks:
            # The sizes of padded results are under test in test_bounded_lowerings.py.
            results = [
                ours.take(range(theirs.shape[bound.axis]), bound.axis) if bound else ours
                for ours, theirs, bound in zip(computed[start:], expected, bounds, strict=False)
            ]
            try:
                _compare(case, results, expected)
            except Exception as error:
                error.add_note(f"in the `{hook}` of {case.kind}{case.inputs} with {case.attributes}"[:1500])
                raise


def _compare(case, results, expected):
    if case.compare:
        return case.compare(results, expected)
    for ours, theirs in zip(results, expected, strict=True):
        assert_same(ours, theirs, case.hlo or case.tolerance)
