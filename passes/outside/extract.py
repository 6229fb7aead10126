"""The MLIR form of outside compilation: the two halves of a cluster in a `tf_device.parallel_execute`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import compress, count

from xdsl.dialects.builtin import LocationAttr, ModuleOp, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, Region, SSAValue

from tfdialect.dialects import tf, tf_type
from tfdialect.dialects.device import ClusterOp, LaunchOp, ParallelExecuteOp, ReplicateOp, ReturnOp, returning
from tfdialect.dialects.value_flow import called_functions
from tfdialect.ir import attrs, types
from tfdialect.ir.devices import has_tpu, module_devices
from tfdialect.ir.diagnostics import CompileError, try_each
from tfdialect.ir.marks import COMPILE_DEVICE_TYPE
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import enclosing, inner_ops, ops_of_type, walk
from tfdialect.rewrite import edit

from ..analysis import topology
from ..analysis.effects import Effects
from ..base import Pass
from . import sharded
from .cluster_form import ClusterForm, is_dynamic
from .marks import HAS_TRANSFER, MAPPED, OUTSIDE, is_marked
from .shape_functions import host_module_text
from .split import HostChannel, Split, split_computation

_KEY_ENDINGS = {"send_key": "args", "recv_key": "retvals"}
_COPIED_ATTRIBUTES = ("_then_func_name", "_else_func_name", "parallel_iterations")


@dataclass(frozen=True)
class ExtractOutsideCompilation(Pass):
    """Run the marked ops of each `tf_device.cluster` on the host, beside the rest, with transfers between.

    The cluster and a `tf_device.launch` become the regions of a `tf_device.parallel_execute`. An `IfRegion`,
    `CaseRegion` or `WhileRegion` that holds marked ops runs on both sides. See docs/outside-compilation.md.
    """

    name = "tf-extract-outside-compilation"

    def run(self, module: ModuleOp) -> None:
        extractor = _ClusterExtractor(module)
        try_each(extractor.symbols.functions(), extractor.extract_in)
        for op in walk(module):
            op.attributes.pop(OUTSIDE, None)


def program_key(location: LocationAttr) -> tf.InternalXlaCompileMlirPlaceholderProgramKeyOp:
    type_ = types.tensor_type([3], tf_type.string)
    return tf.InternalXlaCompileMlirPlaceholderProgramKeyOp(result_types=[type_], location=location)


def _check_nesting(op: Operation, is_inside_marked: bool = False) -> None:
    if is_inside_marked and is_marked(op):
        raise CompileError(
            f"An op marked for outside compilation (having attribute {OUTSIDE}) has an ancestor marked for "
            "outside compilation.",
            op,
        )
    for inner in inner_ops(op):
        _check_nesting(inner, is_inside_marked or is_marked(op))


def _check_results(cluster: ClusterOp) -> None:
    for type_ in cluster.result_types:
        if types.is_resource(type_) or types.element_type(type_) == tf_type.string:
            raise CompileError(f"the device cluster has a result with a non-XLA type: '{type_}'", cluster)


def _free_numbers(function: FuncOp) -> Iterator[int]:
    """Numbers that no channel in `function` has yet."""
    keys = (attrs.get_str(op, name) for op in walk(function) for name in ("key", "send_key", "recv_key"))
    taken = {word for key in keys if key and "_channel_" in key for word in key.split("_")}
    return (number for number in count() if str(number) not in taken)


class _ClusterExtractor:
    def __init__(self, module: ModuleOp):
        self.symbols = SymbolTable(module)
        self.effects = Effects(self.symbols)
        self.devices = module_devices(module)
        self.marked_in: dict[FuncOp, Operation] = {}
        """A marked op that runs when the function is called, for each function that has one."""
        for function in self.symbols.callees_first():
            if (found := next(self._marked_through_calls(function), None)) is not None:
                self.marked_in[function] = found

    def _marked_through_calls(self, root: Operation) -> Iterator[Operation]:
        for op in walk(root):
            if is_marked(op):
                yield op
            yield from filter(None, map(self.marked_in.get, called_functions(op, self.symbols)))

    def extract_in(self, function: FuncOp) -> None:
        _check_nesting(function)
        numbers = _free_numbers(function)
        for cluster in ops_of_type(function, ClusterOp):
            if marked := [op for op in walk(cluster.block) if is_marked(op)]:
                cluster = self._extract(cluster, marked, numbers)
            self._check_calls(cluster)
            _check_results(cluster)

    def _check_calls(self, cluster: ClusterOp) -> None:
        if (op := next(self._marked_through_calls(cluster), None)) is not None and op is not cluster:
            raise CompileError(
                "this op is for the host, but is in a function that the device calls", op
            ).note("run -tf-functional-control-flow-to-regions and -inline on this cluster first", cluster)

    def _extract(self, cluster: ClusterOp, marked: Sequence[Operation], numbers: Iterator[int]) -> ClusterOp:
        is_mapped = sharded.is_mapped(cluster, marked)
        hosts = [topology.host_of(cluster, self.devices)]
        if is_mapped:
            if topology.cores_per_replica(cluster) < 1:
                raise CompileError("requires 'num_cores_per_replica' to be at least 1", cluster)
            hosts = topology.core_hosts(cluster, self.devices)
        split = split_computation(cluster.block, ClusterForm(cluster, self.effects, is_mapped=is_mapped))
        for host_copy, op in split.host_copies.items():
            host_copy.properties |= {
                name: op.properties[name] for name in _COPIED_ATTRIBUTES if name in op.properties
            }
            if isinstance(host_copy, tf.WhileRegionOp):
                host_copy.properties.setdefault("parallel_iterations", attrs.integer(10))
            attrs.put(host_copy, "is_stateless", False)
            attrs.put(op, "is_stateless", False)
        computes = [self._emit(channel, split, numbers) for channel in split.channels]
        made = [(channel, op) for channel, op in zip(split.channels, computes, strict=True) if op is not None]
        edit.replace_ops({channel.device: op.results for channel, op in made})
        for channel, op in made if is_mapped else ():
            sharded.shard_transfer(op, channel.ops[-1], len(hosts))
        for op in marked:
            op.attributes.pop(MAPPED, None)
            op.attributes.pop("device", None)
        positions: dict[Operation | Block, int] = {op: position for position, op in enumerate(split.host.ops)}
        returned = tuple(cluster.last_op.operands)
        from_host = sorted(
            (index for index, value in enumerate(returned) if value.owner in positions),
            key=lambda index: positions[returned[index].owner],
        )
        split.host.add_op(ReturnOp([returned[index] for index in from_host], cluster.location))
        ends = {end for channel in split.channels for end in (channel.receive, channel.send)}
        is_end = [op in ends for op in walk(split.host)]
        copies = [Region(split.host)]
        copies += [copies[0].clone() for _ in hosts[1:]]
        launches: list[Operation] = []
        for core, (host, copy) in enumerate(zip(hosts, copies, strict=True)):
            block = copy.detach_block(0)
            self._address(block, list(compress(walk(block), is_end)), cluster, core)
            launches.append(LaunchOp(block, {"device": host}, cluster.location))
        return _run_in_parallel(launches, cluster, from_host)

    def _emit(self, channel: HostChannel, split: Split, numbers: Iterator[int]) -> Operation | None:
        """Give a channel its keys. Return the op that is to replace its device op, if there is one."""
        compute = None
        device, receive, send = channel.device, channel.receive, channel.send
        if send is None:
            key = f"while_condition_channel_{next(numbers)}"
            attrs.put(device, "key", key)
            attrs.put(receive, "key", key)
            return None
        if device.operands or device.results:
            number, op = next(numbers), channel.ops[-1]
            keys = {name: f"host_compute_channel_{number}_{end}" for name, end in _KEY_ENDINGS.items()}
            is_if, is_case = (
                isinstance(op, tf.IfRegionOp),
                isinstance(op, tf.CaseRegionOp) and op in split.host_copies,
            )
            if (is_if or is_case) and len(channel.ops) == len(device.operands) == 1:
                stem = "if_predicate" if is_if else "case_index"
                keys["send_key"] = f"{stem}_channel_{number}"
            attrs.put(receive, "key", keys["send_key"])
            attrs.put(send, "key", keys["recv_key"])
            text = ""
            if any(map(is_dynamic, device.result_types)):
                text = host_module_text(channel.ops, receive.results, send.operands, self.symbols)
            attributes = {**keys, "host_mlir_module": text}
            compute = tf.create(
                "_XlaHostComputeMlir", device.operands, device.result_types, attributes, op.location
            )
            edit.insert_before(device, compute)
        else:
            edit.erase([device])
        edit.erase([end for end in (receive, send) if not end.operands and not end.results])
        return compute

    def _address(self, host: Block, ends: Sequence[Operation], cluster: ClusterOp, core: int) -> None:
        """Tell the host's transfers which program and which device they talk to."""
        if not ends:
            return
        address: list[Operation] = [program_key(cluster.location)]
        attributes: dict[str, attrs.Value] = {HAS_TRANSFER: True}
        if (device_type := attrs.get_str(cluster, COMPILE_DEVICE_TYPE)) is not None:
            attributes["device_type"] = device_type
        if has_tpu(self.devices) and enclosing(cluster, ReplicateOp) is not None:
            placeholder, ordinal = tf.InternalTPUDeviceOrdinalPlaceholderOp, types.scalar_type(i64)
            address.append(placeholder(logical_core=core, result_types=[ordinal], location=cluster.location))
        else:
            attributes["device_ordinal"] = core
        edit.move_to_start(host, address)
        addressed: dict[Operation, Sequence[SSAValue]] = {}
        for end in ends:
            kind = f"{tf.kind_of(end)}{'V2' if len(address) > 1 else ''}"
            operands = [*end.operands, *(op.results[0] for op in address)]
            new = tf.create(kind, operands, end.result_types, attrs.all_of(end) | attributes, end.location)
            addressed[end] = edit.insert_before(end, new).results
        edit.replace_ops(addressed)


def _run_in_parallel(
    launches: Sequence[Operation], cluster: ClusterOp, from_host: Sequence[int]
) -> ClusterOp:
    """Replace `cluster`. The first launch gives its results at the places `from_host`."""
    from_device = sorted(set(range(len(cluster.results))).difference(from_host))
    returned = tuple(cluster.last_op.operands)
    cluster.last_op.operands = [returned[index] for index in from_device]
    device = edit.with_results(cluster, [cluster.result_types[index] for index in from_device])
    device.detach()
    blocks = [returning(op) for op in (*launches, device)]
    parallel = edit.insert_before(cluster, ParallelExecuteOp(blocks, cluster.location))
    results = dict(zip([*from_host, *from_device], parallel.results, strict=True))
    edit.replace_op(cluster, [results[index] for index in range(len(results))])
    return device
