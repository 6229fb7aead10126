"""Runs us and TensorFlow 2.21 on the same work, as whole processes, and prints the ratios.

    python benchmarks/versus_tensorflow.py [--oracle oracle.py] [MODEL ...]

It makes a frozen ResNet50 with random weights and a chain of 10,000 islands. Each MODEL is functionalized;
TensorFlow's pass has no Python binding, so that needs `--oracle`, a program that runs it as
`oracle.py functionalize IN OUT` and prints the seconds of the pass alone.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import NamedTuple

from cases.text import island_chain

RUNS = 3
TF_OPT = Path(sysconfig.get_path("scripts")) / "tf-opt"
MAKE_RESNET = """
import sys, keras, tensorflow as tf
from tensorflow.python.framework.convert_to_constants import convert_variables_to_constants_v2
keras.utils.set_random_seed(0)
model = keras.applications.ResNet50(weights=None)
traced = tf.function(model).get_concrete_function(tf.TensorSpec([1, 224, 224, 3]))
frozen = convert_variables_to_constants_v2(traced)
open(sys.argv[1], "wb").write(frozen.graph.as_graph_def().SerializeToString())
"""
TIMED = """
import sys, time, tensorflow as tf
source, target = sys.argv[1:]
start = time.process_time()
{work}
print(time.process_time() - start)
"""
# Python reaches neither TensorFlow's MLIR exporter nor its importer without the printer. Its graph importer
# and serializer do less work than those would.
TF_ROUND_TRIP = TIMED.format(
    work="""
with tf.Graph().as_default() as graph:
    tf.graph_util.import_graph_def(tf.compat.v1.GraphDef.FromString(open(source, "rb").read()), name="")
open(target, "wb").write(graph.as_graph_def().SerializeToString())
"""
)
TF_REPRINT = TIMED.format(
    work='open(target, "w").write(tf.mlir.experimental.run_pass_pipeline(open(source).read(), ""))'
)


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int
    printed: str


def run_once(argv):
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, env=environment
    ) as process:
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"failed: {argv}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, printed)


def compare(title, source, flags, theirs, target):
    commands = [TF_OPT, source, *flags, "-o", target], [sys.executable, *theirs, source, target]
    runs = [[run_once(argv) for argv in commands] for _ in range(RUNS)]  # In turns, so that noise hits both.
    us, them = (min(side) for side in zip(*runs, strict=True))
    print(
        f"| {title} | {us.seconds:.2f} | {them.seconds:.2f} | {us.seconds / them.seconds:.2f} "
        f"| {float(them.printed):.2f} | {us.peak_bytes / 1e6:.0f} | {source.stat().st_size / 1e6:.1f} |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="*", type=Path, metavar="MODEL")
    parser.add_argument("--oracle", type=Path)
    args = parser.parse_args()
    if args.models and not args.oracle:
        parser.error("functionalizing a MODEL in TensorFlow needs --oracle")
    print("| Work | Our CPU s | TensorFlow's | Ratio | Its work alone | Our peak MB | File MB |")
    print("|---" * 7 + "|")
    with tempfile.TemporaryDirectory() as scratch:
        resnet, islands, graph, text = (
            Path(scratch, name) for name in ("in.pb", "in.mlir", "out.pb", "out.mlir")
        )
        for model in args.models:
            flags, theirs = ["-tf-functionalize-control-flow"], [args.oracle, "functionalize"]
            compare(f"Functionalize `{model.name}`", model, flags, theirs, graph)
        run_once([sys.executable, "-c", MAKE_RESNET, resnet])
        compare("Import and export ResNet50", resnet, [], ["-c", TF_ROUND_TRIP], graph)
        islands.write_text(island_chain(10_000))
        compare("Parse and print 10,000 islands", islands, [], ["-c", TF_REPRINT], text)


if __name__ == "__main__":
    main()
