"""Functionalizes chains of 300 and 3,000 `tf.cond`s, with our pass and with TensorFlow's. Needs TensorFlow.

    python benchmarks/cond_chain.py ORACLE

ORACLE is a script for which `python ORACLE functionalize IN.pb OUT.pb` runs TensorFlow's C++ pass and prints
its CPU seconds. Our times are CPU seconds of the pass alone too, the least of three runs with the
collector off.
"""

import gc
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import tensorflow as tf

import tfdialect
from tfdialect.passes.control_flow.functionalize import FunctionalizeControlFlow

SIZES = 300, 3000
MOST_GROWTH, MOST_OF_TENSORFLOW = 12, 0.5


def chain(count):
    v1 = tf.compat.v1
    v1.disable_control_flow_v2()
    with tf.Graph().as_default() as graph:
        value, flag = v1.placeholder(tf.float32, [], "x"), v1.placeholder(tf.bool, [], "p")
        for _ in range(count):
            value = v1.cond(flag, lambda value=value: value + 1.0, lambda value=value: value * 2.0)
        tf.identity(value, "out")
    return graph.as_graph_def()


def our_seconds(path):
    module = tfdialect.load(path)
    gc.collect()
    gc.disable()
    start = time.process_time()
    FunctionalizeControlFlow().run(module)
    seconds = time.process_time() - start
    gc.enable()
    return seconds


def main(oracle):
    ours, theirs = [], []
    print(f"{'conds':>6} {'tfdialect':>10} {'TensorFlow':>11}")
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "chain.pb"), Path(folder, "out.pb")
        for count in SIZES:
            source.write_bytes(chain(count).SerializeToString())
            ours.append(min(our_seconds(source) for _ in range(3)))
            command = [sys.executable, oracle, "functionalize", source, target]
            theirs.append(float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout))
            print(f"{count:6} {ours[-1]:9.2f}s {theirs[-1]:10.2f}s", flush=True)
    growth, share = ours[1] / ours[0], ours[1] / theirs[1]
    print(
        f"growth {growth:.1f}x (at most {MOST_GROWTH}); {share:.1%} of TensorFlow's "
        f"time (at most {MOST_OF_TENSORFLOW:.0%})"
    )
    return int(growth > MOST_GROWTH or share > MOST_OF_TENSORFLOW)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
