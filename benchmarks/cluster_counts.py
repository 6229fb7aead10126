"""Prints how many nodes we cluster, and in how many clusters, beside TensorFlow 2.21's counts.

    python benchmarks/cluster_counts.py --oracle oracle.py MODEL ...

TensorFlow's pass has no Python binding, so `--oracle` is a program to run as `oracle.py cluster IN OUT`.
For a graph that is placed on a GPU, `--python` must have the `tensorflow` wheel, not `tensorflow-cpu`.
It fails if we cluster under 98 % as many nodes, or make over 10 % more clusters.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import tfdialect
from tfdialect.translate import protos


def counts(path):
    graph = protos.new("GraphDef")
    graph.ParseFromString(path.read_bytes())
    marks = [node.attr["_XlaCluster"].s for node in graph.node if "_XlaCluster" in node.attr]
    return len(graph.node), len(marks), len(set(marks))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("models", nargs="+", type=Path, metavar="MODEL")
    parser.add_argument("--oracle", type=Path, required=True)
    parser.add_argument("--python", default=sys.executable)
    args = parser.parse_args()
    print("| Graph | Nodes | Clustered | In TensorFlow | Clusters | In TensorFlow |")
    print("|---" * 6 + "|")
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        ours, theirs = Path(scratch, "ours.pb"), Path(scratch, "theirs.pb")
        for model in args.models:
            argv = [args.python, args.oracle, "cluster", model, theirs]
            subprocess.run(argv, check=True, stdout=subprocess.DEVNULL)
            module = tfdialect.load(model)
            tfdialect.run_passes(module, "tf-xla-mark-for-compilation")
            tfdialect.save(module, ours)
            (total, nodes, clusters), (_, their_nodes, their_clusters) = counts(ours), counts(theirs)
            failed |= nodes < 0.98 * their_nodes or clusters > 1.1 * their_clusters
            cells = " | ".join(f"{n:,}" for n in (total, nodes, their_nodes, clusters, their_clusters))
            print(f"| `{model.name}` | {cells} |", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
