"""Turns each op into a step, once, and runs the steps of blocks and functions."""

from collections.abc import Callable, Iterable, Sequence
from functools import partial
from inspect import isgeneratorfunction
from typing import Any, NamedTuple, TypeVar

from xdsl.dialects.builtin import ModuleOp, UnregisteredOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, Region, SSAValue
from xdsl.traits import IsTerminator

from ..dialects import tf, tf_type
from ..ir import attrs, types
from ..ir.arrays import known_numpy_type
from ..ir.diagnostics import OpError
from ..ir.symbols import SymbolTable
from ..ir.traversal import is_unused
from . import kernels
from .scheduler import Task
from .state import Context, Environment, Value, Variable

Values = list[Value]
Handler = Callable[..., Any]
Control = Callable[[Context, Any, Values, Environment], Task[Values]]
_HandlerT = TypeVar("_HandlerT", bound=Handler)
_T = TypeVar("_T")

HANDLERS: dict[str, Handler] = {}
"""By op name, what `execute` is for a `tf` op."""
SCALARS: dict[str, kernels.Kernel] = {}
"""By op name: kernels of ops that are not TensorFlow's."""
REWRAPPERS: list[Callable[["Program", "Step"], "Step"]] = []
"""Each may put another step in the place of that of an op."""


def handles(*names: str) -> Callable[[_HandlerT], _HandlerT]:
    def register(handler: _HandlerT) -> _HandlerT:
        HANDLERS.update(dict.fromkeys(names, handler))
        return handler

    return register


def _handler(op: Operation) -> Handler | None:
    return op.definition.execute if isinstance(op, tf.TFOp) else HANDLERS.get(op.name)


def can_run(op: Operation) -> bool:
    return _handler(op) is not None or op.name in SCALARS or kernels.has_kernel(tf.kind_of(op))


def name_of(op: Operation) -> str:
    return op.op_name.data if isinstance(op, UnregisteredOp) else op.name


def ends_block(op: Operation) -> bool:
    return op.next_op is None and op.has_trait(IsTerminator)


class Step(NamedTuple):
    op: Operation
    operands: tuple[SSAValue, ...]
    call: Callable[[Context, Values], Values] | None
    task: Control | None = None
    """In place of `call`, for an op that may have to wait."""


def _is_view(op: Operation) -> bool:
    """The Identity of a ref is the variable's own buffer, which each user reads anew."""
    defined = op.definition if isinstance(op, tf.TFOp) else None
    return defined is not None and defined.forwards and defined.views and not defined.compute


def _kernel_step(op: Operation) -> Callable[[Context, Values], Values]:
    compute = kernels.bind(op, SCALARS.get(op.name))
    if _is_view(op):
        return lambda _, inputs: inputs
    operand_types = op.operand_types

    def call(context: Context, inputs: Values) -> Values:
        tensors, runtime = list(map(context.tensor, inputs, operand_types)), context.run.runtime
        try:
            return compute(tensors)
        except kernels.KernelError:
            # An invented string is no Example and no WAV file, so a parser of those stays uninterpreted.
            if runtime.interprets_everything and tf_type.string in map(types.plain_element, operand_types):
                return runtime.call(context, op, tensors)
            raise

    return call


def _as_typed(context: Context, value: Value, type_: Attribute) -> Value:
    return value if types.is_ref(type_) else context.tensor(value, type_)


def _executing_step(op: Operation, execute: Handler) -> Step:
    """A generator gets and gives values as they are. For others a ref is read, unless it is taken as one."""
    keywords, dtypes = kernels.keyword_values(op, execute), list(map(known_numpy_type, op.result_types))
    inputs = op.signature.inputs if isinstance(op, tf.TFOp) and op.signature is not None else ()
    by_reference = {index for index, arg in enumerate(inputs) if arg.is_ref}

    def start(context: Context, inputs: Values) -> Any:
        read = [
            value if index in by_reference else context.tensor(value, operand.type)
            for index, (value, operand) in enumerate(zip(inputs, op.operands, strict=True))
        ]
        return execute(context, *read, **keywords)

    def finish(returned: Any) -> Values:
        return [
            value if type(value) is Variable else kernels.as_array(value, dtype)
            for value, dtype in zip(kernels.as_results(returned, len(dtypes)), dtypes, strict=True)
        ]

    def task(context: Context, _: Operation, inputs: Values, environment: Environment) -> Task[Values]:
        context.environment = environment
        given = map(partial(_as_typed, context), inputs, op.operand_types)
        running: Task[Values] = execute(context, *given, **keywords)
        return list((yield from running))

    def call(context: Context, inputs: Values) -> Values:
        return finish(start(context, inputs))

    if isgeneratorfunction(execute):
        return Step(op, tuple(op.operands), None, task)
    return Step(op, tuple(op.operands), call)


def _fed(op: Operation, context: Context, inputs: Values) -> Values:
    return [context.run.fed.get(result) for result in op.results]


def _uninterpreted(op: Operation, context: Context, inputs: Values) -> Values:
    return context.run.runtime.call(
        context, op, list(map(partial(_as_typed, context), inputs, op.operand_types))
    )


class Program:
    """A module, with the values that are fed and fetched. It can be run many times."""

    def __init__(self, module: ModuleOp, fed: Iterable[SSAValue] = (), watched: Iterable[SSAValue] = ()):
        self.module = module
        self.fed, self.watched = set(fed), set(watched)
        self.replaced: set[Operation] = set()
        """Nodes of which all the outputs that a run needs are fed."""
        self.selections: dict[Operation | Block, Sequence[Operation]] = {}
        """For some graphs and blocks, the ops to run in place of the usual ones."""
        self.runs_unfetched_nodes = False
        self._cache: dict[tuple[Callable[..., Any], object], Any] = {}

    def cached(self, make: Callable[["Program", Any], _T], subject: object) -> _T:
        """`make(self, subject)`, computed once."""
        key = make, subject
        if key not in self._cache:
            self._cache[key] = make(self, subject)
        return self._cache[key]

    def symbols(self, op: Operation) -> SymbolTable:
        """Those that `op` sees. It may be in a module that this one embeds."""
        return self.cached(_symbols, self.cached(_module_of, op))

    def callee(self, op: Operation, reference: Any) -> FuncOp:
        return self.symbols(op).callee(op, reference)

    def steps(self, block: Block) -> list[Step]:
        return self.cached(Program._steps, block)

    def is_fed(self, op: Operation) -> bool:
        """Whether feeds stand in for `op`, so that it does not run."""
        if op in self.replaced:
            return True
        return any(result in self.fed for result in op.results) and all(
            result in self.fed or (result.first_use is None and result not in self.watched)
            for result in op.results
        )

    def _steps(self, block: Block) -> list[Step]:
        ops = self.selections.get(block, block.ops)
        return [self._step(op) for op in ops if not ends_block(op) and not self._is_idle_placeholder(op)]

    def _is_idle_placeholder(self, op: Operation) -> bool:
        return isinstance(op, tf.PlaceholderOp) and is_unused(op) and op.output not in self.watched

    def _step(self, op: Operation) -> Step:
        operands = tuple(op.operands)
        if self.fed and self.is_fed(op):
            return Step(op, (), partial(_fed, op))
        if (execute := _handler(op)) is not None:
            step = _executing_step(op, execute)
        else:
            step = Step(op, operands, _kernel_step(op) if can_run(op) else partial(_uninterpreted, op))
        for rewrap in REWRAPPERS:
            step = rewrap(self, step)
        return step


def _module_of(program: Program, op: Operation) -> Operation:
    while not isinstance(op, ModuleOp) and (parent := op.parent_op()) is not None:
        op = parent
    return op


def _symbols(program: Program, module: ModuleOp) -> SymbolTable:
    return SymbolTable(module)


def _record(context: Context, op: Operation, results: Values, environment: Environment) -> None:
    run = context.run
    run.step(op)
    if len(results) != len(op.results):
        raise OpError(op, f"has {len(op.results)} results, but running it gives {len(results)}")
    for result, value in zip(op.results, results, strict=True):
        if type(value) is Variable and not types.is_ref(result.type) and not _is_view(op):
            value = context.tensor(value, result.type)
        environment[result] = value = run.fed.get(result, value)
        if result in run.program.watched:
            run.fetched[result] = value
    if run.runtime.interprets_everything:
        run.runtime.computed(op, results)


def _inputs(step: Step, environment: Environment) -> Values:
    try:
        return [environment[operand] for operand in step.operands]
    except KeyError:
        raise OpError(step.op, "uses a value that is not computed before it") from None


def run_step(context: Context, step: Step, environment: Environment) -> None:
    """Run a step that never waits."""
    assert step.call is not None
    try:
        _record(context, step.op, step.call(context, _inputs(step, environment)), environment)
    except kernels.FAILURES as error:
        raise kernels.failure(step.op, error) from None


def guarded(op: Operation, task: Task[_T]) -> Task[_T]:
    """`task`, with its failures reported as those of `op`."""
    try:
        return (yield from task)
    except kernels.FAILURES as error:
        raise kernels.failure(op, error) from None


def _run_task(context: Context, step: Step, environment: Environment) -> Task[None]:
    assert step.task is not None
    context.run.step(step.op)
    was_stateless = context.stateless
    context.stateless |= bool(attrs.get_bool(step.op, "is_stateless"))
    results = yield from step.task(context, step.op, _inputs(step, environment), environment)
    context.stateless = was_stateless
    _record(context, step.op, results, environment)


def run_block(context: Context, block: Block, environment: Environment) -> Task[Values]:
    """Run the ops of a block, and give the operands of its terminator."""
    for step in context.run.program.steps(block):
        if step.task is None:
            run_step(context, step, environment)
        else:
            yield guarded(step.op, _run_task(context, step, environment))
    last = block.last_op
    return [] if last is None or not ends_block(last) else [environment.get(each) for each in last.operands]


def run_region(context: Context, region: Region, arguments: Values, environment: Environment) -> Task[Values]:
    block, outer_copies = region.first_block, context.copies
    context.copies = {}
    while block is not None:
        if len(arguments) != len(block.args):
            raise ValueError(f"a body that takes {len(block.args)} values is given {len(arguments)}")
        for argument, value in zip(block.args, arguments, strict=True):
            environment[argument] = _as_typed(context, value, argument.type)
        arguments = yield run_block(context, block, environment)
        if (last := block.last_op) is None or not last.successors:
            break
        context.run.step(last)
        if last.name == "cf.cond_br":
            split = 1 + len(last.successors[0].args)
            block = last.successors[0 if arguments[0] else 1]
            arguments = arguments[1:split] if arguments[0] else arguments[split:]
        elif last.name == "cf.br":
            block = last.successors[0]
        else:
            raise OpError(last, "is a branch that cannot be run")
    context.copies = outer_copies
    return arguments


def call_function(context: Context, function: FuncOp, arguments: Values) -> Task[Values]:
    context.run.runtime.entered(function)
    if function.is_declaration:
        return context.run.runtime.call(context, function, arguments)
    return (yield from run_region(context, function.body, arguments, {}))
