"""Shape inference."""

from growth import pass_case

FIRST, T = "tensor<4xf32>", "tensor<*xf32>"
START = f'%v0 = "tf.Identity"(%x) : ({FIRST}) -> {T}'


def _main(lines, count):
    return f"func.func @main(%x: {FIRST}) -> {T} {{\n{START}\n{lines}\nreturn %v{count} : {T}\n}}\n"


def op_chain(count):
    return _main(
        "\n".join(f'%v{i + 1} = "tf.AddV2"(%v{i}, %x) : ({T}, {FIRST}) -> {T}' for i in range(count)), count
    )


def call_chain(count):
    def call(index):
        return f'%v1 = "tf.PartitionedCall"(%v0) {{f = @f{index}}} : ({T}) -> {T}'

    def function(index, line):
        return f"func.func private @f{index}(%v0: {T}) -> {T} {{\n{line}\nreturn %v1 : {T}\n}}\n"

    last = function(count, f'%v1 = "tf.Neg"(%v0) : ({T}) -> {T}')
    return _main(call(0), 1) + "".join(function(i, call(i + 1)) for i in range(count)) + last


def growing_loops(count):
    """Each v1 loop grows what the one before gives, and one op takes all of their results."""
    loops = "".join(
        f"""%n{i}:3 = tf_executor.NextIteration.Source : {T}
%e{i}:2 = tf_executor.Enter %o{i}#0 frame "f{i}" : {T}
%m{i}:3 = tf_executor.Merge %e{i}#0, %n{i}#0 : {T}
%s{i}:3 = tf_executor.Switch %m{i}#0, %p : {T}
%b{i}:2 = tf_executor.island wraps "tf.Tile"(%s{i}#1, %k) : ({T}, tensor<1xi32>) -> {T}
tf_executor.NextIteration.Sink[%n{i}#1] %b{i}#0 : {T}
%o{i + 1}:2 = tf_executor.Exit %s{i}#0 : {T}
"""
        for i in range(count)
    )
    operands, kinds = ", ".join(f"%o{i + 1}#0" for i in range(count)), ", ".join([T] * count)
    return f"""func.func @main(%x: {FIRST}, %p: tensor<i1>, %k: tensor<1xi32>) {{ tf_executor.graph {{
%o0:2 = tf_executor.island wraps "tf.Identity"(%x) : ({FIRST}) -> {T}
{loops}%sum:2 = tf_executor.island wraps "tf.AddN"({operands}) : ({kinds}) -> {T}
}}
return }}"""


CASES = [
    pass_case("tf-shape-inference", "op chain", op_chain, 400),
    pass_case("tf-shape-inference", "call chain", call_chain, 150),
    pass_case("tf-shape-inference", "growing loops", growing_loops, 60),
]
