"""`-tf-to-stablehlo`."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import device, stablehlo, tf
from tfdialect.dialects.forms import Form, require_form
from tfdialect.dialects.value_flow import call_arguments
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, advise, try_each
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable, is_private
from tfdialect.ir.traversal import ops_of_type, walk
from tfdialect.rewrite import edit

from ..base import Pass
from ..transforms.entry import make_entry_function


def _is_compiled_call(op: Operation) -> bool:
    is_launch = isinstance(op, device.ClusterFuncOp | tf.XlaLaunchOp | tf.XlaLaunchV2Op)
    return is_launch or bool(attrs.get_bool(op, "_XlaMustCompile"))


@dataclass(frozen=True)
class ToStableHlo(Pass):
    """Lower functions to StableHLO, for jaxlib, IREE or any PJRT client. The module then holds only those.

    By default they are the public ones. `functions` names others, and `clusters` takes each that the bridge
    or `-tf-xla-encapsulate-clusters` has made for XLA. If there is just one, it is called `@main`.

    Arguments need static shapes. Calls are inlined, and constants are folded on the way. A variable becomes
    an argument, and a result too if it is written. Asserts and prints are left out, with a warning. If any
    op cannot be lowered, one error lists them all.
    """

    name = "tf-to-stablehlo"

    functions: tuple[str, ...] = ()
    clusters: bool = False

    def run(self, module: ModuleOp) -> None:
        from tfdialect.lowering.function import lower_function  # It needs NumPy.

        symbols = SymbolTable(module)
        chosen, users = self._chosen(module, symbols), symbols.users()
        lowered: list[FuncOp] = []
        dropped: dict[Operation, None] = {}

        def lower(function: FuncOp) -> None:
            for each in symbols.reachable([function]):
                require_form(each, ~Form.DATAFLOW, self.name)
            make_entry_function(function)
            callers = users.get(function.sym_name.data, []) if is_private(function) else []
            is_called_once = len(callers) == 1 and not isinstance(callers[0], tf.WhileOp)
            given = _passed(callers[0], function) if is_called_once else None
            lowered.append(lower_function(function, symbols, given, dropped))

        try_each(chosen, lower)
        if len(lowered) == 1:
            attrs.put(lowered[0], "sym_name", MAIN)
        edit.erase(module.ops)
        module.body.block.add_ops(lowered)
        module.attributes = {k: v for k, v in module.attributes.items() if not k.startswith(("tf.", "tf_"))}
        for op in islice(ops_of_type(module, stablehlo.RngOp), 1):
            advise("draws its numbers from the consumer's generator, which may start anew in each call", op)
        if dropped:
            counts = ", ".join(
                f"{count} {name}" for name, count in Counter(op.name for op in dropped).items()
            )
            advise(
                f"StableHLO can neither fail nor print, so these are left out: {counts}", next(iter(dropped))
            )

    def _chosen(self, module: ModuleOp, symbols: SymbolTable) -> list[FuncOp]:
        chosen: list[FuncOp] = []
        for name in self.functions:
            if (function := symbols.get(name.removeprefix("@"))) is None:
                raise CompileError(f"pass '{self.name}': there is no function @{name.removeprefix('@')}")
            chosen.append(function)
        if self.clusters:
            chosen += [each for op in walk(module) if _is_compiled_call(op) for each in symbols.callees(op)]
        elif not chosen:
            chosen = [function for function in symbols.functions() if not is_private(function)]
        if not chosen:
            raise CompileError(
                f"there is no {'cluster' if self.clusters else 'public function'} to lower", module
            )
        return list(dict.fromkeys(chosen))


def _passed(caller: Operation, function: FuncOp) -> Sequence[SSAValue] | None:
    """What the only call passes, whose shapes and constants then hold in the function."""
    passed = tuple(caller.operands) if _is_compiled_call(caller) else call_arguments(caller)
    return passed if passed is not None and len(passed) == len(function.args) else None
