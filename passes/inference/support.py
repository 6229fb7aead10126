"""The ops that each converter takes, from data/converter_ops.tsv (see scripts/generate_converter_ops.py)."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation
from xdsl.pattern_rewriter import RewritePattern

from tfdialect.dialects import op_table, tf
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite.decomposition import decompose

from ..base import Pass, PatternPass
from .misread import misread_form

_MOST_NAMED = 3


@cache
def _table() -> dict[str, frozenset[str]]:
    rows = (
        line.split("\t") for line in (op_table.DATA / "converter_ops.tsv").read_text("utf-8").splitlines()
    )
    return {converter: frozenset(kinds.split()) for converter, kinds in rows}


def _takes(converter: str, op: tf.TFOp) -> bool:
    """With no converter, whether TensorFlow can run `op` in another process than the one that made it."""
    if not converter:
        return not op.definition.retired and not (op.signature and "token" in op.signature.attrs)
    if converter not in _table():
        raise CompileError(f"unknown converter '{converter}'; they are {', '.join(_table())}")
    return op.kind in _table()[converter]


@dataclass(frozen=True)
class DecomposeUnsupportedOps(PatternPass):
    """Build the ops that `converter` lacks from simpler ones, where they have a decomposition.

    `converter` is `tf2onnx`, `tflite`, `openvino` or `opencv`. `also` names ops that it takes only in
    some forms.
    """

    name = "tf-decompose-unsupported-ops"

    converter: str = ""
    also: tuple[str, ...] = ()

    def patterns_for(self, op: Operation) -> Sequence[RewritePattern]:
        if not isinstance(op, tf.TFOp) or op.definition.decompose is None:
            return []
        return [decompose] if op.kind in self.also or not _takes(self.converter, op) else []


@dataclass(frozen=True)
class RequireSupportedOps(Pass):
    """Fail if there is an op that `converter` lacks or gets wrong, and name the nodes of each.

    With no `converter`, fail on what today's TensorFlow cannot run: retired ops, and calls of Python.
    """

    name = "tf-require-supported-ops"

    converter: str = ""

    def run(self, module: ModuleOp) -> None:
        lacking: dict[str, list[Operation]] = {}
        for op in ops_of_type(module, tf.TFOp):
            if not _takes(self.converter, op):
                lacking.setdefault(op.kind, []).append(op)
            elif form := misread_form(self.converter, op):
                lacking.setdefault(f"{op.kind} {form}", []).append(op)
        if lacking:
            raise Unsupported(self.converter or "TensorFlow", lacking)


class Unsupported(CompileError):
    def __init__(self, consumer: str, lacking: dict[str, list[Operation]]):
        super().__init__(f"{consumer} cannot take {', '.join(lacking)}")
        self.ops = [op for ops in lacking.values() for op in ops]
        for kind, ops in lacking.items():
            named = list({op.location: op for op in ops}.values())[:_MOST_NAMED]  # Unrolled ops share a name.
            for op in named:
                more = len(ops) - len(named) if op is named[-1] else 0
                self.note(f"its op is {kind}" + f", as is that of {more} more" * (more > 0), op)
