"""Lists, loops, and the way back to Switch and Merge."""

from growth import pass_case
from programs import IMAGE, TO_FUNCTIONS, TO_GRAPHS, cases, chain, fan, loops, sine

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


LIST, VARIANT = f"tensor<!tf_type.variant<{IMAGE}>>", "tensor<!tf_type.variant>"


def _reserve(p, length=2):
    return p.op("TensorListReserve", p.constant([1, 2, 2, 2]), p.constant(length), to=LIST)


def _set(p, items, x, index=0):
    return p.op("TensorListSetItem", items, p.constant(index), x)


def _get(p, items):
    return p.op("TensorListGetItem", items, p.constant(0), p.constant([1, 2, 2, 2]), to=IMAGE)


def own_list(p, x):
    return _get(p, p.loop(lambda items: [_set(p, items, x)], [_reserve(p)])[0])


def one_list(shape):
    """The steps get the list."""

    def with_list(p, x, step, count):
        return _get(p, shape(p, _set(p, _reserve(p), x), step, count))

    with_list.__name__ = f"one_list_in_{shape.__name__}"
    return with_list


def update(p, items):
    return _set(p, items, sine(p, _get(p, items)))


def many_lists_in_loop(p, x, step, count):
    empty = _reserve(p)
    results = p.loop(lambda *lists: [step(p, each) for each in lists], [empty] * count)
    return p.op("AddN", *(_get(p, each) for each in results))


def stack(p, x):
    handle = p.op("StackV2", p.constant(3), to="tensor<!tf_type.resource>", attributes="elem_type = f32")
    p.loop(lambda x: [p.op("StackPushV2", handle, x, to=IMAGE)], [x])
    return p.op("StackPopV2", handle, to=IMAGE)


def optional(p, x):
    def some():
        return [p.op("OptionalFromValue", x, to=VARIANT)]

    return p.op(
        "OptionalGetValue", *p.branch(some, lambda: [p.op("OptionalNone", to=VARIANT)], [VARIANT]), to=IMAGE
    )


_LISTS = {one_list(chain): 50, one_list(loops): 10, many_lists_in_loop: 20}
CASES = [
    pass_case("tf-lists-pipeline", "stacked loops", stacked_loops, 5),
    pass_case("tf-unroll-loops", "stacked loops", stacked_loops, 20),
    pass_case("tf-tensor-array-ops-decomposition", "stacked loops", stacked_loops, 20),
    pass_case("tf-lower-functional-control-flow", "stacked loops", stacked_loops, 10, after=TO_GRAPHS),
    pass_case("tf-lower-tensor-arrays", "stacked loops", stacked_loops, 20),
    pass_case("tf-lower-tensor-arrays", "stacked loops in functions", stacked_loops, 20, after=TO_FUNCTIONS),
    *cases("tf-lower-tensor-arrays", stack, {chain: 20}),
    *cases("tf-lower-lists", own_list, {chain: 8}),
    *cases("tf-lower-lists", update, _LISTS),
    *cases("tf-replicate-tensor-list-init-ops", update, {many_lists_in_loop: 100}),
    *cases("tf-tensor-list-ops-decomposition", own_list, {chain: 20}, after=TO_FUNCTIONS),
    *cases("tf-tensor-list-ops-decomposition", update, _LISTS),
    *cases("tf-stack-ops-decomposition", stack, {chain: 20}, after=TO_FUNCTIONS),
    *cases("tf-decompose-optionals", optional, {chain: 50, fan: 50}, after=TO_FUNCTIONS),
]
