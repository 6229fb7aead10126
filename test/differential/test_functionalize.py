"""Functionalized graphs, run in a Session beside their originals."""

import numpy as np
import pytest

from support.conversion import check_random_program, converted, op_kinds, v1_ops
from support.random_programs import random_switches, v1_graph
from support.tensorflow import session, tf, v1
from tfdialect.ir.diagnostics import handling_warnings

raw = tf.raw_ops


def built(make):
    """The graph of `make(x, p)`, whose result is named `out`."""
    with v1_graph() as graph:
        result = make(v1.placeholder(tf.float32, [], "x"), v1.placeholder(tf.bool, [], "p"))
        tf.identity(result, "out")
        tf.group(v1.global_variables_initializer(), name="init")
    return graph.as_graph_def()


def run(graph_def, fetches="out:0", then=(), **feeds):
    with session(graph_def) as running:
        running.run("init")
        results = running.run(fetches, {f"{name}:0": value for name, value in feeds.items()})
        return [results, *running.run(list(then))] if then else results


def tally(name="v"):
    variable = v1.Variable(0.0, name=name, use_resource=True)
    tf.identity(variable, f"{name}_read")
    return variable


def assert_same(original, changed, fetches="out:0", then=()):
    assert not v1_ops(changed)
    for x, p in (0.75, True), (0.75, False), (-0.5, True):
        expected, found = (run(each, fetches, then, x=x, p=p) for each in (original, changed))
        np.testing.assert_allclose(found, expected, rtol=1e-5)


@pytest.mark.parametrize("seed", [*range(6), 345, 401, 820])
def test_random_programs(seed, tmp_path):
    assert check_random_program(seed, tmp_path) == []


@pytest.mark.parametrize("seed", [*range(6), 60])
def test_random_switches(seed, tmp_path):
    assert check_random_program(seed, tmp_path, random_switches) == []


def test_results_of_one_cond_share_an_if_and_keep_their_names(tmp_path):
    original = built(lambda x, p: tf.add_n(v1.cond(p, lambda: [x + 1, x * 2], lambda: [-x, x])))
    changed = converted(original, tmp_path)
    assert op_kinds(changed).count("StatelessIf") == 1
    assert_same(original, changed, ["out:0", "cond/Merge:0", "cond/Merge_1:0", "cond/pred_id:0"])


def test_a_fetch_needs_no_placeholder_and_runs_no_effect_of_another_result(tmp_path):
    def make(x, p):
        y, v = v1.placeholder(tf.float32, [], "y"), tally()

        def taken():
            noise = v1.random_uniform([], 1, 2)
            return noise, noise * y, v.assign_add(noise)

        return v1.cond(p, taken, lambda: (x, y, x))[0]

    changed = converted(built(make), tmp_path)
    assert op_kinds(changed).count("RandomUniform") == 1
    assert run(changed, then=["v_read:0"], x=1, p=True)[1] == 0
    (noise, scaled, _), total = run(
        changed, ["out:0", "cond/Merge_1:0", "cond/Merge_2:0"], ["v_read:0"], x=1, y=2, p=True
    )
    assert (scaled, total) == (2 * noise, noise)


@pytest.mark.parametrize("late", [False, True])
def test_an_effect_that_feeds_no_merge_happens_when_its_branch_is_taken(late, tmp_path):
    def make(x, p):
        v, amount = tally(), v1.cond(x > 0, lambda: x, lambda: -x) if late else x
        return v1.cond(p, lambda: (v.assign_add(amount, name="effect", read_value=False), x)[1], lambda: -x)

    original = built(make)
    changed = converted(original, tmp_path)
    target = next(node.name for node in original.node if node.name.endswith("/effect"))
    for p in True, False:
        for fetches in "out:0", target:
            assert run(changed, fetches, ["v_read:0"], x=3, p=p)[1] == 3 * p


def test_an_effect_that_feeds_no_next_iteration_happens_in_each(tmp_path):
    def make(x, _):
        v = tally()
        return v1.while_loop(lambda y: y < 3, lambda y: (v.assign_add(y + 10), y + 1)[1], [x])

    assert run(converted(built(make), tmp_path), then=["v_read:0"], x=0) == [3, 33]


def test_the_head_of_a_loop_runs_once_for_each_test(tmp_path):
    def make(x, _):
        v, seen = tally(), []

        def goes_on(y):
            with tf.control_dependencies([y]):
                seen.append(v.assign_add(1.0))
            return y + seen[0] < 9

        return v1.while_loop(goes_on, lambda y: y + seen[0], [x])

    original = built(make)
    changed = converted(original, tmp_path)
    assert op_kinds(changed).count("AssignAddVariableOp") == 1
    assert_same(original, changed, then=["v_read:0"])


def test_a_value_of_the_head_leaves_the_loop(tmp_path):
    def make(x, _):
        start = raw.Enter(data=x, frame_name="loop")
        value, index = raw.Merge(inputs=[start, start])
        square = value * value + tf.cast(index, tf.float32)
        goes_on = raw.LoopCond(input=square < raw.Enter(data=9.0, frame_name="loop", is_constant=True))
        value.op._update_input(1, raw.NextIteration(data=tf.exp(raw.Switch(data=value, pred=goes_on)[1])))
        return raw.Exit(data=tf.sin(raw.Switch(data=square, pred=goes_on)[0]))

    original = built(make)
    assert_same(original, converted(original, tmp_path))


def test_the_forward_loop_does_not_run_the_updates_that_its_gradient_waits_for(tmp_path):
    def make(x, _):
        v = tally()
        result = v1.while_loop(lambda i, _: i < 3, lambda i, y: (i + 1, tf.sin(y)), [0, x])[1]
        with tf.control_dependencies([v.assign_add(1.0, read_value=False)]):
            tf.identity(tf.gradients(result, x)[0], "slope")
        return result

    original = built(make)
    changed = converted(original, tmp_path)
    for fetches in "out:0", "slope:0":
        assert_same(original, changed, fetches, ["v_read:0"])


def test_a_loop_that_gains_a_placeholder_is_reported(tmp_path):
    def make(x, _):
        y = v1.placeholder(tf.float32, [], "y")
        return v1.while_loop(lambda a, _: a < 3, lambda a, b: (a + 1, b * a), [x, y])[0]

    warnings = []
    with handling_warnings(warnings.append):
        converted(built(make), tmp_path)
    assert [each.render().split(",")[0] for each in warnings] == [
        "warning: node 'while/Exit': fetching this node now also needs 'y' to be fed"
    ]


def test_second_derivative_of_nested_conds(tmp_path):
    def make(x, p):
        y = v1.cond(p, lambda: v1.cond(x > 0, lambda: x**3, lambda: tf.sin(x)), lambda: tf.exp(x))
        return tf.gradients(tf.gradients(y * y, x), x)[0]

    original = built(make)
    assert_same(original, converted(original, tmp_path))


def test_known_shapes_stay_known_and_unknown_ones_unknown(tmp_path):
    def make(_, p):
        rows, anything = (
            v1.placeholder(tf.float32, [None, 3], "rows"),
            v1.placeholder(tf.float32, None, "any"),
        )
        tf.identity(v1.cond(p, lambda: anything, lambda: rows), "either")
        return v1.while_loop(lambda y: y[0, 0] < 1, tf.exp, [v1.cond(p, lambda: rows + 1, lambda: -rows)])

    with session(converted(built(make), tmp_path)) as running:
        assert running.graph.get_tensor_by_name("out:0").shape.as_list() == [None, 3]
        assert running.graph.get_tensor_by_name("either:0").shape.rank is None


def test_a_placeholder_in_a_branch_can_still_be_fed(tmp_path):
    original = built(
        lambda x, p: v1.cond(p, lambda: x + v1.placeholder_with_default(1.0, [], "y"), lambda: x)
    )
    changed = converted(original, tmp_path)
    assert (run(changed, x=1, p=True), run(changed, x=1, p=True, **{"cond/y": 5})) == (2, 6)


def test_a_ref_variable_is_read_after_the_write_that_it_waits_for(tmp_path):
    def make(x, p):
        v = v1.Variable(1.0, use_resource=False)
        write = v.assign(x * 7).op

        def read():
            with tf.control_dependencies([write]):
                return v.read_value() + v1.while_loop(
                    lambda y: y < 9, lambda y: y + tf.abs(v.read_value()), [x]
                )

        return v1.cond(p, read, lambda: x)

    original = built(make)
    assert_same(original, converted(original, tmp_path))


@pytest.mark.parametrize("in_loop", [False, True])
def test_a_ref_variable_that_is_written_becomes_a_resource(in_loop, tmp_path):
    def make(x, p):
        v = v1.Variable(1.0, name="v", use_resource=False)
        if in_loop:
            return v1.while_loop(lambda y: y < 9, lambda y: v.assign_add(y) + 0, [x])
        return v1.cond(p, lambda: v.assign_add(x) + 0, lambda: x)

    original = built(make)
    changed = converted(original, tmp_path)
    assert "VariableV2" not in op_kinds(changed)
    assert_same(original, changed, then=["v/read:0"])


def test_control_flow_in_a_library_function(tmp_path):
    from tensorflow.python.framework.function import Defun

    def make(x, p):
        @Defun(tf.float32, tf.bool, noinline=True)
        def inner(x, p):
            return v1.cond(p, lambda: v1.while_loop(lambda y: y < 3, lambda y: y + 1, [x]), lambda: -x)

        return inner(x, p)

    original = built(make)
    assert v1_ops(original)
    assert_same(original, converted(original, tmp_path))


@pytest.mark.parametrize("scope", ["outer/while/cond", "outer/while/cond/inner", "first"])
def test_only_the_selected_scope_is_converted(scope, tmp_path):
    def make(x, p):
        def inner(y):
            return v1.while_loop(lambda i, _: i < 2, lambda i, z: (i + 1, z + 1), [0, y], name="inner")[1]

        with tf.name_scope("outer"):
            start = v1.cond(p, lambda: x, lambda: -x, name="first/")
            return v1.while_loop(
                lambda y: y < 5, lambda y: v1.cond(p, lambda: inner(y), lambda: y + 3), [start]
            )

    original = built(make)
    changed = converted(original, tmp_path, f"tf-functionalize-control-flow{{scopes={scope}}}")
    left = {node.name for node in changed.node if node.op in ("Switch", "Merge")}
    merges = {node.name for node in original.node if node.op == "Merge"}
    assert left & merges == {name for name in merges if not name.startswith(f"{scope}/")} != merges
    for p in True, False:
        assert run(changed, x=0.5, p=p) == run(original, x=0.5, p=p)


@pytest.mark.parametrize("flag", [True, False])
def test_pin_decides_computed_predicates_in_loops_and_keeps_outside_effects(flag, tmp_path):
    def make(x, p):
        update = tally().assign_add(1.0, read_value=False)

        def training():
            with tf.control_dependencies([update]):
                return x * 2

        start = v1.cond(tf.equal(tf.cast(p, tf.int32), 1), training, lambda: x)

        def step(i, y):
            return i + 1, v1.cond(tf.logical_not(p), lambda: y * y, lambda: tf.sin(y))

        return v1.while_loop(lambda i, _: i < 2, step, [0, start])[1]

    original = built(make)
    changed = converted(original, tmp_path, None, {"p": str(flag)})
    assert not [node.name for node in changed.node if "cond" in node.name and node.op in ("Switch", "Merge")]
    assert run(changed, then=["v_read:0"], x=0.5) == run(original, then=["v_read:0"], x=0.5, p=flag)


@pytest.mark.parametrize("flag", [True, False])
def test_pin_calls_the_taken_branch_of_an_if(flag, tmp_path):
    original = built(lambda x, p: v1.cond(p, lambda: x + 1, lambda: x * 3))
    (tmp_path / "if.pb").write_bytes(converted(original, tmp_path).SerializeToString())
    changed = converted(tmp_path / "if.pb", tmp_path, None, {"p": str(flag)})
    assert "StatelessIf" not in op_kinds(changed)
    assert run(changed, x=2) == run(original, x=2, p=flag)
