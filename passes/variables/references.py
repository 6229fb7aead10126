"""`-tf-refs-to-resources` and `-tf-readonly-references-to-resources`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Operation

from tfdialect.dialects import tf
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import OpError, try_each
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import COLOCATION_PREFIX
from tfdialect.ir.symbols import SymbolTable

from ..analysis.webs import Web
from ..base import Pass
from ..transforms.nodes import erase_if_unused
from ..transforms.refs import RefVariable, choose_webs, to_resources


@dataclass(frozen=True)
class RefsToResources(Pass):
    """Turn ref variables and ref stacks into resources, with explicit reads.

    Nodes keep their names, so checkpoints and savers stay valid. A variable's own node now gives a handle,
    unless it is one of the model's outputs. An op that saw a write through `v/read`, which shares the
    variable's buffer, gets a read of its own after that write.
    """

    name = "tf-refs-to-resources"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        webs = choose_webs(
            symbols, lambda web: any(isinstance(op, RefVariable | tf.StackOp) for op in web.makers)
        )
        to_resources(symbols, webs)


@dataclass(frozen=True)
class ReadonlyReferencesToResources(Pass):
    """Turn each VariableV2 into a VarHandleOp, and its Identities into reads. Any other user is an error.

    The shared name is the variable's own, or else its node's name, or else the one in `_class`.
    """

    name = "tf-readonly-references-to-resources"

    def run(self, module: ModuleOp) -> None:
        symbols, names = SymbolTable(module), dict[Operation, str]()
        webs = choose_webs(symbols, lambda web: any(isinstance(op, tf.VariableV2Op) for op in web.makers))

        def check(web: Web) -> None:
            for use in web.uses:
                if not isinstance(use.operation, tf.IdentityOp):
                    raise OpError(
                        web.makers[0],
                        f"expects all users to be 'tf.Identity', but got user {use.operation.name}",
                    )
            names.update({op: _shared_name(op, web) for op in web.makers if web.uses})

        try_each(webs, check)
        to_resources(symbols, [web for web in webs if web.uses], names)
        for op in (op for web in webs if not web.uses for op in web.makers):
            erase_if_unused(op)


def _shared_name(variable: Operation, web: Web) -> str:
    if own := attrs.get_str(variable, "shared_name") or node_name(variable):
        return own
    holder = next(
        (op for op in (variable, *(use.operation for use in web.uses)) if attrs.has(op, "_class")), None
    )
    if holder is None:
        raise OpError(variable, "has no '_class' and 'shared_name' attributes")
    classes = attrs.get_strs(holder, "_class") or []
    found = [text.removeprefix(COLOCATION_PREFIX) for text in classes if text.startswith(COLOCATION_PREFIX)]
    if len(found) != 1:
        expected = "only one named location" if found else "variable name"
        raise OpError(
            holder, f"expects {expected} in '_class' attribute, but got {attrs.get(holder, '_class')}"
        )
    return found[0]
