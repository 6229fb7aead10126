"""Programs for the ops that have no kernel to compare their lowerings with: control flow and state."""

import re

from tfdialect.dialects import op_table
from tfdialect.dialects.definitions import all_definitions

from .commands import ROOT

VALUE, ROWS, POINTS = "tensor<4x2xf32>", "tensor<2xi32>", "tensor<2x1xi32>"
RESOURCE, REF = f"tensor<!tf_type.resource<{VALUE}>>", "tensor<4x2x!tf_type.f32ref>"
CONSTANTS = {
    "indices": ("[3, 1]", ROWS),
    "begin": ("[1, 0]", ROWS),
    "end": ("[3, 2]", ROWS),
    "strides": ("1", ROWS),
}


def _update(kind, flag=None):
    """A function that updates its variables with the op, and reads them."""
    signature, arguments, lines, operands, kinds, read = op_table.signature(kind), [], [], [], [], []
    for at, arg in enumerate(signature.inputs):
        if arg.name in CONSTANTS:
            value, type_ = ("[[3], [1]]", POINTS) if "ScatterNd" in kind else CONSTANTS[arg.name]
            lines.append(f'%{arg.name} = "tf.Const"() {{value = dense<{value}> : {type_}}} : () -> {type_}')
        else:
            type_ = "tensor<f32>" if "Apply" in kind and arg.name not in ("grad", "delta") else VALUE
            type_ = "tensor<2x2xf32>" if "Scatter" in kind or "Slice" in kind else type_
            type_ = REF if arg.is_ref else RESOURCE if arg.type else type_
            arguments.append(f"%{arg.name}: {type_}")
        if type_ in (REF, RESOURCE):
            reader = "Snapshot" if arg.is_ref else "ReadVariableOp"
            read.append(f'%new{at} = "tf.{reader}"(%{arg.name}) : ({type_}) -> {VALUE}')
        operands.append(f"%{arg.name}")
        kinds.append(type_)
    bound, result = ("%updated = ", REF) if signature.outputs else ("", "()")
    given = f"{flag} = {str(not signature.attrs[flag].default.value.data).lower()}" if flag else ""
    lines.append(f'{bound}"tf.{kind}"({", ".join(operands)}) {{{given}}} : ({", ".join(kinds)}) -> {result}')
    results = ", ".join([VALUE] * len(read))
    lines += [*read, f"return {', '.join(line.split()[0] for line in read)} : {results}"]
    body = "\n".join(lines)
    return f"func.func @{kind}{flag or ''}({', '.join(arguments)}) -> ({results}) {{\n{body}\n}}\n"


UPDATES = "".join(
    _update(kind, flag)
    for kind, defined in sorted(all_definitions().items())
    if defined.execute and (defined.lower or defined.decompose) and re.search("Apply|Assign|Scatter", kind)
    for flag in (
        None,
        *{"use_nesterov", "update_slots", "multiply_linear_by_lr"} & {*op_table.signature(kind).attrs},
    )
)
PROGRAMS = [path.read_text() for path in sorted((ROOT / "test/lowering/programs").glob("*.mlir"))]
KINDS_IN_PROGRAMS = {kind for text in (*PROGRAMS, UPDATES) for kind in re.findall(r'"tf\.(\w+)"', text)}
