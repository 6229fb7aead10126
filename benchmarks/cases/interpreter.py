"""The interpreter, and the check of a pass."""

from cases.text import T, fan, island_chain, nesting
from growth import Case

from tfdialect.ir import attrs
from tfdialect.runtime.session import run
from tfdialect.text.parser import parse_module
from tfdialect.tools.check.snapshot import Snapshot


def calls(count):
    callers = "".join(
        f"func.func private @f{i}(%x: {T}) -> {T} {{\n"
        f"%r = call @f{i + 1}(%x) : ({T}) -> {T}\nreturn %r : {T}\n}}\n"
        for i in range(count)
    )
    last = f"func.func private @f{count}(%x: {T}) -> {T} {{\nreturn %x : {T}\n}}\n"
    return callers.replace("private @f0", "@main") + last


def v1_loop(iterations):
    return f"""func.func @main(%x: {T}) -> {T} {{
      %r = tf_executor.graph {{
        %back, %token, %c0 = tf_executor.NextIteration.Source : {T}
        %in, %c1 = tf_executor.Enter %x frame "loop" : {T}
        %now, %index, %c2 = tf_executor.Merge %in, %back : {T}
        %go, %next, %c3 = tf_executor.island {{
          %one = "tf.Const"() {{value = dense<1.0> : {T}}} : () -> {T}
          %end = "tf.Const"() {{value = dense<{iterations}.0> : {T}}} : () -> {T}
          %axis = "tf.Const"() {{value = dense<0> : tensor<i32>}} : () -> tensor<i32>
          %each = "tf.Less"(%now, %end) : ({T}, {T}) -> tensor<4xi1>
          %all = "tf.All"(%each, %axis) : (tensor<4xi1>, tensor<i32>) -> tensor<i1>
          %sum = "tf.AddV2"(%now, %one) : ({T}, {T}) -> {T}
          tf_executor.yield %all, %sum : tensor<i1>, {T}
        }}
        %done, %unused, %c4 = tf_executor.Switch %now, %go : {T}
        %dropped, %more, %c5 = tf_executor.Switch %next, %go : {T}
        tf_executor.NextIteration.Sink [%token] %more : {T}
        %out, %c6 = tf_executor.Exit %done : {T}
        tf_executor.fetch %out : {T}
      }}
      return %r : {T}
    }}"""


def _cases(make_text, size):
    def execute(count):
        module = parse_module(make_text(count))
        return lambda: run(module, {"arg0": [0, 0, 0, 0]})

    def check(count):
        module = parse_module(make_text(count))

        def work():
            snapshot = Snapshot(module)
            attrs.put(module.ops.first, "touched", True)
            assert snapshot.compare(module, "touch").checked

        return work

    shape = make_text.__name__.replace("_", " ")
    cases = [Case(f"tf-run: {shape}", execute, size), Case(f"check-semantics: {shape}", check, size)]
    return cases[:1] if make_text is v1_loop else cases  # A check gives up on so long a loop.


CASES = [
    case
    for make_text, size in ((island_chain, 150), (fan, 150), (calls, 60), (nesting, 25), (v1_loop, 150))
    for case in _cases(make_text, size)
]
