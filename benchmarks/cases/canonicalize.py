"""-canonicalize, on the shapes of IR that make a worklist or an operand list quadratic."""

from cases.structure import fetched_updates
from cases.text import call_chain, island_chain
from growth import pass_case

T = "tensor<4xf32>"


def _function(lines, result, arguments=f"%v0: {T}"):
    return f"func.func @main({arguments}) -> {T} {{\n" + "\n".join(lines) + f"\nreturn {result} : {T}\n}}\n"


def _op(result, kind, *operands):
    return f'{result} = "tf.{kind}"({", ".join(operands)}) : ({", ".join([T] * len(operands))}) -> {T}'


def _constant(result, number):
    return f'{result} = "tf.Const"() {{value = dense<{number}.0> : {T}}} : () -> {T}'


def rewritten_chain(count):
    kinds = ["Add", "Neg", "Sub", "Abs", "Abs"]
    operands = [["%v0"] * (kinds[i % 5] in ("Add", "Sub")) + [f"%v{i}"] for i in range(count)]
    return _function([_op(f"%v{i + 1}", kinds[i % 5], *operands[i]) for i in range(count)], f"%v{count}")


def constant_chain(count):
    steps = [_op(f"%c{i + 1}", "AddV2", f"%c{i}", "%c0") for i in range(count)]
    return _function([_constant("%c0", 1), *steps], f"%c{count}")


def dead_chain(count):
    return _function([_op(f"%v{i + 1}", "Tanh", f"%v{i}") for i in range(count)], "%v0")


def fan_into_one_op(count):
    lines = [
        line
        for i in range(count // 2)
        for line in (_constant(f"%c{i}", i % 7), _op(f"%t{i}", "Add", "%v0", f"%c{i}"))
    ]
    return _function([*lines, _op("%r", "AddN", *(f"%t{i}" for i in range(count // 2)))], "%r")


def invariant_loop_values(count):
    types, arguments = ", ".join([T] * count), ", ".join(f"%a{i}: {T}" for i in range(count))
    loop = f"""%r:{count} = "tf.WhileRegion"({", ".join(["%v0"] * count)}) ({{
^bb0({arguments}):
"tf.Yield"(%p) : (tensor<i1>) -> ()
}}, {{
^bb0({arguments}):
"tf.Yield"({", ".join(f"%a{i}" for i in range(count))}) : ({types}) -> ()
}}) {{is_stateless = true}} : ({types}) -> ({types})"""
    total = _op("%s", "AddN", *(f"%r#{i}" for i in range(count)))
    return _function([loop, total], "%s", f"%v0: {T}, %p: tensor<i1>")


def idle_islands(count):
    islands = [f'%c{i} = tf_executor.island wraps "tf.NoOp"() : () -> ()' for i in range(count)]
    fetch = f"tf_executor.fetch {', '.join(f'%c{i}' for i in range(count))} : "
    return _function(
        ["tf_executor.graph {", *islands, fetch + ", ".join(["!tf_executor.control"] * count), "}"], "%v0"
    )


def unused_calls(count):
    call = f'{{config = "", config_proto = "", executor_type = ""}} : ({T}) -> {T}'
    callers = (
        f"func.func @f{i}(%x: {T}) -> {T} {{\n"
        f'%r = "tf.PartitionedCall"(%x) <{{f = @f{i + 1}}}> {call}\nreturn %x : {T}\n}}\n'
        for i in range(count)
    )
    return "".join(callers) + f"func.func private @f{count}({T}) -> {T}\n"


def private_call_chain(count):
    return call_chain(count).replace("\nfunc.func @", "\nfunc.func private @")


SHAPES = (
    rewritten_chain,
    constant_chain,
    dead_chain,
    fan_into_one_op,
    invariant_loop_values,
    idle_islands,
    unused_calls,
)
CASES = [pass_case("canonicalize", shape.__name__.replace("_", " "), shape, 300) for shape in SHAPES]
CASES += [
    pass_case("tf-standard-pipeline", "island chain", island_chain),
    pass_case("tf-standard-pipeline", "call chain", call_chain, 100),
    pass_case("tf-standard-pipeline{enable-inliner}", "private call chain", private_call_chain, 100),
    pass_case("tf-standard-pipeline", "updates with a fetch after each", fetched_updates, 200),
]
