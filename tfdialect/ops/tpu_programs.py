"""Compiled TPU programs, simulated. One that is sharded over several cores runs once, on whole tensors."""

from __future__ import annotations

import re
from collections import deque
from dataclasses import dataclass
from typing import Any

from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from ..dialects.definitions import define
from ..dialects.effects import MUST_RUN, Effects
from ..ir import attrs, tpu_protos, types
from ..ir.arrays import np
from ..ir.devices import parse_device
from ..ir.diagnostics import CompileError, OpError
from ..ir.dims import require
from ..ir.marks import BRANCH_IDS
from ..ir.symbols import SymbolTable
from ..ir.traversal import walk
from ..runtime.control import within_replica_limit
from ..runtime.program import Program, Values, call_function
from ..runtime.replicas import meet
from ..runtime.scheduler import Task
from ..runtime.state import Context, Value, Variable, boxed, unboxed
from ..text.parser import parse_module
from . import sharding
from .inputs import nothing
from .transfers import device_of


@dataclass(frozen=True, eq=False)
class Compiled:
    """What a `_TPUCompileMlir` compiles."""

    main: FuncOp
    metadata: Any
    cores: int


def compiled(program: Program, op: Operation) -> Compiled:
    try:
        module = parse_module(attrs.get_str(op, "mlir_module") or "", "<mlir_module>")
    except CompileError as error:
        raise OpError(op, "has an 'mlir_module' that cannot be read").also(error) from None
    if (main := SymbolTable(module).get("main")) is None:
        raise OpError(op, "has an 'mlir_module' with no @main")
    return Compiled(main, _metadata(op), len(op.results) - 1)


def _metadata(op: Operation) -> Any:
    """For debugging, `-tf-tpu-rewrite` can write it as text."""
    from google.protobuf import text_format

    data = attrs.get_bytes(op, "metadata") or b""
    message = tpu_protos.new(tpu_protos.COMPILE_METADATA)
    try:
        return text_format.Parse(data, message)
    except (text_format.ParseError, UnicodeDecodeError):
        return tpu_protos.decode(tpu_protos.COMPILE_METADATA, data) or message


class _CoreProgram(bytes):
    """A program key. To any op but an execute it is an empty string, as its placeholder is."""

    whole: Compiled
    core: int


def _compile(context: Context, *shapes: Value, op: Operation) -> Values:
    whole = context.run.program.cached(compiled, op)
    keys = [_CoreProgram() for _ in range(whole.cores)]
    for core, key in enumerate(keys):
        key.whole, key.core = whole, core
    return [b"", *(np.repeat(boxed(key), 3) for key in keys)]


def _tpu_order(program: Program, module: Operation) -> list[tuple[int, int]]:
    """The task and ordinal of each TPU that anything is placed on."""
    names = (parse_device(attrs.get_str(op, "device") or "") for op in walk(module))
    return sorted({(name.task or 0, name.id or 0) for name in names if name and name.type == "TPU"})


def _replica_of(context: Context, op: Operation, whole: Compiled) -> int:
    """Once replicas are ops of their own, the lowering's mark or else the device tells them apart."""
    if context.replica is not None or whole.metadata.num_replicas < 2:
        return context.replica or 0
    for holder in op, op.parent_op() or op:
        if marks := re.findall(r"r\d+:(\d+)", attrs.get_str(holder, BRANCH_IDS) or ""):
            return int(marks[-1])
    name, program = device_of(context, op), context.run.program
    return program.cached(_tpu_order, program.module).index((name.task or 0, name.id or 0)) // whole.cores


def _execute(context: Context, *inputs: Value, op: Operation) -> Task[Values]:
    key, runtime = unboxed(inputs[-1], _CoreProgram), context.run.runtime
    reads, updates = (attrs.get_ints(op, f"device_var_{name}_indices") or [] for name in ("reads", "updates"))
    arguments, whole = list(inputs[:-1]), key.whole
    for index in reads:
        like = types.subtypes(op.operands[index].type) or whole.main.function_type.inputs.data[index:]
        arguments[index] = runtime.read(context, unboxed(inputs[index], Variable), like[0])
    strand = context.fork(
        device=str(device_of(context, op)),
        replica=_replica_of(context, op, whole),
        replicas=within_replica_limit(max(whole.metadata.num_replicas, context.replicas)),
        team=context.team or whole,
        lane=object(),
    )
    if whole.cores == 1:
        results = yield from call_function(strand, whole.main, arguments)
    else:
        results = yield from _execute_sharded(strand, op, key, arguments)
    context.past |= strand.past
    for index, output in zip(reads, updates, strict=True):
        if output >= 0:
            runtime.write(context, unboxed(inputs[index], Variable), results[output])
    return [value for index, value in enumerate(results) if index not in updates]


def _execute_sharded(context: Context, op: Operation, key: _CoreProgram, arguments: Values) -> Task[Values]:
    whole, cores = key.whole, list(range(key.whole.cores))
    place = whole, context.team, context.replica
    brought: list[Values] = yield from meet(context, op, place, cores, key.core, arguments)
    results: Values = []
    if key.core == 0:
        shards = [deque(each) for each in brought]
        joined = [
            sharding.joined(
                arg.sharding, {n: shards[n].popleft() for n in sharding.holders(arg.sharding, cores)}, type_
            )
            for arg, type_ in zip(whole.metadata.args, whole.main.function_type.inputs, strict=True)
        ]
        results = yield from call_function(context, whole.main, joined)
    results = (yield from meet(context, op, place, cores, key.core, results))[0]
    return [
        sharding.shard(retval.sharding, value, key.core)
        for retval, value in zip(whole.metadata.retvals, results, strict=True)
        if key.core in sharding.holders(retval.sharding, cores)
    ]


def _program_key(context: Context) -> Value:
    return np.full(3, b"", object)


define("_TPUCompileMlir", execute=_compile, effects=MUST_RUN)
define("TPUCompileSucceededAssert", execute=nothing, effects=MUST_RUN)
define("_XlaCompileMlirPlaceholderProgramKey", execute=_program_key, effects=MUST_RUN)
define("_TPUCompileMlirPlaceholderProgramKey", execute=_program_key)


def _verify_updates(*operands: SSAValue, op: Operation) -> None:
    count = sum(types.is_resource(each.type) for each in operands)
    for name, least in ("device_var_reads_indices", 0), ("device_var_updates_indices", -1):
        indices = attrs.get_ints(op, name) or []
        sizes = f"number of resource handles in 'args' ({count}), but got {len(indices)}"
        require(len(indices) == count, f"requires '{name}' to be the same size as {sizes}")
        for at, index in enumerate(indices):
            found = f"but got {index} at index {at}"
            require(index >= least, f"requires '{name}' to contain values of at least {least}, {found}")


_EXECUTES = Effects(writes_handles=True, writes=("TPU execute",))
define("TPUExecute", execute=_execute, effects=_EXECUTES)
define("TPUExecuteAndUpdateVariables", verify=_verify_updates, execute=_execute, effects=_EXECUTES)
