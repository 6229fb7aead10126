"""What a person wants to know first about a model."""

from collections import Counter
from collections.abc import Iterator, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Operation

from tfdialect.dialects import executor, op_table, tf, tf_type
from tfdialect.dialects.executor.graph_view import GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, fed_names, unused_nodes
from tfdialect.ir import attrs, dtypes, elements, functions, types
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import FETCHES, MAIN, EntryNames, split_tensor_name
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.passes.analysis.roles import Roles, reads_data
from tfdialect.passes.analysis.shapes.solver import infer

_LONGEST_LIST = 20
_V1_CONTROL_FLOW = ("Switch", "_SwitchN", "Merge", "Enter", "Exit", "NextIteration", "LoopCond")
_VARIABLES = ("Variable", "VariableV2", "VarHandleOp")
_BOOKKEEPING = (
    *("Const", "Assign", "AssignAdd", "Assert", "IsVariableInitialized", "VarIsInitializedOp"),
    *("ScalarSummary", "HistogramSummary", "ImageSummary", "MergeSummary", *_VARIABLES, *PLACEHOLDERS),
)
"""Ops that are often unused, and seldom what a graph is for."""


def summarize(module: ModuleOp) -> str:
    symbols = SymbolTable(module)
    main = symbols.get(MAIN)
    ops = [(kind, op) for op in walk(module) if (kind := node_kind(op))]
    counts = Counter(kind for kind, _ in ops)
    unknown = [kind for kind in counts if kind not in op_table.known_ops() and kind not in symbols]
    library = [function for function in symbols.functions() if function is not main]
    lines = [
        *_section("Inputs", [] if main is None else list(_inputs(main))),
        *_section("Outputs" if attrs.has(module, FETCHES) else "Likely outputs", _outputs(main, module)),
        f"Ops: {len(ops)}",
        *(f"  {count:7}  {kind}" for kind, count in sorted(counts.items(), key=lambda kc: (-kc[1], kc[0]))),
        *_weights(
            [op for kind, op in ops if kind == "Const"], [op for kind, op in ops if kind in _VARIABLES]
        ),
        *_section("Functions", [_function_line(function) for function in library]),
        *_section("Unknown ops", [f"{kind} ({counts[kind]})" for kind in sorted(unknown)]),
        _control_flow(counts, [op for _, op in ops if isinstance(op, executor.EnterOp)]),
    ]
    return "\n".join(lines)


def node_kind(op: Operation) -> str | None:
    """The op's name in a GraphDef, if it is a node."""
    if isinstance(op, executor.IslandOp | executor.NextIterationSourceOp | tf.YieldOp):
        return None
    return op.name.split(".")[1] if isinstance(op, executor.NodeOp) else tf.kind_of(op)


def _section(title: str, items: Sequence[str]) -> list[str]:
    more = [f"... and {len(items) - _LONGEST_LIST} more"] if len(items) > _LONGEST_LIST else []
    return [f"{title}: {len(items) or 'none'}", *(f"  {item}" for item in [*items[:_LONGEST_LIST], *more])]


def type_text(type_: Attribute) -> str:
    element, shape = types.plain_element(type_), types.shape_of(type_)
    dtype = dtypes.dtype_of(element)
    if dtype is None or isinstance(element, tf_type.ElementType):
        name = "unknown type" if dtype is None else dtype.name.removeprefix("DT_").lower()
    else:
        name = dtype.numpy_name
    sizes = ", ".join("?" if size is None else str(size) for size in shape or ())
    return f"{name} [{sizes}]" if shape is not None else f"{name}, shape unknown"


def _inputs(main: FuncOp) -> Iterator[str]:
    names = (EntryNames.of(main) or EntryNames()).inputs
    for index, type_ in enumerate(functions.input_types(main)):
        yield f"{names[index] if index < len(names) else f'%arg{index}'}: {type_text(type_)}"
    fed = set(fed_names(main))
    for op in walk(main):
        if reads_data(op):
            name = node_name(op) or op.name
            yield f"{name}: {len(op.results)} tensor(s) from {tf.kind_of(op)}; --inputs cuts there"
        if isinstance(op, tf.TFOp) and op.results and (op.kind in PLACEHOLDERS or node_name(op) in fed):
            optional = "" if op.kind in ("Placeholder", "PlaceholderV2") else " (has a default)"
            yield f"{node_name(op) or op.name}: {type_text(op.results[0].type)}{optional}"


def _outputs(main: FuncOp | None, module: ModuleOp) -> list[str]:
    if main is None:
        return []
    names = (EntryNames.of(main) or EntryNames()).outputs
    returned = [
        f"{names[index] if index < len(names) else f'result {index}'}: {type_text(type_)}"
        for index, type_ in enumerate(functions.output_types(main))
    ]
    if returned or (graph := executor.graph_of(main)) is None:
        return returned
    view = GraphView(graph)

    if declared := attrs.get_strs(module, FETCHES):
        numbers = {view.name(node): node for node in range(len(view))}
        tensors = [(name, *split_tensor_name(name)) for name in declared]
        return _lines(
            module, view, [(name, numbers[node], port) for name, node, port in tensors if node in numbers]
        )
    unused = unused_nodes(view)
    return output_lines(
        module, view, Roles(view).outputs or [n for n in unused if _may_be_output(view, n)] or unused
    )


def output_lines(module: ModuleOp, view: GraphView, nodes: Sequence[int]) -> list[str]:
    return _lines(module, view, [(view.name(node), node, 0) for node in nodes])


def _lines(module: ModuleOp, view: GraphView, tensors: Sequence[tuple[str, int, int]]) -> list[str]:
    """With inferred shapes. Each tensor is a name, a node and a port."""
    inference = infer(module, rounds=2)
    lines: list[str] = []
    for name, node, port in tensors:
        described = [
            f"{type_text(inference.type_of(value))}, " for value in view.nodes[node].outputs[port:][:1]
        ]
        lines.append(f"{name}: {''.join(described)}from {view.kind(node)}")
    return lines


def _may_be_output(view: GraphView, node: int) -> bool:
    """For a graph that has no inputs."""
    if view.kind(node) in ("Identity", "ReadVariableOp") and view.predecessors[node]:
        node = view.predecessors[node][0]
    is_unknown = view.kind(node) not in op_table.known_ops()
    return view.kind(node) not in _BOOKKEEPING and (is_unknown or len(view.nodes[node].outputs) > 0)


def _bytes_in(type_: Attribute) -> int:
    element = types.plain_element(type_)
    if isinstance(element, tf_type.QuantizedType):
        element = element.STORAGE
    if isinstance(element, tf_type.ElementType) or dtypes.dtype_of(element) is None:
        return 0
    return (types.element_count(type_) or 0) * elements.item_size(element)


def size_text(size: int) -> str:
    for unit, scale in ("GB", 10**9), ("MB", 10**6), ("kB", 10**3):
        if size >= scale:
            return f"{size / scale:.1f} {unit}"
    return f"{size} bytes"


def _weights(constants: Sequence[Operation], variables: Sequence[Operation]) -> Iterator[str]:
    for title, ops in ("Constants", constants), ("Variables", variables):
        tensors = [(op, (types.subtypes(op.result_types[0]) or op.result_types)[0]) for op in ops]
        tensors.sort(key=lambda pair: -_bytes_in(pair[1]))
        values = sum(types.element_count(type_) or 0 for _, type_ in tensors)
        size = size_text(sum(_bytes_in(type_) for _, type_ in tensors))
        yield f"{title}: {len(ops)}, with {values:,} values in {size}" if ops else f"{title}: none"
        for op, type_ in tensors[:5]:
            yield f"  {node_name(op) or op.name}: {type_text(type_)}, {size_text(_bytes_in(type_))}"


def _function_line(function: FuncOp) -> str:
    inputs, outputs = functions.input_types(function), functions.output_types(function)
    count = sum(node_kind(op) is not None for op in walk(function))
    return f"{function.sym_name.data}: {len(inputs)} in, {len(outputs)} out, {count} ops"


def _control_flow(counts: Counter[str], enters: Sequence[executor.EnterOp]) -> str:
    found = [f"{counts[kind]} {kind}" for kind in _V1_CONTROL_FLOW if counts[kind]]
    if not found:
        return "v1 control flow: none"
    loops = len({enter.frame_name for enter in enters})
    hint = "-tf-functionalize-control-flow converts it"
    return f"v1 control flow: {', '.join(found)}; {loops} while loop(s)\n  {hint}"
