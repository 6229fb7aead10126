"""What a pass needs to write a PartitionedCall."""

from xdsl.ir import Attribute, Operation

from ..dialects.effects import Effect
from ..dialects.op_effects import own_effects
from ..ir import attrs
from ..ir.symbols import SymbolTable
from ..ir.traversal import walk


def call_kind(has_effects: bool) -> str:
    return "StatefulPartitionedCall" if has_effects else "PartitionedCall"


def call_attributes(callee: Attribute) -> dict[str, attrs.Value]:
    return {"f": callee, "config": "", "config_proto": "", "executor_type": ""}


def branch_call(op: Operation, branch: Attribute, symbols: SymbolTable) -> tuple[str, dict[str, attrs.Value]]:
    """The kind and the attributes of the op that calls one branch of this If or Case."""
    reached = symbols.reachable([symbols.callee(op, branch)])
    if any(own_effects(inner).effect & Effect.PER_STEP for function in reached for inner in walk(function)):
        return "LegacyCall", {"f": branch}  # It runs in its caller's step, as the branch did.
    return call_kind(not attrs.get_bool(op, "is_stateless")), call_attributes(branch)
