"""Where an op may break its own constraints: a graph that TensorFlow loads and runs must verify."""

from collections.abc import Iterator

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from ..ir import types
from ..ir.diagnostics import OpError
from ..ir.dims import Contradiction
from ..ir.marks import VERSIONS
from ..ir.symbols import is_private
from ..ir.traversal import walk

_SWITCHES = ("tf_executor.Switch", "tf_executor._SwitchN")


class _OnlyInMlir(Contradiction):
    pass


def require_in_mlir(holds: object, message: str) -> None:
    """`require`, for a constraint that upstream's verifier has and TensorFlow's kernel has not."""
    if not holds:
        raise _OnlyInMlir(message)


def _may_skip_its_ops(op: Operation) -> bool:
    if op.name == "tf_executor.graph":
        return any(node.name in _SWITCHES for node in walk(op))
    return is_private(op) if isinstance(op, FuncOp) else op.dialect_name() in ("tf", "scf")


def _ancestors(op: Operation) -> Iterator[Operation]:
    while (parent := op.parent_op()) is not None:
        yield (op := parent)


def was_graph(op: Operation) -> bool:
    """Whether `op` is in a module that was imported from a graph."""
    return any(isinstance(each, ModuleOp) and VERSIONS in each.attributes for each in _ancestors(op))


def is_excused(op: Operation, broken: Contradiction) -> bool:
    """A branch of a graph may be meant for other shapes than it gets."""
    return was_graph(op) and (isinstance(broken, _OnlyInMlir) or any(map(_may_skip_its_ops, _ancestors(op))))


def require_inferred(op: Operation, inferred: Attribute) -> None:
    """For an op whose one result type upstream's verifier infers. It reports a mismatch as two errors."""
    stated = op.results[0].type
    if not types.shapes_compatible(types.shape_of(inferred), types.shape_of(stated)) and not was_graph(op):
        message = (
            f"inferred type(s) '{inferred}' are incompatible with return type(s) of operation '{stated}'"
        )
        raise OpError(op, message).also(OpError(op, "failed to infer returned types"))
