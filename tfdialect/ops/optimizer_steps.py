"""What each optimizer update does, in reads, arithmetic and assignments.

These share nothing with the kernels in `optimizers`, so that each checks the other.
"""

from ..rewrite.terms import Handle, Term, sqrt, square


def gradient_descent(var: Handle, alpha: Term, delta: Term) -> None:
    var.assign(var.read() - delta * alpha)


def momentum(var: Handle, accum: Handle, lr: Term, grad: Term, momentum: Term) -> None:
    new_accum = accum.assign(accum.read() * momentum + grad)
    step = grad * lr + new_accum * (momentum * lr) if var.builder.flag("use_nesterov") else new_accum * lr
    var.assign(var.read() - step)


def keras_momentum(var: Handle, accum: Handle, lr: Term, grad: Term, momentum: Term) -> None:
    new_accum = accum.assign(accum.read() * momentum - (scaled := grad * lr))
    step = new_accum * momentum - scaled if var.builder.flag("use_nesterov") else new_accum
    var.assign(var.read() + step)


def adagrad_v2(var: Handle, accum: Handle, lr: Term, epsilon: Term | None, grad: Term) -> None:
    accumulates = var.builder.flag("update_slots")
    new_accum = accum.read() + grad * grad if accumulates else accum.read()
    step = lr * grad / (sqrt(new_accum) if epsilon is None else sqrt(new_accum) + epsilon)
    var.assign(var.read() - step)
    if accumulates:
        accum.assign(new_accum)


def adagrad(var: Handle, accum: Handle, lr: Term, grad: Term) -> None:
    adagrad_v2(var, accum, lr, None, grad)


def proximal_adagrad(var: Handle, accum: Handle, lr: Term, l1: Term, l2: Term, grad: Term) -> None:
    new_accum = accum.read() + square(grad)
    rate = lr * new_accum.apply("Rsqrt")
    moved = var.read() - grad * rate
    shrunk = moved.apply("Sign") * (moved.apply("Abs") - rate * l1).apply("Maximum", 0)
    var.assign(l1.compare("Greater", 0).select(shrunk, moved) / lr.lift(1).apply("Add", rate * l2))
    accum.assign(new_accum)


def adam(
    var: Handle,
    m: Handle,
    v: Handle,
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


def ada_max(var: Handle, m: Handle, v: Handle, *inputs: Term) -> None:
    beta1_power, lr, beta1, beta2, epsilon, grad = inputs
    new_m = m.assign(beta1 * m.read() + (1 - beta1) * grad)
    new_v = v.assign((beta2 * v.read()).apply("Maximum", grad.apply("Abs")))
    var.assign(var.read() - lr / (1 - beta1_power) * (new_m / (new_v + epsilon)))


def adadelta(var: Handle, accum: Handle, accum_update: Handle, *inputs: Term) -> None:
    lr, rho, epsilon, grad = inputs
    new_accum, old_update = accum.assign(rho * accum.read() + (1 - rho) * square(grad)), accum_update.read()
    update = sqrt(old_update + epsilon) * (new_accum + epsilon).apply("Rsqrt") * grad
    accum_update.assign(rho * old_update + (1 - rho) * square(update))
    var.assign(var.read() - lr * update)


def proximal_descent(var: Handle, alpha: Term, l1: Term, l2: Term, delta: Term) -> None:
    moved = var.read() - delta * alpha
    shrunk = moved.apply("Sign") * (moved.apply("Abs") - alpha * l1.apply("Maximum", 0)).apply("Maximum", 0)
    var.assign(shrunk / (alpha * l2 + 1))


def rms_prop(
    var: Handle, ms: Handle, mom: Handle, lr: Term, rho: Term, momentum: Term, epsilon: Term, grad: Term
) -> None:
    new_ms = ms.assign(ms.read() * rho + square(grad) * (1 - rho))
    new_mom = mom.assign(momentum * mom.read() + lr * grad / sqrt(new_ms + epsilon))
    var.assign(var.read() - new_mom)


def centered_rms_prop(
    var: Handle,
    mg: Handle,
    ms: Handle,
    mom: Handle,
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


def ftrl_v2(
    var: Handle,
    accum: Handle,
    linear: Handle,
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


def ftrl(
    var: Handle, accum: Handle, linear: Handle, grad: Term, lr: Term, l1: Term, l2: Term, lr_power: Term
) -> None:
    ftrl_v2(var, accum, linear, grad, lr, l1, l2, None, lr_power)
