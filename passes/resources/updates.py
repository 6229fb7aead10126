"""What each compound resource op does, in reads, arithmetic and assignments.

A rule takes the op's operands: a `Variable` for a handle and a `Term` for a tensor. It returns
the op's result, if there is one.
"""

from collections.abc import Callable

from xdsl.dialects.builtin import i32, i64
from xdsl.ir import OpResult

from tfdialect.dialects import executor, tf, tf_type
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.diagnostics import OpError

from .arithmetic import Term, Variable, sqrt, square

Rule = Callable[..., Term | None]
RULES: dict[str, Rule] = {}


def rule(kind: str) -> Callable[[Rule], Rule]:
    return lambda function: RULES.setdefault(kind, function)


@rule("AssignAddVariableOp")
def assign_add(var: Variable, value: Term) -> None:
    var.assign(var.read() + value)


@rule("AssignSubVariableOp")
def assign_sub(var: Variable, value: Term) -> None:
    var.assign(var.read() - value)


@rule("ResourceApplyGradientDescent")
def gradient_descent(var: Variable, alpha: Term, delta: Term) -> None:
    var.assign(var.read() - delta * alpha)


@rule("ResourceApplyMomentum")
def momentum(var: Variable, accum: Variable, lr: Term, grad: Term, momentum: Term) -> None:
    new_accum = accum.assign(accum.read() * momentum + grad)
    step = grad * lr + new_accum * (momentum * lr) if var.builder.flag("use_nesterov") else new_accum * lr
    var.assign(var.read() - step)


@rule("ResourceApplyKerasMomentum")
def keras_momentum(var: Variable, accum: Variable, lr: Term, grad: Term, momentum: Term) -> None:
    new_accum = accum.assign(accum.read() * momentum - (scaled := grad * lr))
    step = new_accum * momentum - scaled if var.builder.flag("use_nesterov") else new_accum
    var.assign(var.read() + step)


@rule("ResourceApplyAdagradV2")
def adagrad_v2(var: Variable, accum: Variable, lr: Term, epsilon: Term | None, grad: Term) -> None:
    accumulates = var.builder.flag("update_slots")
    new_accum = accum.read() + grad * grad if accumulates else accum.read()
    step = lr * grad / (sqrt(new_accum) if epsilon is None else sqrt(new_accum) + epsilon)
    var.assign(var.read() - step)
    if accumulates:
        accum.assign(new_accum)


@rule("ResourceApplyAdagrad")
def adagrad(var: Variable, accum: Variable, lr: Term, grad: Term) -> None:
    adagrad_v2(var, accum, lr, None, grad)


@rule("ResourceApplyProximalAdagrad")
def proximal_adagrad(var: Variable, accum: Variable, lr: Term, l1: Term, l2: Term, grad: Term) -> None:
    new_accum = accum.read() + square(grad)
    rate = lr * new_accum.apply("Rsqrt")
    moved = var.read() - grad * rate
    shrunk = moved.apply("Sign") * (moved.apply("Abs") - rate * l1).apply("Maximum", 0)
    var.assign(l1.compare("Greater", 0).select(shrunk, moved) / lr.lift(1).apply("Add", rate * l2))
    accum.assign(new_accum)


@rule("ResourceApplyAdam")
def adam(
    var: Variable,
    m: Variable,
    v: Variable,
    beta1_power: Term,
    beta2_power: Term,
    lr: Term,
    beta1: Term,
    beta2: Term,
    epsilon: Term,
    grad: Term,
) -> None:
    alpha = lr * (sqrt(1 - beta2_power) / (1 - beta1_power))
    new_m = beta1 * m.read() + (1 - beta1) * grad
    new_v = beta2 * v.read() + (1 - beta2) * square(grad)
    direction = new_m * beta1 + (1 - beta1) * grad if var.builder.flag("use_nesterov") else new_m
    step = alpha * direction / (sqrt(new_v) + epsilon)
    var.assign(var.read() - step)
    m.assign(new_m)
    v.assign(new_v)


@rule("ResourceApplyRMSProp")
def rms_prop(
    var: Variable, ms: Variable, mom: Variable, lr: Term, rho: Term, momentum: Term, epsilon: Term, grad: Term
) -> None:
    new_ms = ms.assign(ms.read() * rho + square(grad) * (1 - rho))
    new_mom = mom.assign(momentum * mom.read() + lr * grad / sqrt(new_ms + epsilon))
    var.assign(var.read() - new_mom)


@rule("ResourceApplyCenteredRMSProp")
def centered_rms_prop(
    var: Variable,
    mg: Variable,
    ms: Variable,
    mom: Variable,
    lr: Term,
    rho: Term,
    momentum: Term,
    epsilon: Term,
    grad: Term,
) -> None:
    new_ms = ms.assign(grad * grad * (1 - rho) + ms.read() * rho)
    new_mg = mg.assign(grad * (1 - rho) + mg.read() * rho)
    new_mom = mom.assign(momentum * mom.read() + lr * grad / sqrt(new_ms - square(new_mg) + epsilon))
    var.assign(var.read() - new_mom)


@rule("ResourceApplyFtrlV2")
def ftrl_v2(
    var: Variable,
    accum: Variable,
    linear: Variable,
    grad: Term,
    lr: Term,
    l1: Term,
    l2: Term,
    l2_shrinkage: Term | None,
    lr_power: Term,
) -> None:
    weights, old_accum, power = var.read(), accum.read(), -lr_power
    shrunk = grad if l2_shrinkage is None else grad + l2_shrinkage * 2 * weights
    scale = accum.assign(old_accum + square(grad)) ** power
    growth = scale - old_accum**power
    if var.builder.flag("multiply_linear_by_lr"):
        shrunk, l1, l2 = shrunk * lr, l1 * lr, l2 * lr
    else:
        growth, scale = growth / lr, scale / lr
    new_linear = linear.assign(linear.read() + (shrunk - growth * weights))
    solution = (l1 * new_linear.apply("Sign") - new_linear) / (scale + l2 * 2)
    var.assign(new_linear.apply("Abs").compare("Greater", l1).select(solution, lr.lift(0)))


@rule("ResourceApplyFtrl")
def ftrl(
    var: Variable, accum: Variable, linear: Variable, grad: Term, lr: Term, l1: Term, l2: Term, lr_power: Term
) -> None:
    ftrl_v2(var, accum, linear, grad, lr, l1, l2, None, lr_power)


@rule("ResourceGather")
def gather(var: Variable, indices: Term) -> Term:
    builder = var.builder
    batch_dims = attrs.get_int(builder.op, "batch_dims") or 0
    operands = [var.read(), indices, builder.constant(batch_dims, i64)]
    return builder.call("GatherV2", operands, builder.op.results[0].type, {"batch_dims": batch_dims})


def _scatter(kind: str, var: Variable, indices: Term, updates: Term) -> None:
    builder, old, shape = var.builder, var.read(), types.shape_of(indices.value.type)
    rows_type = types.with_shape(indices.value.type, None if shape is None else (*shape, 1))
    rows = builder.call("ExpandDims", [indices, builder.constant(-1, i32)], rows_type)
    var.assign(builder.call(kind, [old, rows, updates], old.value.type, {"bad_indices_policy": ""}))


@rule("ResourceScatterAdd")
def scatter_add(var: Variable, indices: Term, updates: Term) -> None:
    _scatter("TensorScatterAdd", var, indices, updates)


@rule("ResourceScatterUpdate")
def scatter_update(var: Variable, indices: Term, updates: Term) -> None:
    _scatter("TensorScatterUpdate", var, indices, updates)


@rule("VariableShape")
def variable_shape(var: Variable) -> Term:
    return var.builder.call("Shape", [var.read()], var.builder.op.results[0].type)


_COUNTER_WORDS = {1: 2, 2: 1, 3: 2}
"""By algorithm: Philox, ThreeFry, and the one that the device picks."""
_LONGEST_STATE = 3
_DRAWS_PER_SKIP = 256


@rule("RngReadAndSkip")
def read_and_skip(state: Variable, algorithm: Term, delta: Term) -> Term:
    builder, op, word = state.builder, state.builder.op, tf_type.unsigned(64)
    source = algorithm.value
    if isinstance(source, OpResult) and isinstance(source.op, executor.IslandOp):
        source = source.op.last_op.operands[source.index]
    number = (elements.to_ints(tf.constant_value(source)) or [0])[0]
    if number not in _COUNTER_WORDS:
        raise OpError(op, "needs a constant algorithm: 1 (Philox), 2 (ThreeFry) or 3 (automatic)")
    size = types.element_count(types.subtypes(state.handle.type)[0])
    if size is None or not _COUNTER_WORDS[number] < size <= _LONGEST_STATE:
        raise OpError(op, f"needs a state of {_COUNTER_WORDS[number] + 1} to {_LONGEST_STATE} words")
    old = state.read()
    unpack = tf.create(
        "Unpack", [old.value], [types.scalar_type(old.element)] * size, {"axis": 0}, op.location
    )
    words = [Term(builder, value) for value in builder.add(unpack).results]
    carry = delta * _DRAWS_PER_SKIP
    for index in range(_COUNTER_WORDS[number]):
        before = words[index].cast(word)
        after = before + carry
        words[index], carry = after.cast(old.element), after.compare("Less", before).cast(word)
    state.assign(builder.call("Pack", words, old.value.type, {"axis": 0}))
    padding = tf.ConstOp(elements.from_numbers([0, _LONGEST_STATE - size], (1, 2), i64), location=op.location)
    return builder.call("Pad", [old, Term(builder, builder.add(padding).results[0])], op.results[0].type)
