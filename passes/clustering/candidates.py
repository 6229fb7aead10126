"""The policy for one node: whether XLA may compile it, and if not, why."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache

from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Operation

from tfdialect.dialects import executor, tf, tf_type
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, fed_names
from tfdialect.ir import attrs, types
from tfdialect.ir.devices import DeviceName, parse_device
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from ..analysis import xla_kernels
from ..analysis.xla_kernels import DeviceType
from . import xla_ops

MAX_CALL_DEPTH = 50

# XLA has kernels for these, which a user may ask for. Clustering must not pick them by itself.
_UNWANTED = {
    "_Arg|_Retval": "an argument or a result of the graph",
    "|".join(sorted(PLACEHOLDERS)): "an input, which may be fed",
    "Random(Uniform(Int)?|Shuffle|StandardNormal)|(Parameterized)?TruncatedNormal|Multinomial": (
        "XLA would draw other random numbers"
    ),
    "Assert|CheckNumerics": "XLA would skip the check",
    "Stack.*V2|TensorArray.*": "a stack or a TensorArray cannot pass into or out of XLA",
    "SelfAdjointEigV2|Svd|Qr|MatrixInverse|MatrixSolve|ResizeBilinearGrad|NonMaxSuppressionV[34]": (
        "slow or inaccurate in XLA"
    ),
    "Unique(V2)?|Collective.*|SymbolicGradient": "XLA compiles it only as part of a whole program",
}
_STRUCTURE = (executor.GraphOp, executor.IslandOp, executor.FetchOp, executor.YieldOp, tf.YieldOp, ReturnOp)


@dataclass(frozen=True)
class Reason:
    """Why a node is in no cluster. Reports group nodes by `summary`."""

    summary: str
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.summary}: {self.detail}" if self.detail else self.summary


@dataclass(frozen=True)
class CandidateOptions:
    jit_level: int = 2
    cpu_global_jit: bool = True
    fusion_only: bool = False
    allow_ops: tuple[str, ...] = ()
    exclude_ops: tuple[str, ...] = ()
    fuel: int | None = None


def full_device(text: str) -> DeviceName | None:
    """What a name leaves open is as on one machine. A node with no device is on the CPU."""
    if (name := parse_device(text)) is None:
        return None
    return DeviceName(
        name.job or "localhost", name.replica or 0, name.task or 0, name.type or "CPU", name.id or 0
    )


def requires_compilation(device: DeviceName | None) -> bool:
    return device is not None and device.type in ("XLA_CPU", "XLA_GPU")


def compile_request(op: Operation, symbols: SymbolTable) -> bool | None:
    """`_XlaCompile` on the node, or else on the function that it calls."""
    requested = attrs.get_bool(op, "_XlaCompile")
    if requested is None and isinstance(op, tf.CallOp):
        return attrs.get_bool(op.functions(symbols)[0], "tf._XlaCompile")
    return requested


@cache
def _unwanted(kind: str) -> Reason | None:
    return next((Reason(why) for pattern, why in _UNWANTED.items() if re.fullmatch(pattern, kind)), None)


class _Compilability:
    """Whether XLA can compile an op and all that it calls, on one type of device."""

    def __init__(self, symbols: SymbolTable, device: DeviceType, excluded: tuple[str, ...]):
        self._symbols, self._excluded = symbols, excluded
        self._device: DeviceType = device
        self._functions: dict[FuncOp, Reason | int] = {}
        """The obstacle in each, or else the depth of its calls."""

    def obstacle(self, op: Operation) -> Reason | None:
        if (reason := self._own_obstacle(op)) is not None:
            return reason
        for callee in self._symbols.callees(op):
            if callee not in self._functions:
                for function in self._symbols.callees_first(callee, self._functions):
                    self._functions[function] = self._check(function)
            if isinstance(found := self._functions[callee], Reason):
                return found
        return None

    def _own_obstacle(self, op: Operation) -> Reason | None:
        if not isinstance(op, tf.TFOp):
            if isinstance(op, executor.NodeOp):
                return Reason("v1 control flow, which XLA cannot compile")
            return Reason("no XLA kernel")
        elements = [types.plain_element(value.type) for value in (*op.operands, *op.results)]
        if op.kind in self._excluded:
            return Reason("excluded by `exclude-ops`")
        if not isinstance(op, tf.FunctionalOp) and not xla_kernels.has_kernel(op.kind, self._device):
            return _unwanted(op.kind) if op.kind in PLACEHOLDERS else Reason("no XLA kernel")
        if (reason := _unwanted(op.kind)) is not None:
            return reason
        if tf_type.string in elements or tf_type.variant in elements:
            return Reason("strings and variants cannot pass into or out of XLA")
        has_resource = any(types.is_resource(value.type) for value in (*op.operands, *op.results))
        if has_resource and xla_ops.facts(op.kind).isdisjoint(("reads", "writes")):
            return Reason("it passes a resource on, and XLA can only read and write variables")
        if isinstance(op, tf.IdentityOp) and types.is_ref(op.input.type):
            return Reason("it forwards a reference to a variable, which XLA would copy")
        if not isinstance(op, tf.FunctionalOp) and not xla_ops.takes_types(op, self._device):
            return Reason("no XLA kernel for its types", ", ".join(dict.fromkeys(map(str, elements))))
        return None

    def _check(self, function: FuncOp) -> Reason | int:
        def refusal(why: str) -> Reason:
            return Reason("it runs a function that XLA cannot compile", f"@{function.sym_name.data} {why}")

        if function.is_declaration:
            return refusal("has no body")
        if attrs.get_bool(function, "tf._noinline"):
            return Reason("it runs a function that is marked `_noinline`", f"@{function.sym_name.data}")
        depth = 1
        for op in walk(function.body):
            if isinstance(op, _STRUCTURE):
                continue
            reason = self._own_obstacle(op)
            if reason is None and any(types.is_resource(value.type) for value in op.operands):
                reason = Reason("it uses a resource, whose order cannot be checked inside a function")
            if reason is not None:
                return refusal(f"has '{op.name}': {reason}")
            for callee in self._symbols.callees(op):
                found = self._functions.get(callee, refusal("is recursive"))
                if isinstance(found, Reason):
                    return found
                depth = max(depth, found + 1)
        return depth if depth <= MAX_CALL_DEPTH else refusal(f"nests calls deeper than {MAX_CALL_DEPTH}")


def _needed_at_compile_time(view: GraphView) -> set[int]:
    needed: set[int] = set()
    for node in reversed(range(len(view))):
        inputs = view.inputs[node]
        if "metadata" not in xla_ops.facts(view.kind(node)):
            indices = range(len(inputs)) if node in needed else xla_ops.constant_operands(view.ops[node])
            needed.update(inputs[index].node for index in indices)
    return needed


def _is_loop_pivot(view: GraphView, node: int) -> bool:
    """The Identity that anchors a loop body's constants. In a cluster it would make them wait for it."""
    if not view.is_a(node, tf.IdentityOp) or not view.is_a(
        switch := view.inputs[node][0].node, executor.SwitchOp
    ):
        return False
    is_in_loop = view.is_a(view.inputs[switch][1].node, executor.LoopCondOp)
    return is_in_loop and any(view.is_a(user, tf.ConstOp) for user in view.successors[node])


def _not_asked_for(kind: str, device: DeviceName, options: CandidateOptions) -> Reason | None:
    if options.jit_level <= 0:
        return Reason("auto-clustering is off, and it is not marked `_XlaCompile`")
    if device.type == "CPU" and not options.cpu_global_jit:
        return Reason("it is on the CPU, and `cpu-global-jit` is off")
    is_listed = kind in options.allow_ops or (options.fusion_only and "fusible" in xla_ops.facts(kind))
    if (options.fusion_only or options.allow_ops) and not is_listed:
        return Reason("not a fusible op" if options.fusion_only else "not among `allow-ops`")
    return None


def exclusions(
    function: FuncOp,
    view: GraphView,
    symbols: SymbolTable,
    options: CandidateOptions,
    racing: Collection[int],
) -> dict[int, Reason]:
    """The reason for each node that is not a candidate."""
    checkers = {kind: _Compilability(symbols, kind, options.exclude_ops) for kind in ("CPU", "GPU")}
    fed, constant = set(fed_names(function)), _needed_at_compile_time(view)

    def reason_for(node: int) -> Reason | None:
        op, device = view.ops[node], full_device(view.device(node))
        if device is None or (checker := checkers.get((device.type or "").removeprefix("XLA_"))) is None:
            return Reason("XLA does not cluster on its device", view.device(node))
        if (reason := checker.obstacle(op)) is not None:
            return reason
        if fed and view.name(node) in fed:
            return _unwanted("Placeholder")
        if requires_compilation(device):
            return None
        if (requested := compile_request(op, symbols)) is False:
            return Reason("marked `_XlaCompile=false`")
        if node in constant and isinstance(op, tf.TFOp) and op.signature and op.signature.stateful:
            return Reason("it is stateful, and XLA needs its value at compile time")
        if node in racing:
            return Reason("XLA could lose another update of its variable that runs at the same time")
        if _is_loop_pivot(view, node):
            return Reason("the constants of a loop's body hang on it")
        return None if requested else _not_asked_for(view.kind(node), device, options)

    reasons = {node: reason for node in range(len(view)) if (reason := reason_for(node)) is not None}
    if options.fuel is not None:
        candidates = [node for node in range(len(view)) if node not in reasons]
        reasons.update(dict.fromkeys(candidates[options.fuel :], Reason("`fuel` ran out")))
    return reasons
