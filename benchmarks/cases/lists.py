"""Lists, loops, and the way back to Switch and Merge."""

from growth import pass_case

ROWS, ROW, INT, FLOW = "tensor<3x2xf32>", "tensor<2xf32>", "tensor<i32>", "tensor<f32>"
HANDLE, INDICES = "tensor<2x!tf_type.resource>", "tensor<3xi32>"


def _layer(i):
    return f"""
%a{i}, %f{i} = "tf.TensorArrayV3"(%three) {{dtype = f32}} : ({INT}) -> ({HANDLE}, {FLOW})
%w{i}:2 = "tf.WhileRegion"(%zero, %f{i}) ({{
^bb0(%i: {INT}, %f: {FLOW}):
  %less = "tf.Less"(%i, %three) : ({INT}, {INT}) -> tensor<i1>
  "tf.Yield"(%less) : (tensor<i1>) -> ()
}}, {{
^bb0(%i: {INT}, %f: {FLOW}):
  %row = "tf.GatherV2"(%x{i}, %i, %zero) : ({ROWS}, {INT}, {INT}) -> {ROW}
  %g = "tf.TensorArrayWriteV3"(%a{i}, %i, %row, %f) : ({HANDLE}, {INT}, {ROW}, {FLOW}) -> {FLOW}
  %next = "tf.AddV2"(%i, %one) : ({INT}, {INT}) -> {INT}
  "tf.Yield"(%next, %g) : ({INT}, {FLOW}) -> ()
}}) {{is_stateless = false}} : ({INT}, {FLOW}) -> ({INT}, {FLOW})
%x{i + 1} = "tf.TensorArrayGatherV3"(%a{i}, %all, %w{i}#1) : ({HANDLE}, {INDICES}, {FLOW}) -> {ROWS}"""


def stacked_loops(count):
    """Each loop fills an array from what the one before it gave."""
    constants = (("zero", 0, INT), ("one", 1, INT), ("three", 3, INT), ("all", [0, 1, 2], INDICES))
    lines = [
        f'%{name} = "tf.Const"() {{value = dense<{value}> : {kind}}} : () -> {kind}'
        for name, value, kind in constants
    ]
    body = "\n".join([*lines, *map(_layer, range(count))])
    return f"func.func @main(%x0: {ROWS}) -> {ROWS} {{\n{body}\nreturn %x{count} : {ROWS}\n}}\n"


TO_GRAPHS = "tf-region-control-flow-to-functional,tf-dialect-to-executor-v2"
CASES = [
    pass_case("tf-lists-pipeline", "stacked loops", stacked_loops, 20),
    pass_case("tf-unroll-loops", "stacked loops", stacked_loops, 20),
    pass_case("tf-tensor-array-ops-decomposition", "stacked loops", stacked_loops, 20),
    pass_case("tf-lower-functional-control-flow", "stacked loops", stacked_loops, 20, after=TO_GRAPHS),
]
