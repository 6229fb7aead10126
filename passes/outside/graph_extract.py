"""The graph form of outside compilation: a function for the device, and the host's nodes in the graph."""

from collections.abc import Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp
from xdsl.dialects.func import FuncOp
from xdsl.ir import Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp, NodeOp, graph_of, is_control
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.locations import node_location, node_name
from tfdialect.ir.marks import LEGACY_REPLICATION
from tfdialect.ir.names import Names
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable, rename_references, use_counts
from tfdialect.ir.traversal import captured_values, ops_of_type, users, walk
from tfdialect.rewrite import edit

from ..analysis.topology import cores_per_replica
from ..base import Pass
from ..transforms.islands import add_controls
from .encapsulate import encapsulate_clusters, replica_inputs
from .graph_emit import GraphEmitter, Halves
from .graph_form import GraphForm, Library
from .marks import HAS_TRANSFER, TO_HOST_SUFFIX
from .split import split_computation


@dataclass(frozen=True)
class SplitComputations(Pass):
    """The last step of -tf-graph-extract-outside-compilation, once control flow and shapes are known."""

    name = "tf-graph-split-computations"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for graph in ops_of_type(module, GraphOp):
            encapsulate_clusters(graph, symbols)
        if strays := ops_of_type(module, tf.TPUReplicateMetadataOp):
            raise OpError(
                strays[0], f"must be a node of a graph, with a '{LEGACY_REPLICATION}' attribute"
            ).note("for other forms, use -tf-tpu-cluster-formation and -tf-extract-outside-compilation")
        extractor = _GraphExtractor(symbols)
        calls = ops_of_type(module, tf.InternalTPUReplicateOp)
        for call in calls:
            extractor.split_call(call)
        if not calls:
            extractor.split_uncalled_functions()
        extractor.erase_replaced_functions()


def _host_cores(call: Operation) -> dict[str, int]:
    """The logical core that talks to the host for each group that `host_compute_core` names."""
    cores: dict[str, int] = {}
    for entry in attrs.get_strs(call, "host_compute_core") or ():
        group, _, core = entry.rpartition(":")
        if not group or not core.isdecimal() or len(core) > 9 or int(core) >= cores_per_replica(call):
            raise CompileError(
                f"'host_compute_core' has '{entry}', which is not GROUP:CORE for one of its cores", call
            )
        if group in cores:
            raise CompileError(f"'host_compute_core' has two entries for '{group}'", call)
        cores[group] = int(core)
    return cores


class _GraphExtractor:
    def __init__(self, symbols: SymbolTable):
        self.symbols, self.library = symbols, Library(symbols)
        keys = (attrs.get_str(op, "key") for op in walk(symbols.module))
        self.keys = Names(taken=(key.removesuffix(TO_HOST_SUFFIX) for key in keys if key), separator="_")
        self.replaced: dict[FuncOp, None] = {}

    def _split(self, function: FuncOp, cluster: str, cores: dict[str, int]) -> Halves:
        form = GraphForm(function, self.library)
        self.replaced |= dict.fromkeys(form.functions)
        emitter = GraphEmitter(
            split_computation(form.block, form), form, cluster, cores, self.symbols, self.keys
        )
        return emitter.emit(f"{function.sym_name.data}_rewritten")

    def split_call(self, call: Operation) -> None:
        function, node = self.symbols.callee(call, "computation"), call.parent_op()
        if function not in self.library.with_host_nodes:
            return
        if not isinstance(node, IslandOp) or node.wrapped_op() is not call:
            raise OpError(call, "must be a node of a graph").note("run -tf-dialect-to-executor-v2 first")
        cluster = attrs.get_str(call, LEGACY_REPLICATION) or function.sym_name.data
        halves = self._split(function, cluster, _host_cores(call))
        rename_references(
            call, lambda name: halves.device.sym_name.data if name == function.sym_name.data else name
        )
        waiting = dict.fromkeys(user for value in node.results for user in users(value))
        count = attrs.get_int(call, "num_replicas") or 1
        hosts = [halves.host, *(self._for_replica(halves, replica) for replica in range(1, count))]
        sequencers: list[SSAValue] = []
        for replica, host in enumerate(hosts):
            inputs = replica_inputs(call, len(function.args), replica)
            sequencers.append(_expand(host, [inputs[index] for index in halves.host_arguments], node))
        for user in waiting:
            holder = user if isinstance(user, NodeOp | FetchOp) else user.parent_op()
            assert holder is not None
            add_controls(holder, sequencers)

    def _for_replica(self, halves: Halves, replica: int) -> FuncOp:
        """A copy of the host function, and of those that it calls, that talks to another device."""
        renamed: dict[str, str] = {}

        def copy_of(function: FuncOp) -> FuncOp:
            copy = edit.clone(function)
            for op in walk(copy):
                rename_references(op, lambda name: renamed.get(name, name))
                if HAS_TRANSFER in op.attributes and attrs.has(op, "device_ordinal"):
                    attrs.put(op, "device_ordinal", replica)
            return copy

        for callee in halves.host_callees:
            renamed[callee.sym_name.data] = self.symbols.insert(copy_of(callee)).root_reference.data
        host = copy_of(halves.host)
        for op in walk(host):
            if isinstance(op, tf.TFOp) and (name := node_name(op)) is not None:
                op.location = node_location(op.kind, f"{name}/R{replica}")
                op.attributes.pop("tf.node_name", None)
        return host

    def split_uncalled_functions(self) -> None:
        """In a file with no computation to run, each outermost function with host nodes is taken for one."""
        called = self.symbols.users()
        for function in self.symbols.functions():
            name = function.sym_name.data
            is_split = any(HAS_TRANSFER in op.attributes for op in walk(function))
            is_outermost = name != MAIN and name not in called
            if function in self.library.with_host_nodes and is_outermost and not is_split:
                self.symbols.insert(self._split(function, name, {}).host)
                del self.replaced[function]

    def erase_replaced_functions(self) -> None:
        uses = use_counts(self.symbols.module)
        for function in reversed(self.symbols.callees_first()):
            if function in self.replaced and not uses.get(function.sym_name.data):
                uses.subtract(use_counts(function))
                self.symbols.erase(function)


def _expand(host: FuncOp, inputs: Sequence[SSAValue], computation: IslandOp) -> SSAValue:
    """Move the host's nodes next to the computation, to start when it does. Give the sequencer's control."""
    graph = graph_of(host)
    assert graph is not None
    nodes, sequencer = graph.body_ops(), graph.fetch.operands[0]
    producers = [value.owner for value in captured_values(computation) if not is_control(value)]
    inputs_done = [each.results[-1] for each in producers if isinstance(each, IslandOp)]
    start = [*computation.control_inputs, *inputs_done]

    key, *others = nodes
    add_controls(key, start)
    for node in others:
        if all(value.owner is host.body.block for value in captured_values(node)):
            add_controls(node, key.results[-1:])
    edit.replace_values(dict(zip(host.args, inputs, strict=True)))
    edit.erase([graph.fetch])
    edit.move_before(computation, nodes)
    return sequencer
