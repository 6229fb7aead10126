"""Makes each cluster a function of values, by moving its variable accesses out to the host."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import device, tf
from tfdialect.ir import attrs, functions, types
from tfdialect.ir.marks import ANONYMOUS_NAME, COMPILE_DEVICE_TYPE, OUTSIDE_COMPILATION
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import blocks_of, enclosing, ops_of_type, walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import literal

from ..analysis.aliases import UNKNOWN, Aliases
from ..base import Pass
from .hoisting import FunctionHoister, hoist_from_regions
from .promotion import promote, usages


def _is_for_tpu(cluster: Operation) -> bool:
    """A launch on a CPU or a GPU can take a handle, and so can tell whether its variable has a value."""
    return attrs.get_str(cluster, COMPILE_DEVICE_TYPE) in (None, "TPU")


def _is_passthrough(op: Operation) -> bool:
    if not isinstance(op, tf.IdentityOp | tf.IdentityNOp | tf.CastOp) or len(op.operands) != len(op.results):
        return False
    # An empty group is not the user's: -tf-tpu-host-computation-expansion gives it.
    is_marker = attrs.get_str(op, OUTSIDE_COMPILATION) or attrs.has(op, "_XlaSharding")
    is_plain = not is_marker and not isinstance(op, tf.CastOp)
    pairs = zip(op.operand_types, op.result_types, strict=True)
    return all(types.is_resource(a) or (is_plain and a == b) for a, b in pairs)


def _simplify(scope: Operation, *, only_on_tpu: bool) -> None:
    """Remove what hides a handle's reads and assignments."""
    for op in list(walk(scope)):
        if _is_passthrough(op):
            edit.replace_op(op, tuple(op.operands))
        elif only_on_tpu and isinstance(op, tf.VarIsInitializedOp):
            edit.replace_by(op, tf.ConstOp(literal(True), location=op.location))


def _is_local_variable(op: object) -> bool:
    is_anonymous = isinstance(op, tf.VarHandleOp) and op.shared_name == ANONYMOUS_NAME
    return is_anonymous or isinstance(op, tf.MlirLocalVarOp)


def _remove_local_variables(block: Block) -> None:
    """A variable that nothing outside the block can name is only a value."""
    owners = [op for op in block.ops if _is_local_variable(op)]
    if not owners:
        return
    last_uses = {op.resource: op for op in block.ops if isinstance(op, tf.DestroyResourceOp)}
    found = usages(block, ignored=set(last_uses.values()))
    handles = [op.results[0] for op in owners]
    local = [h for h in handles if h not in found or not (found[h].escapes or found[h].reads_initial_value)]
    promote(block, dict.fromkeys(local))
    edit.erase(op for handle in local for op in (last_uses.get(handle), handle.op) if op is not None)


class _Lifter:
    def __init__(self, symbols: SymbolTable, scopes: Sequence[Operation], outside: Block | None = None):
        """`outside` is a block of the scopes that accesses are lifted into."""
        aliases, ops = Aliases(symbols), [op for scope in scopes for op in walk(scope)]
        handles = [value for op in ops for value in op.operands if types.is_resource(value.type)]
        handles += [
            value for op in ops if isinstance(op, FuncOp) and not op.is_declaration for value in op.args
        ]
        # Asked now, since the edits rewire handles. As upstream, take a handle of unknown origin for unique.
        self._variables = {h: aliases.resources(h) - {UNKNOWN} for h in handles if types.is_resource(h.type)}
        opened = [op.results[0] for op in ops if isinstance(op, tf.VarHandleOp) and op.parent is not outside]
        self._opened_inside = {number: handle for handle in opened for number in aliases.resources(handle)}
        self._functions = FunctionHoister(symbols, self.aliased)

    def aliased(self, writes: Mapping[SSAValue, bool]) -> set[SSAValue]:
        variables = {handle: self._variables.get(handle, frozenset()) for handle in writes}
        handle_counts = Counter(number for numbers in variables.values() for number in numbers)
        shared = {n for handle in writes if writes[handle] for n in variables[handle] if handle_counts[n] > 1}
        return {
            handle
            for handle, numbers in variables.items()
            if any(n in shared or self._opened_inside.get(n, handle) is not handle for n in numbers)
        }

    def lift_within(self, owner: Operation) -> None:
        for block in blocks_of(owner):
            for op in list(block.ops):
                if isinstance(op, tf.FunctionalOp):
                    self._functions.hoist(op)
                elif isinstance(op, device.ClusterOp | tf.IfRegionOp | tf.CaseRegionOp | tf.WhileRegionOp):
                    self.lift_from(op)
            _remove_local_variables(block)

    def lift_from(self, op: Operation) -> None:
        self.lift_within(op)
        hoist_from_regions(op, self.aliased)


def lift_control_flow(function: FuncOp, symbols: SymbolTable) -> None:
    """Move the variable accesses out of the branches, loops and calls of `function`, and into its body."""
    reached = set(symbols.reachable([function]))
    scopes = [each for each in symbols.callees_first() if each in reached and each is not function]
    scopes = [each for each in (*scopes, function) if not each.is_declaration]
    for scope in scopes:
        for op in list(walk(scope)):
            if _is_passthrough(op) and any(map(types.is_resource, op.operand_types)):
                edit.replace_op(op, tuple(op.operands))
        functions.refresh_type(scope)
    lifter = _Lifter(symbols, scopes, function.body.block)
    for scope in scopes:
        lifter.lift_within(scope)


@dataclass(frozen=True)
class ResourceOpLifting(Pass):
    """Read variables before each `tf_device.cluster` and assign them after it, so that it computes on values.

    It works through If, Case, While and calls. A variable stays inside if anything but a read or an
    assignment uses it (see `-tf-device-decompose-resource-ops`), or if it is written and reached by two
    handles. As upstream, it takes the variables of a TPU cluster to be initialized.
    """

    name = "tf-resource-op-lifting"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        clusters = [op for op in ops_of_type(module, device.ClusterOp) if not enclosing(op, device.ClusterOp)]
        reached = set(symbols.reachable(clusters))
        callees = [function for function in symbols.callees_first() if function in reached]
        on_tpu = {op for cluster in filter(_is_for_tpu, clusters) for op in walk(cluster)}
        on_host = (
            op for each in symbols.functions() if each not in reached for op in walk(each) if op not in on_tpu
        )
        also_on_host = set(symbols.reachable(callee for op in on_host for callee in symbols.callees(op)))
        scopes = [*callees, *(cluster for cluster in clusters if enclosing(cluster, FuncOp) not in reached)]
        for scope in scopes:
            is_tpu_function = isinstance(scope, FuncOp) and scope not in also_on_host
            _simplify(scope, only_on_tpu=is_tpu_function or scope in on_tpu)
        for function in callees:
            if not function.is_declaration:
                functions.refresh_type(function)
        lifter = _Lifter(symbols, scopes)
        for scope in scopes:
            lifter.lift_within(scope) if isinstance(scope, FuncOp) else lifter.lift_from(scope)
