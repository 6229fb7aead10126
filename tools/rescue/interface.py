"""Settles which tensors are the inputs and the outputs, and cuts the graph down to them.

Where that takes a guess, the error has the command with the best one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.dialects.executor import is_control
from tfdialect.dialects.executor.graph_view import Edge, GraphView
from tfdialect.dialects.executor.interface import PLACEHOLDERS, unused_nodes
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.node_names import FEEDS, FETCHES, node_for_tensor, split_tensor_name
from tfdialect.passes.analysis.roles import Roles
from tfdialect.passes.control_flow.pin import pin, placeholder_values
from tfdialect.passes.pipelines.targets import Target
from tfdialect.passes.transforms.cut import cut_at, take_defaults
from tfdialect.passes.transforms.inputs import fix_named_shapes
from tfdialect.passes.transforms.select import keep_only, main_graph, nodes_by_name
from tfdialect.rewrite import values
from tfdialect.runtime.saved_state import SavedState, Signature

from ..summary import output_lines
from .request import Request

_MOST_CANDIDATES = 8


@dataclass
class Interface:
    request: Request
    """With the inputs and outputs that a signature gave, or that were evident."""
    signature: Signature = field(default_factory=lambda: Signature({}, {}))
    notes: list[str] = field(default_factory=list[str])
    names_all_inputs: bool = False
    """Any other placeholder is not meant to be fed."""
    names_outputs: bool = True

    @property
    def roots(self) -> list[str]:
        """The tensors that matter, or none if the outputs are still to be found."""
        request = self.request
        return [*request.outputs, *request.inputs, *request.pins] if request.outputs else []


def from_signature(request: Request, state: SavedState) -> Interface:
    """A flag overrides its side of the signature, and may name a tensor by its key."""
    if request.signature is None and (request.outputs or not state.signatures):
        return Interface(request, names_all_inputs=bool(request.inputs), names_outputs=bool(request.outputs))
    signature = state.signature(request.signature)
    pins = {
        signature.inputs.get(name, name).removesuffix(":0"): value for name, value in request.pins.items()
    }
    unpinned = [name for name in signature.inputs.values() if name.removesuffix(":0") not in pins]
    settled = replace(
        request,
        inputs=_tensors(request.inputs or unpinned, signature.inputs),
        outputs=_tensors(request.outputs or list(signature.outputs.values()), signature.outputs),
        pins=pins,
        input_shapes={
            signature.inputs.get(name, name).removesuffix(":0"): shape
            for name, shape in request.input_shapes.items()
        },
    )
    return Interface(settled, signature, names_all_inputs=True)


def _tensors(names: Sequence[str], keys: Mapping[str, str]) -> list[str]:
    return list(dict.fromkeys(keys.get(name, name).removesuffix(":0") for name in names))


def _view(module: ModuleOp) -> GraphView:
    return main_graph(module, "a model can be rescued")[1]


def _tensor_name(view: GraphView, edge: Edge) -> str:
    return f"{view.name(edge.node)}:{edge.port}" if edge.port else view.name(edge.node)


def cut_down(module: ModuleOp, interface: Interface, target: Target) -> None:
    """Leave only what the outputs need, with a plain Placeholder for each input."""
    if not interface.request.outputs:
        interface.request = replace(interface.request, outputs=_evident_outputs(module, interface))
    request = interface.request
    if both := set(map(node_for_tensor, request.inputs)) & set(map(node_for_tensor, request.pins)):
        raise CompileError("is both an input and pinned", min(both))
    attrs.put(module, FETCHES, list(request.outputs))
    attrs.remove(module, FEEDS)
    nodes = nodes_by_name(view := _view(module))
    computed = [
        name
        for name in request.pins
        if (node := nodes.get(split_tensor_name(name)[0]))
        and view.kind(view.number[node]) not in PLACEHOLDERS
    ]
    cut_at(module, [*request.inputs, *computed], request.input_shapes)
    pins = {
        node_for_tensor(name) if name in computed else name: value for name, value in request.pins.items()
    }
    _pin_and_prune(module, request, pins)
    _settle_other_inputs(module, interface, target)
    fix_named_shapes(module, interface.request.input_shapes)
    if target.needs_ranks:
        _take_for_scalars(module)
    attrs.put(module, FEEDS, list(map(node_for_tensor, interface.request.inputs)))


def _take_for_scalars(module: ModuleOp) -> None:
    """An old graph writes an unknown shape as it does a scalar's. The consumer refuses any other."""
    view = _view(module)
    names = [
        view.name(node)
        for node, op in enumerate(view.ops)
        if isinstance(op, tf.PlaceholderOp) and op.shape == () and values.shape(op.output) is None
    ]
    for name in names:
        warn(
            f"is taken for a scalar; if this old graph meant any shape, give --input-shapes {name}=DIMS",
            name,
        )
    fix_named_shapes(module, dict.fromkeys(names, ()))


def _pin_and_prune(module: ModuleOp, request: Request, pins: Mapping[str, str]) -> None:
    """A part that the outputs do not need may be one that cannot be pinned, so it goes first."""
    outputs, inputs = attrs.get_strs(module, FETCHES) or (), list(map(node_for_tensor, request.inputs))
    pins = placeholder_values(_view(module), pins) if pins else pins
    keep_only(module, outputs, [*inputs, *pins])
    if pin(module, pins, and_constants=True):
        keep_only(module, outputs, inputs)


def _evident_outputs(module: ModuleOp, interface: Interface) -> list[str]:
    roles = Roles(view := _view(module))
    found = roles.evident_outputs()
    if not roles.outputs and not roles.is_for_training:  # A graph with no inputs.
        found = [
            node for node in unused_nodes(view) if view.nodes[node].outputs and node not in roles.placeholders
        ]
    if found:
        names = [
            _tensor_name(view, Edge(node, port))
            for node in found
            for port in range(len(view.nodes[node].outputs) if view.kind(node) != "Merge" else 1)
        ]
        interface.notes.append(
            f"took {', '.join(names)} for the output{'s' * (len(names) > 1)}; --outputs names others"
        )
        return names
    error = CompileError("the model does not say what its outputs are; name them with --outputs")
    if not roles.outputs:
        raise error.note("tf-opt --summarize shows what is in it")
    lines = output_lines(module, view, roles.outputs[:_MOST_CANDIDATES])
    error.note("\n  ".join(["the likeliest are, best first:", *lines]))
    best = replace(interface.request, outputs=list(map(view.name, roles.companions(roles.outputs[0]))))
    raise _with_command(error, _completed(best, roles))


def _with_command(error: CompileError, request: Request) -> CompileError:
    return error.note(f"try\n  {request.command()}")


def _completed(request: Request, roles: Roles) -> Request:
    """`request` with a guess for each input and flag that its outputs need."""
    view = roles.view
    numbers = {view.name(node): node for node in range(len(view))}
    named = {node_for_tensor(name) for name in (*request.inputs, *request.pins)}
    pending = [numbers[node] for name in request.outputs if (node := split_tensor_name(name)[0]) in numbers]
    needed, fed = set(pending), set[Edge]()
    for node in pending:
        edges = [edge for edge in view.inputs[node] if node_for_tensor(_tensor_name(view, edge)) not in named]
        fed.update(edge for edge in edges if edge.node in roles.readers)
        sources = [
            *(edge.node for edge in edges),
            *view.control_inputs[node],
            view.back_edges.get(node, node),
        ]
        pending += (
            new := [
                each for each in dict.fromkeys(sources) if each not in needed and each not in roles.readers
            ]
        )
        needed.update(new)
    inputs, pins = list(request.inputs), dict(request.pins)
    for node in roles.placeholders:
        if node not in needed or view.name(node) in named:
            continue
        if (value := roles.inference_value(node)) is not None:
            pins[view.name(node)] = value
        elif view.kind(node) != "PlaceholderWithDefault":
            inputs.append(view.name(node))
    return replace(request, inputs=[*inputs, *(_tensor_name(view, edge) for edge in sorted(fed))], pins=pins)


def _default(view: GraphView, node: int) -> str | None:
    """The scalar that a PlaceholderWithDefault gives, as `--pin` would take it."""
    source = view.ops[view.inputs[node][0].node]
    found = (
        values.distinct_numbers(source.results[0])
        if source.results and not is_control(source.results[0])
        else None
    )
    if found is None or found.ndim or values.shape(source.results[0]) != () or found.dtype.kind not in "biuf":
        return None
    return str(found).lower().removesuffix(".0")


def _settle_defaults(module: ModuleOp, interface: Interface, target: Target) -> None:
    """A PlaceholderWithDefault that was not named keeps its default, but one that stands for a reader."""
    roles = Roles(view := _view(module))
    request, pins, taken, inputs = interface.request, dict[str, str](), list[str](), list[str]()
    for node in roles.placeholders:
        if view.kind(node) != "PlaceholderWithDefault":
            continue
        name, default, wanted = view.name(node), _default(view, node), roles.inference_value(node)
        if name in request.input_shapes or (
            default is None
            and not interface.names_all_inputs
            and not view.needed_by([node]).isdisjoint(roles.readers)
        ):
            inputs.append(name)
        elif default is not None and wanted is not None:
            pins[name] = default
            if _is_training(default, wanted):
                problem = f"seems to be a training flag, and its default, {default}, is for training"
                if not interface.names_all_inputs:
                    raise _with_command(CompileError(problem, name), _completed(request, roles))
                warn(f"{problem}; --pin {name}={wanted} may be what you want", name)
        elif interface.names_all_inputs or not target.has_optional_inputs:
            taken.append(name)
    interface.notes += [f"pinned {name} to its default, {value}" for name, value in pins.items()]
    interface.notes += [f"{name} keeps its default; --inputs would make it an input" for name in taken]
    if inputs:
        cut_at(module, inputs, request.input_shapes)
        interface.request = replace(request, inputs=[*request.inputs, *inputs])
    if taken:
        take_defaults(module, taken)
    if pins or taken or inputs:
        _pin_and_prune(module, interface.request, pins)


def _is_training(default: str, wanted: str) -> bool:
    numbers = {"false": "0", "true": "1"}
    return numbers.get(default, default) != numbers.get(wanted, wanted)


def _settle_other_inputs(module: ModuleOp, interface: Interface, target: Target) -> None:
    _settle_defaults(module, interface, target)
    roles, request = Roles(view := _view(module)), interface.request
    if roles.readers:
        problem = (
            "reads a queue or a dataset, which a rescued model cannot have; name its tensors with --inputs"
        )
        raise _with_command(CompileError(problem, view.ops[roles.readers[-1]]), _completed(request, roles))
    named = set(map(node_for_tensor, request.inputs))
    plain = [node for node in roles.placeholders if view.kind(node) != "PlaceholderWithDefault"]
    others = [node for node in plain if view.name(node) not in named]
    flags = [node for node in plain if roles.inference_value(node) is not None]
    if others and interface.names_all_inputs:
        error = CompileError(
            "is needed for the outputs, but is neither an input nor pinned", view.ops[others[0]]
        )
        raise _with_command(error, _completed(request, roles))
    if (unnamed := [node for node in flags if node in others]) and not interface.names_outputs:
        error = CompileError("seems to be a training flag, and has no default; pin it", view.ops[unnamed[0]])
        raise _with_command(error, _completed(request, roles))
    for node in flags:
        name, value = view.name(node), roles.inference_value(node)
        interface.notes.append(
            f"{name} is still an input; --pin {name}={value} would remove what is for training"
        )
    interface.request = replace(request, inputs=[*request.inputs, *map(view.name, others)])
