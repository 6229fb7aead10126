"""A graph with many fetches keeps each one's own effects, whichever way its marks are spelled."""

import random

import pytest

import tfdialect
from tfdialect.passes.analysis import fetches
from tfdialect.passes.executor import fetch_sequences

HANDLE = "tensor<!tf_type.resource<tensor<f32>>>"


def updates(count, variables, rng=None):
    """Each update waits for the one before it, or for a random earlier one. A read after each is fetched."""
    island = "tf_executor.island"
    lines = [f'%one:2 = {island} wraps "tf.Const"() {{value = dense<1.0> : tensor<f32>}} : () -> tensor<f32>']
    lines += [
        f'%v{n}:2 = {island} wraps "tf.VarHandleOp"() {{shared_name = "v{n}"}} : () -> {HANDLE} loc("v{n}")'
        for n in range(variables)
    ]
    for n in range(count):
        earlier = n - 1 if rng is None or rng.random() < 0.9 else rng.randrange(-1, n)
        wait, variable = f"(%add{earlier})" if earlier >= 0 else "", f"%v{n % variables}#0"
        lines += [
            f'%add{n} = {island}{wait} wraps "tf.AssignAddVariableOp"({variable}, %one#0)'
            f' : ({HANDLE}, tensor<f32>) -> () loc("add{n}")',
            f'%read{n}:2 = {island}(%add{n}) wraps "tf.ReadVariableOp"({variable})'
            f' : ({HANDLE}) -> tensor<f32> loc("read{n}")',
        ]
    body = "\n".join(lines)
    return f"func.func @main() {{ tf_executor.graph {{\n{body}\ntf_executor.fetch }}\nreturn }}"


def exported(text):
    module = tfdialect.parse(text)
    tfdialect.run_passes(module, "tf-standard-pipeline")
    flat = tfdialect.to_text(module, debug_info=True)
    tfdialect.run_passes(module := tfdialect.parse(flat), "tf-dialect-to-executor-v2")
    return flat, tfdialect.to_text(module)


@pytest.mark.parametrize("seed", range(6))
def test_runs_of_fetches_give_what_their_names_do(seed, monkeypatch):
    text = updates(40, 1 + seed % 3, random.Random(seed) if seed else None)
    for module in fetches, fetch_sequences:
        monkeypatch.setattr(module, "MOST_NAMED", 2)
    flat, by_runs = exported(text)
    for module in fetches, fetch_sequences:
        monkeypatch.setattr(module, "MOST_NAMED", 1000)
    named, by_names = exported(text)
    assert '_fetched_by = "#' in flat and '_fetched_by = "#' not in named
    assert by_runs == by_names


def test_marks_outlast_a_dropped_fetch():
    module = tfdialect.parse(updates(30, 1))
    tfdialect.run_passes(module, "tf-standard-pipeline")
    main = next(iter(module.ops))
    read = fetches.mark_reader(main, {"read3": 1, "read29": 2})
    assert [read("#0-29"), read("#4-29"), read("read3")] == [3, 2, 1]
