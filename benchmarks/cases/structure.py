"""The generic, executor and control-flow passes."""

from growth import pass_case

from .text import T, call_chain, fan, island_chain

R = f"tensor<!tf_type.resource<{T}>>"
NEG = f": ({T}) -> {T}"


def _main(body, result, arguments=""):
    return (
        f"func.func @main(%v0: {T}, %p: tensor<i1>{arguments}) -> {T} {{\n{body}\nreturn {result} : {T}\n}}\n"
    )


def variables(count):
    """Reads and writes of many variables, with an unknown op now and then."""
    steps = "".join(
        f'%h{i} = "tf.VarHandleOp"() {{container = "", shared_name = "v{i % (count // 8 + 1)}"}}'
        f" : () -> {R}\n"
        f'"tf.AssignVariableOp"(%h{i}, %v{i}) : ({R}, {T}) -> ()\n'
        f'%v{i + 1} = "tf.ReadVariableOp"(%h{i}) : ({R}) -> {T}\n'
        + '"tf.Log_"() : () -> ()\n'
        * (i % 50 == 0)
        for i in range(count // 3)
    )
    return _main(steps, f"%v{count // 3}")


def parallel_groups(count):
    steps = "".join(
        f'"tf._Send"(%v0) {{tensor_name = "t{i}", send_device = "", recv_device = "",'
        f' send_device_incarnation = 0, _parallel_execution_ids = "p{i // 2}:{i % 2}"}} : ({T}) -> ()\n'
        for i in range(count)
    )
    return _main(steps, "%v0")


def private_call_chain(count):
    callers = "".join(
        f'func.func private @f{i}(%x: {T}) -> {T} {{\n%y = "tf.Neg"(%x) {NEG}\n'
        f"%r = call @f{i + 1}(%y) {NEG}\nreturn %r : {T}\n}}\n"
        for i in range(count // 2)
    )
    return (
        _main(f"%r = call @f0(%v0) {NEG}", "%r") + f"{callers}func.func private @f{count // 2}({T}) -> {T}\n"
    )


def shared_callee(count):
    calls = "\n".join(f"%v{i + 1} = call @f(%v{i}) {NEG}" for i in range(count))
    callee = f'func.func private @f(%x: {T}) -> {T} {{\n%y = "tf.Neg"(%x) {NEG}\nreturn %y : {T}\n}}\n'
    return _main(calls, f"%v{count}") + callee


def dead_end(count):
    return _main("\n".join(f'%v{i + 1} = "tf.Neg"(%v{i}) {NEG}' for i in range(count)), f"%v{count // 2}")


def _branch(result, inside, then_value, else_value):
    return (
        f'{result} = "tf.IfRegion"(%p) ({{\n{inside}"tf.Yield"({then_value}) : ({T}) -> ()\n}}, {{\n'
        f'"tf.Yield"({else_value}) : ({T}) -> ()\n}}) {{is_stateless = true}} : (tensor<i1>) -> {T}\n'
    )


def branch_chain(count):
    steps = (
        _branch(f"%v{i + 1}", f'%n = "tf.Neg"(%v{i}) {NEG}\n', "%n", f"%v{i}") for i in range(count // 4)
    )
    return _main("".join(steps), f"%v{count // 4}")


def nested_branches(depth, at_each_level=""):
    text = f'%v1 = "tf.Neg"(%v0) {NEG}\n'
    for i in range(1, depth + 1):
        text = _branch(f"%v{i + 1}", text + at_each_level, f"%v{i}", "%v0")
    return _main(text, f"%v{depth + 1}")


def nested_constants(depth):
    return nested_branches(depth, f'%k = "tf.Const"() {{value = dense<1.0> : {T}}} : () -> {T}\n')


def imported_variables(count):
    """A graph as a file gives it, in which each variable has an initializer and a read to fetch."""
    nodes = "".join(
        f'%h{i}, %a{i} = tf_executor.island wraps "tf.VarHandleOp"() {{container = "", shared_name = "v{i}"}}'
        f' : () -> {R} loc("v{i}")\n'
        f'%b{i} = tf_executor.island wraps "tf.AssignVariableOp"(%h{i}, %x) : ({R}, {T}) -> ()'
        f' loc("set{i}")\n'
        f'%r{i}, %c{i} = tf_executor.island wraps "tf.ReadVariableOp"(%h{i}) : ({R}) -> {T} loc("get{i}")\n'
        for i in range(count // 3)
    )
    return _imported(nodes)


def _imported(nodes):
    feed = f'%x, %c = tf_executor.island wraps "tf.Placeholder"() : () -> {T} loc("x")\n'
    return f"func.func @main() {{\ntf_executor.graph {{\n{feed}{nodes}tf_executor.fetch\n}}\nreturn\n}}\n"


def fetched_updates(count):
    """A chain of updates of one variable, with a read to fetch after each."""
    nodes = "".join(
        f'%u{i + 1} = tf_executor.island(%u{i}) wraps "tf.AssignAddVariableOp"(%h, %x) : ({R}, {T}) -> ()'
        f' loc("add{i}")\n'
        f'%r{i}, %c{i} = tf_executor.island(%u{i + 1}) wraps "tf.ReadVariableOp"(%h) : ({R}) -> {T}'
        f' loc("get{i}")\n'
        for i in range(count)
    )
    handle = (
        f'%h, %u0 = tf_executor.island wraps "tf.VarHandleOp"() {{shared_name = "v"}} : () -> {R} loc("v")\n'
    )
    return _imported(handle + nodes)


WRAP = "tf-functional-to-executor-conversion"
SPLIT = f"{WRAP},tf-executor-split-into-island-per-op"
OUTLINE = "tf-region-control-flow-to-functional"
LIFT = "tf-executor-to-functional-conversion"
_TABLE = [
    ("cse", "", [fan, variables, call_chain, branch_chain]),
    ("inline{default-pipeline=''}", "", [private_call_chain, call_chain, shared_callee]),
    ("symbol-dce", "", [private_call_chain]),
    ("symbol-dce", "symbol-privatize", [call_chain]),
    ("tf-guarantee-all-funcs-one-use", "", [private_call_chain, shared_callee]),
    ("tf-executor-island-coarsening", "", [island_chain, imported_variables]),
    ("tf-executor-island-coarsening", SPLIT, [fan]),
    ("tf-executor-break-up-islands", WRAP, [fan, variables]),
    ("tf-executor-split-into-island-per-op", WRAP, [fan]),
    ("tf-executor-update-control-dependencies", SPLIT, [variables, parallel_groups]),
    ("tf-executor-graph-pruning", SPLIT, [shared_callee, dead_end]),
    (LIFT, "", [island_chain, imported_variables, fetched_updates]),
    (WRAP, "", [fan]),
    ("tf-verify-for-export", "", [island_chain]),
    ("tf-dialect-to-executor-v2", "", [branch_chain, nested_branches]),
    ("tf-dialect-to-executor-v2", LIFT, [imported_variables, fetched_updates]),
    (OUTLINE, "", [branch_chain, nested_branches]),
    ("tf-functional-control-flow-to-regions", OUTLINE, [branch_chain]),
    ("convert-tf-control-flow-to-scf", "", [branch_chain, nested_branches, nested_constants]),
]


# A bit for each pair of a node and a fetch shows only in thousands of them.
_SIZES = {nested_branches: 25, nested_constants: 25, call_chain: 100, imported_variables: 1000}


def _prunable(make_text):
    return lambda count: make_text(count).replace("@main", "@entry")


CASES = [
    pass_case(
        pipeline,
        make_text.__name__.replace("_", " "),
        _prunable(make_text) if "pruning" in pipeline else make_text,
        size=_SIZES.get(make_text, 250),
        after=after,
    )
    for pipeline, after, shapes in _TABLE
    for make_text in shapes
]
