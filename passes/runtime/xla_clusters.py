"""The passes that find the calls which XLA compiles for a CPU or a GPU."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import ClusterOp, returning
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.marks import COMPILE_DEVICE_TYPE
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import enclosing, ops_of_type, walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import inherited_attributes

from ..base import Pass
from ..transforms.unwrap import unwrap_all

_PARTITIONED_CALLS = (tf.PartitionedCallOp, tf.StatefulPartitionedCallOp)


def _entry_functions(symbols: SymbolTable) -> list[FuncOp]:
    markers = ("tf.entry_function", "tf_saved_model.initializer_type")
    entries = [each for each in symbols.functions() if any(attrs.has(each, marker) for marker in markers)]
    # The `main` of a graph that was imported with no list of outputs has neither.
    return entries or [each for each in symbols.functions() if each.sym_name.data == "main"]


def _reached(
    roots: Sequence[FuncOp], symbols: SymbolTable, enters: Callable[[Operation], bool]
) -> Iterator[tuple[FuncOp, Operation]]:
    """Each op of `roots` and of the functions of the ops that it `enters`, with the root that led to it."""
    seen = set(roots)
    pending = [(root, root) for root in reversed(roots)]
    while pending:
        root, function = pending.pop()
        for op in walk(function.body):
            yield root, op
            for callee in symbols.callees(op) if enters(op) else ():
                if callee not in seen:
                    seen.add(callee)
                    pending.append((root, callee))


def _is_compiled_call(op: Operation) -> bool:
    return isinstance(op, _PARTITIONED_CALLS) and attrs.has(op, COMPILE_DEVICE_TYPE)


@dataclass(frozen=True)
class XlaValidateInputs(Pass):
    """Refuse entry functions that call each other, or that are themselves marked for compilation."""

    name = "tf-xla-validate-inputs"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        entries = _entry_functions(symbols)
        is_entry = set(entries)
        for root, op in _reached(entries, symbols, lambda op: True):
            if not is_entry.isdisjoint(symbols.callees(op)):
                raise CompileError(
                    "the bridge expects no nested calls of entry functions as they prevent graph traversal "
                    "in some passes from working correctly",
                    root,
                )
        for entry in entries:
            if attrs.has(entry, COMPILE_DEVICE_TYPE):
                raise CompileError("the bridge does not support top-level compilation marker.", entry)


@dataclass(frozen=True)
class XlaClusterFormation(Pass):
    """Wrap each outermost partitioned call that has `_xla_compile_device_type` in a `tf_device.cluster`.

    The functions of the partitioned calls that are not compiled get `tf._noinline`.
    """

    name = "tf-xla-cluster-formation"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        reached = _reached(_entry_functions(symbols), symbols, lambda op: not _is_compiled_call(op))
        calls = [
            op for _, op in reached if isinstance(op, _PARTITIONED_CALLS) and not enclosing(op, ClusterOp)
        ]
        clusters: dict[Operation, Sequence[SSAValue]] = {}
        for call in calls:
            if not _is_compiled_call(call):
                attrs.put(symbols.callee(call, "f"), "tf._noinline", True)
                continue
            attributes = {
                **inherited_attributes(call, whole=True),
                "_cluster_outlined_function_name": attrs.get_symbol(call, "f") or "",
                "allow_soft_placement": True,
            }
            cluster = ClusterOp(returning(call.clone()), attributes, call.location)
            clusters[call] = edit.insert_before(call, cluster).results
        edit.replace_ops(clusters)


@dataclass(frozen=True)
class XlaInlineDeviceOps(Pass):
    """Replace each `tf_device.cluster` by its ops."""

    name = "tf-xla-inline-device-ops"

    def run(self, module: ModuleOp) -> None:
        unwrap_all(ops_of_type(module, ClusterOp))
