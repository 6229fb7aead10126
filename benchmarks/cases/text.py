"""The parser, verifier and printer."""

from growth import Case

from tfdialect.text.parser import parse_module
from tfdialect.text.printer import PrintOptions, print_op

T = "tensor<4xf32>"


def island_chain(count):
    islands = "\n".join(
        f'%v{i + 1}, %c{i + 1} = tf_executor.island wraps "tf.AddV2"(%v{i}, %v0) {{device = ""}}'
        f" : ({T}, {T}) -> {T}"
        for i in range(count)
    )
    graph = f"%r = tf_executor.graph {{\n{islands}\ntf_executor.fetch %v{count} : {T}\n}}"
    return f"func.func @main(%v0: {T}) -> {T} {{\n{graph}\nreturn %r : {T}\n}}\n"


def fan(count):
    ops = "\n".join(f'%v{i} = "tf.Neg"(%x) : ({T}) -> {T}' for i in range(count))
    total = f'%r = "tf.AddN"({", ".join(f"%v{i}" for i in range(count))}) : ({", ".join([T] * count)}) -> {T}'
    return f"func.func @main(%x: {T}) -> {T} {{\n{ops}\n{total}\nreturn %r : {T}\n}}\n"


def call_chain(count):
    callers = "".join(
        f"func.func @f{i}(%x: {T}) -> {T} {{\n%r = call @f{i + 1}(%x) : ({T}) -> {T}\nreturn %r : {T}\n}}\n"
        for i in range(count)
    )
    return f"{callers}func.func private @f{count}({T}) -> {T}\n"


def nesting(depth):
    opening = "".join(f'%v{i} = "tf_device.cluster"() ({{\n' for i in range(depth))
    closing = "".join(f"tf_device.return %v{i + 1} : {T}\n}}) : () -> {T}\n" for i in reversed(range(depth)))
    return f"func.func @main(%v{depth}: {T}) -> {T} {{\n{opening}{closing}return %v0 : {T}\n}}\n"


def _cases(make_text, size):
    def parse(count):
        text = make_text(count)
        return lambda: parse_module(text)

    def print_text(count):
        module = parse_module(make_text(count))
        return lambda: print_op(module, PrintOptions(debug_info=True))

    shape = make_text.__name__.replace("_", " ")
    return [Case(f"parser: {shape}", parse, size), Case(f"printer: {shape}", print_text, size)]


CASES = [*_cases(island_chain, 300), *_cases(fan, 400), *_cases(call_chain, 150), *_cases(nesting, 25)]
