"""How the inferred shapes compare with those of TensorFlow's importer.

    python benchmarks/shape_precision.py [-v] GRAPH REFERENCE.mlir [GRAPH REFERENCE.mlir ...]

A reference is TensorFlow's import of the graph, printed with locations:
`tf.mlir.experimental.convert_graph_def(graph_def, "", show_debug_info=True)`. Tensors are matched by
function, node name and port. `-v` counts the less precise ones by op, and lists the contradictions.
"""

import gc
import re
import sys
from collections import Counter
from pathlib import Path

import tfdialect
from tfdialect.dialects import executor, tf
from tfdialect.ir import types
from tfdialect.ir.locations import node_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

VERDICTS = "equal", "more precise", "less precise", "contradicts"


def tensors(module, renamed=lambda name: name):
    found = {}
    for function in SymbolTable(module).functions():
        scope = renamed(function.sym_name.data)
        for op in walk(function):
            if isinstance(op, tf.TFOp | executor.NodeOp) and not isinstance(op, executor.IslandOp):
                for value in op.results:
                    if types.is_tensor(value.type) and (name := node_name(op)):
                        found[scope, name, value.index] = op.name, types.shape_of(value.type)
    return found


def verdict(ours, theirs):
    if not types.shapes_compatible(ours, theirs):
        return "contradicts"
    if ours == theirs:
        return "equal"
    return "more precise" if types.join_shapes(ours, theirs) == theirs else "less precise"


def compare(graph, reference, verbose):
    module = tfdialect.load(graph)
    tfdialect.run_passes(module, "tf-shape-inference")
    ours = tensors(module)
    functions = {scope for scope, _, _ in ours}
    # TensorFlow's importer puts a number after the name of each library function.
    theirs = tensors(
        tfdialect.parse(Path(reference).read_text()),
        lambda name: name if name in functions else re.sub(r"\d$", "", name),
    )
    counts, shortfalls = Counter(), {}
    for key, (kind, shape) in ours.items():
        if key in theirs:
            counts[found := verdict(shape, theirs[key][1])] += 1
            if found in VERDICTS[2:]:
                shortfalls.setdefault((found, kind), []).append((key, shape, theirs[key][1]))
    for (found, kind), cases in shortfalls.items() if verbose else ():
        print(f"    {len(cases)} {kind} {found}, such as {cases[0]}")
    return counts


def line(counts, name):
    good = (counts["equal"] + counts["more precise"]) / max(counts.total(), 1)
    return " ".join(f"{counts[each]:12}" for each in VERDICTS) + f" {good:8.2%}  {name}"


def main(arguments):
    gc.disable()
    paths = [word for word in arguments if word != "-v"]
    print(" ".join(f"{each:>12}" for each in VERDICTS))
    total = Counter()
    for graph, reference in zip(paths[::2], paths[1::2], strict=True):
        total += (counts := compare(graph, reference, "-v" in arguments))
        print(line(counts, graph), flush=True)
    print(line(total, "all"))
    return int(total["contradicts"] > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
