"""Takes TensorFlow graphs through `--pin` and `-tf-functionalize-control-flow`, in this process."""

from dataclasses import replace

import tfdialect
from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.ir.verifier import verify
from tfdialect.passes.control_flow.pin import pin

from .random_programs import differences, random_program
from .tensorflow import read_graph_def

V1_OPS = {"Switch", "Merge", "Enter", "Exit", "NextIteration", "LoopCond", "ControlTrigger", "_SwitchN"}


def converted(source, folder, passes="tf-functionalize-control-flow", pins=None):
    """The GraphDef that comes of `source`, which is a path or a GraphDef."""
    if hasattr(source, "SerializeToString"):
        (folder / "in.pb").write_bytes(source.SerializeToString())
        source = folder / "in.pb"
    module = tfdialect.load(source)
    if pins:
        pin(module, pins)
        verify(module)
    tfdialect.run_passes(module, [passes] if passes else [])
    tfdialect.save(module, folder / "out.pb")
    return read_graph_def(folder / "out.pb")


def op_kinds(graph_def):
    """The op of each node, those of the library included."""
    inner = [node for function in graph_def.library.function for node in function.node_def]
    return [node.op for node in [*graph_def.node, *inner]]


def v1_ops(graph_def):
    return {kind for kind in op_kinds(graph_def) if kind.removeprefix("Ref") in V1_OPS}


def check_random_program(seed, folder, generate=random_program):
    """What is wrong with the conversion of one program. Some seeds also go through Grappler, or pin a
    flag."""
    program = generate(seed)
    pins = {"p": str(seed % 2 == 0)} if seed % 5 == 0 else None
    if pins:
        program = replace(program, feeds=[each for each in program.feeds if str(each["p:0"]) == pins["p"]])
    warnings = []
    try:
        with handling_warnings(warnings.append):
            graph_def = converted(program.graph_def, folder, pins=pins)
    except tfdialect.CompileError as error:
        return [str(error)]
    if left := v1_ops(graph_def):
        return [f"{sorted(left)} are left"]
    # A While cannot run in part. Where that makes one output run more effects, the pass must have said so.
    alone = not any("now also runs" in warning.message for warning in warnings)
    return differences(program, graph_def, optimize=seed % 4 == 1, alone=alone)


def check_lowered_again(seed, folder):
    """What is wrong with a program after it is functionalized and lowered to Switch and Merge again."""
    program, warnings = random_program(seed, size=3), []
    with handling_warnings(warnings.append):
        graph_def = converted(
            program.graph_def, folder, "tf-functionalize-control-flow,tf-lower-functional-control-flow"
        )
    if graph_def.library.function:
        return [f"{len(graph_def.library.function)} functions are left"]
    alone = not any("now also runs" in warning.message for warning in warnings)
    return differences(program, graph_def, optimize=seed % 4 == 1, alone=alone)
