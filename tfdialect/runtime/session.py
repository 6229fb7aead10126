"""Running a module on values that a user gives by name."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation, SSAValue

from ..dialects import tf
from ..dialects.executor import GraphOp, NodeOp
from ..dialects.executor.interface import is_open_graph
from ..dialects.saved_model import is_saved_model
from ..ir import types
from ..ir.arrays import Array, known_numpy_type
from ..ir.diagnostics import CompileError, warn
from ..ir.limits import room_for_nesting
from ..ir.node_names import MAIN
from ..ir.symbols import SymbolTable, is_private, references
from ..ir.traversal import blocks_of, defining_op
from ..ops.list_values import TensorList
from ..ops.tpu_programs import compiled
from ..ops.transfers import unreceived
from .entry import DEFAULT_MAX_STEPS as DEFAULT_MAX_STEPS
from .entry import Entry, Selection
from .exported import bound_values, exported_state
from .graphs import GraphPlan, dead_value
from .kernels import FAILURES
from .program import Program, can_run, ends_block, name_of
from .saved_state import SavedState, Signature, saved_state_of
from .startup import LoadedState
from .state import RuntimeState, Value, Variable, boxed


def run(
    module: ModuleOp,
    feeds: Mapping[str, Any] | None = None,
    fetches: str | Sequence[str] | None = None,
    *,
    targets: str | Sequence[str] = (),
    init: str | Sequence[str] = (),
    function: str | None = None,
    signature: str | None = None,
    seed: int = 0,
    max_steps: int = DEFAULT_MAX_STEPS,
) -> dict[str, Array]:
    """The value of each of `fetches`, by that name. With no fetches and no targets, the function's results.

    `targets` are nodes to run for their effects along with the fetches, and `init` are nodes to run before.
    A module that was read from a model's files starts with that model's weights and tables. With a
    `signature`, feeds and fetches may be its keys, and the fetches are by default all of its outputs.
    """
    with room_for_nesting():
        state = exported_state(module) if is_saved_model(module) else saved_state_of(module)
        names, targets = _listed(fetches or ()), _listed(targets)
        keys = _keys(module, state, signature, function, bool(names or targets))
        entry, runtime = Entry(_entry_function(module, keys.function or function)), LoadedState(state, seed)
        fed = bound_values(entry.function, module, runtime)
        fed |= _fed_values(entry, _by_tensor(feeds or {}, keys, entry))
        for node, path in state.assets.items():
            if isinstance(holder := entry.find(node), SSAValue):
                fed.setdefault(holder, boxed(os.fsencode(path)))
        names = names or ([] if targets else list(keys.outputs))
        if not names and not targets and is_open_graph(entry.function):
            raise CompileError("the graph has no results of its own; name a tensor with --fetch")
        wanted = [entry.require(name) for name in [*(keys.outputs.get(n, n) for n in names), *targets]]
        by_position = not wanted or not entry.is_one_block
        stages = [Selection(module, entry, fed, [entry.require(name)]) for name in _listed(init)]
        stages.append(Selection(module, entry, fed, None if by_position else wanted))
        runtime.initialize(_require_inputs(stages, fed))
        runtime.run_session_initializers(module)
        for stage in stages[:-1]:
            stage.run(runtime, fed, max_steps)
        finished, returned = stages[-1].run(runtime, fed, max_steps)
    for key, sender in unreceived(finished):
        warn(f"nothing received the value sent under key '{key}'", sender)
    if not wanted:
        return {
            name: _tensor(name, value, runtime)
            for name, value in zip(entry.result_names, returned, strict=True)
        }
    results: dict[str, Array] = {}
    for name, source in zip(names, wanted, strict=False):
        if isinstance(source, Operation):
            raise CompileError(f"'{name}' has no outputs to fetch; run it with --target", source)
        if source not in finished.fetched:
            raise dead_value(f"'{name}'", defining_op(source) or entry.function)
        results[name] = _tensor(name, finished.fetched[source], runtime)
    return results


def _listed(names: str | Sequence[str]) -> list[str]:
    return [names] if isinstance(names, str) else list(names)


def _keys(
    module: ModuleOp, state: SavedState, signature: str | None, function: str | None, has_fetches: bool
) -> Signature:
    """The signature that is asked for, or the model's own where nothing else says what to run."""
    if signature is None and function is not None:
        named = (
            each
            for name, each in state.signatures.items()
            if each.function and function in (name, each.function)
        )
        return next(named, Signature({}, {}))
    if signature is not None or (
        state.signatures and (is_saved_model(module) or (not has_fetches and _is_open(module)))
    ):
        return state.signature(signature)
    return Signature({}, {})


def _is_open(module: ModuleOp) -> bool:
    return (main := SymbolTable(module).get(MAIN)) is not None and is_open_graph(main)


def _entry_function(module: ModuleOp, name: str | None) -> FuncOp:
    symbols = SymbolTable(module)
    public = [function for function in symbols.defined() if not is_private(function)] or symbols.defined()
    found = symbols.get((name or MAIN).removeprefix("@")) or (
        public[0] if len(public) == 1 and not name else None
    )
    if found is None or found.is_declaration:
        listed = ", ".join(function.sym_name.data for function in public[:20]) or "none"
        raise CompileError(
            f"no function '{name or MAIN}' to run; choose one with --function (there are: {listed})"
        )
    return found


def _by_tensor(feeds: Mapping[str, Any], keys: Signature, entry: Entry) -> list[tuple[str, Any]]:
    for name in feeds if keys.inputs else ():
        if name not in keys.inputs and entry.find(name) is None:
            raise CompileError(f"the signature has no input '{name}'; it has: {', '.join(keys.inputs)}")
    return [(keys.inputs.get(name, name), value) for name, value in feeds.items()]


def _fed_values(entry: Entry, feeds: Iterable[tuple[str, Any]]) -> dict[SSAValue, Value]:
    fed: dict[SSAValue, Value] = {}
    for name, given in feeds:
        target = entry.require(name)
        if isinstance(target, Operation):
            raise CompileError(f"'{name}' has no output to feed", target)
        if target in fed:
            raise CompileError(f"'{name}' is fed twice")
        inner = types.subtypes(target.type) if types.is_resource(target.type) else (target.type,)
        try:
            value = _converted(given, inner[0] if inner else None)
        except FAILURES as error:
            raise CompileError(f"cannot feed '{name}', of type '{target.type}': {error}") from None
        if types.is_resource(target.type):
            value = boxed(Variable(name, value))
        fed[target] = Variable(name, value) if types.is_ref(target.type) else value
    return fed


def _converted(given: Any, type_: Attribute | None) -> Array:
    """Floats may be rounded. Any other change of value is refused."""
    source: Array = np.asarray(given)
    if type_ is not None and not types.shapes_compatible(source.shape, types.shape_of(type_)):
        raise ValueError(f"the value has shape {list(source.shape)}")
    dtype = None if type_ is None else known_numpy_type(type_)
    if dtype is None:  # Python's numbers get the types that TensorFlow gives them.
        narrow = {"f": np.float32, "i": np.int32}.get(source.dtype.kind) if source is not given else None
        dtype = np.dtype(narrow or (object if source.dtype.kind in "SU" else source.dtype))
    if dtype.hasobject:
        items = np.asarray(given, object).ravel().tolist()
        if not all(isinstance(item, str | bytes) for item in items):
            raise ValueError("the value is not made of strings")
        encoded = [item.encode(errors="surrogateescape") if isinstance(item, str) else item for item in items]
        return np.array(encoded, object).reshape(source.shape)
    if source.dtype.kind in "OSU" or (source.dtype.kind == "c" and dtype.kind != "c"):
        raise ValueError(f"the value is not made of {dtype} numbers")
    with np.errstate(all="ignore"):
        value = source.astype(dtype)
    if dtype.kind in "biu" and not (value == source).all():
        raise ValueError(f"{dtype} cannot hold the value")
    return value


def _tensor(name: str, value: Array, runtime: RuntimeState) -> Array:
    """A variable is fetched as its value, and a TensorList as its elements stacked."""
    item: object = value.flat[0] if value.dtype.hasobject and value.size else b""
    if isinstance(item, Variable) and runtime.is_initialized(item) and item.value is not None:
        return item.value.copy()
    if isinstance(item, TensorList):
        parts = [each for each in item.items() if each is not None]
        if len(parts) == item.length and len({each.shape for each in parts}) == 1:
            return np.stack(parts)
    if not isinstance(item, bytes):
        raise CompileError(f"'{name}' is a {type(item).__name__.lstrip('_')}, and has no tensor to give")
    return value.copy()


def _reached_ops(program: Program, function: FuncOp) -> Iterator[Operation]:
    """Every op that may run, and the declarations that may be called."""
    pending: list[Operation] = [function]
    seen = {function}
    for op in pending:
        if program.is_fed(op):
            continue
        yield op
        if isinstance(op, GraphOp):
            plan = program.cached(GraphPlan, op)
            pending += [plan.view.nodes[node] for node in plan.needed]
        else:
            pending += [
                inner for block in blocks_of(op) for inner in program.selections.get(block, block.ops)
            ]
        callees = [program.cached(compiled, op).main] if isinstance(op, tf.InternalTPUCompileMlirOp) else []
        if can_run(op) and not isinstance(op, tf.XlaHostComputeOp):
            callees += [found for name in references(op) if (found := program.symbols(op).get(name))]
        pending += [callee for callee in dict.fromkeys(callees) if callee not in seen]
        seen.update(callees)


def _require_inputs(stages: Iterable[Selection], fed: Mapping[SSAValue, Value]) -> list[Operation]:
    """Fail before anything runs if a kernel or an argument is missing. Gives the ops that may run."""
    reached: list[Operation] = []
    missing: dict[str, Operation] = {}
    for stage in stages:
        function = stage.entry.function
        for op in _reached_ops(stage.program, function):
            reached.append(op)
            if isinstance(op, FuncOp):
                if op.is_declaration:
                    missing.setdefault(f"@{op.sym_name.data}", op)
            elif not (can_run(op) or isinstance(op, NodeOp) or ends_block(op)):
                missing.setdefault(name_of(op), op)
        unfed = [stage.entry.argument_names[each.index] for each in stage.arguments if each not in fed]
        if unfed and not missing:
            flags = " ".join(f"--feed {name}=VALUE" for name in unfed)
            raise CompileError(
                f"@{function.sym_name.data} needs a value for each argument: {flags}", function
            )
    if missing:
        error = CompileError(f"no kernel for {', '.join(sorted(missing))}")
        for name, op in sorted(missing.items()):
            error.note(f"{name} is first needed here", op)
        raise error
    return reached
