"""Passes in a random order leave what a random graph computes in TensorFlow, fetch by fetch.

TFDIALECT_SEEDS=2000 pytest test/differential/test_random_passes.py
"""

import os
import random

import numpy as np
import pytest

import tfdialect
from support.random_graphs import RandomGraph
from support.tensorflow import read_graph_def, session, tf, v1
from tfdialect.dialects.executor import graph_of
from tfdialect.ir.symbols import SymbolTable

PASSES = """tf-standard-pipeline tf-standard-pipeline tf-standard-pipeline{enable-inliner} canonicalize{exact}
canonicalize{exact} cse inline{default-pipeline=cse} symbol-dce tf-shape-inference tf-executor-graph-pruning
tf-executor-island-coarsening tf-executor-island-coarsening tf-executor-break-up-islands
tf-functional-control-flow-to-regions tf-region-control-flow-to-functional tf-device-decompose-resource-ops
tf-guarantee-all-funcs-one-use sccp"""
FAILED = "it fails"
THREADS = 4 if "TFDIALECT_SEEDS" in os.environ else 1  # A long run lets races show; a short one repeats.


def outcomes(graph_def, program, seed):
    """What each of some fetches gives, each followed by the variables. Grappler is not under test."""
    config = v1.ConfigProto(inter_op_parallelism_threads=THREADS, intra_op_parallelism_threads=1)
    config.use_per_session_threads = True
    config.operation_timeout_in_ms = 20_000
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    config.graph_options.optimizer_options.opt_level = v1.OptimizerOptions.L0
    rng, present = random.Random(seed), {f"{node.name}:0" for node in graph_def.node}
    fetches = [*program.fetches, *program.fetches[:-2] * 2]
    with session(graph_def, config) as runner:
        runner.run("init")
        for fetch in rng.sample(fetches, len(fetches)):
            feeds = {name: value for name, value in program.feeds(rng).items() if name in present}
            try:
                yield fetch, runner.run(fetch, feeds)
            except tf.errors.OpError as error:
                yield fetch, (FAILED, error.message)
                runner.run("init")  # How far a failed run got is not defined.
            yield f"the state after {fetch}", np.array(runner.run(program.state))


@pytest.mark.parametrize("seed", range(int(os.environ.get("TFDIALECT_SEEDS", "24"))))
def test_random_graph(seed, tmp_path):
    program, rng = RandomGraph(seed), random.Random(seed)
    passes = ["tf-functionalize-control-flow"] * (rng.random() < 0.5)
    passes += rng.choices(PASSES.split(), k=rng.randint(1, 4))
    (tmp_path / "in.pb").write_bytes(program.graph_def.SerializeToString())
    print(f"tf-opt {tmp_path / 'in.pb'} -pass-pipeline='builtin.module({','.join(passes)})'")
    module = tfdialect.load(tmp_path / "in.pb")
    for step in passes:
        # Break-up takes only graphs, and refuses a module that has been made plain functions.
        if "break-up" not in step or all(map(graph_of, SymbolTable(module).functions())):
            tfdialect.run_passes(module, step)
    tfdialect.save(module, tmp_path / "out.pb")
    before = list(outcomes(program.graph_def, program, seed))
    after = list(outcomes(read_graph_def(tmp_path / "out.pb"), program, seed))
    for (what, wanted), (_, found) in zip(before, after, strict=True):
        if isinstance(wanted, tuple) and what.startswith("edge"):
            continue  # TensorFlow has no kernel for the type, or a division by zero was folded away.
        assert isinstance(found, tuple) == isinstance(wanted, tuple), f"{what}: {wanted} became {found}"
        if not isinstance(wanted, tuple):
            wanted, found = np.asarray(wanted), np.asarray(found)
            assert (found.dtype, found.shape) == (wanted.dtype, wanted.shape), what
            if wanted.dtype.kind in "biuOS":
                np.testing.assert_array_equal(found, wanted, what)
            else:
                error = 1e-2 if wanted.itemsize == 2 else 1e-4
                np.testing.assert_allclose(
                    found.astype(complex), wanted.astype(complex), error, 1e-5, err_msg=what
                )
