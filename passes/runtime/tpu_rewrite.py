"""`-tf-tpu-rewrite`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, i64
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, Block, Operation, SSAValue

from tfdialect.dialects import tf, tf_type
from tfdialect.dialects.device import (
    ClusterFuncOp,
    ClusterOp,
    LaunchOp,
    ParallelExecuteOp,
    ReplicateOp,
    ReturnOp,
    returning,
)
from tfdialect.ir import attrs, tpu_protos, types
from tfdialect.ir.devices import DeviceName, core_alias, host_alias, module_devices
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.marks import REPLICATION_INFO, check_compilation_attributes
from tfdialect.ir.shardings import Sharding
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import defining_op, enclosing, ops_of_type, users, walk
from tfdialect.rewrite import edit
from tfdialect.rewrite.builder import helper_location, inherit_fetches

from ..analysis.topology import Placement, missing_attribute, place
from ..base import Pass
from . import metadata
from .compilation_results import CompilationResults
from .tiles import Tiler, tile_type

_STATUS = types.scalar_type(tf_type.string)
_PROGRAM_KEY = types.tensor_type([3], tf_type.string)
_SHAPE = types.tensor_type([None], i64)


@dataclass(frozen=True)
class TPURewrite(Pass):
    """Replace each TPU `tf_device.cluster_func` by ops that compile its function and execute it.

    `tf._TPUCompileMlir` holds the function as the text of a module. There is one `tf.TPUExecute` for each
    core of a replica, with operands split and results joined as their shardings say. The module needs
    `tf.devices` (see `--devices`). `tpu-compile-metadata-debug` writes the compile metadata as text.
    """

    name = "tf-tpu-rewrite"
    tpu_compile_metadata_debug: bool = False

    def run(self, module: ModuleOp) -> None:
        symbols, devices = SymbolTable(module), module_devices(module)
        for function in symbols.functions():
            self._rewrite_function(function, symbols, devices)

    def _rewrite_function(
        self, function: FuncOp, symbols: SymbolTable, devices: Sequence[DeviceName]
    ) -> None:
        results = CompilationResults(function)
        plans: list[_ClusterPlan] = []
        for op in walk(function):
            if isinstance(op, ClusterOp) and attrs.has(op, REPLICATION_INFO):
                raise OpError(op, "must be a function call; run -tf-device-cluster-outlining first")
            if isinstance(op, ClusterFuncOp):
                check_compilation_attributes(op, target_alone=False)
                if attrs.get_str(op, REPLICATION_INFO):
                    plans.append(_ClusterPlan(op, symbols, devices, self.tpu_compile_metadata_debug))
        # Users are rewritten last, and once: one op may use the results of every cluster.
        replacements: dict[SSAValue, SSAValue] = {}
        for plan in plans:
            replacements |= plan.emit(results)
        edit.replace_values(edit.resolved(replacements))
        edit.erase(op for plan in plans for op in plan.replaced)
        for op in dict.fromkeys(op for plan in plans for op in plan.partitioned_inputs):
            if op.results[0].first_use is not None:
                raise CompileError("Output of TPUPartitionedInputV2 must be in tpu computation.", op)
            edit.erase([op])
        results.finish()


def _launch(op: Operation, device: str) -> LaunchOp:
    return LaunchOp(returning(op), {"device": device}, op.location)


def _group_of(cluster: ClusterFuncOp) -> ParallelExecuteOp | None:
    """The `parallel_execute` that runs the cluster beside its outside-compiled ops."""
    group = enclosing(cluster, ParallelExecuteOp)
    if group is None:
        return None
    if cluster.parent_op() is not group:
        raise CompileError(
            "The ParallelExecute ancestor of a ClusterFunc must be its direct parent.", cluster
        )
    if cluster.prev_op is not None or not isinstance(cluster.next_op, ReturnOp):
        raise OpError(cluster, "must be the only op in its region of a tf_device.parallel_execute")
    if sum(isinstance(region.block.first_op, ClusterFuncOp) for region in group.regions) > 1:
        raise OpError(group, "must hold no more than one tf_device.cluster_func")
    return group


class _ClusterPlan:
    """One cluster, checked. Nothing changes until `emit`."""

    def __init__(
        self, cluster: ClusterFuncOp, symbols: SymbolTable, devices: Sequence[DeviceName], debug: bool
    ):
        self._cluster, self._group = cluster, _group_of(cluster)
        self._anchor = self._group or cluster
        self._replicate = enclosing(cluster, ReplicateOp)
        self._seen_as = self._results_outside()
        self._check_partitioned_neighbours()
        if attrs.get_int(cluster, "num_cores_per_replica") is None:
            raise missing_attribute(cluster, "num_cores_per_replica")
        self._placement = place(cluster, devices, 1 if self._replicate is None else self._replicate.n)
        self._cores = len(self._placement.cores[0])

        proto = metadata.cluster_metadata(cluster, self._placement)
        inputs = metadata.read_shardings(cluster, metadata.INPUT_SHARDINGS, len(cluster.operands))
        self._outputs = metadata.read_shardings(cluster, metadata.OUTPUT_SHARDINGS, len(cluster.results))
        function = metadata.cluster_function(cluster, symbols)
        metadata.add_signature(proto, cluster, function, inputs, self._outputs)
        self._module = metadata.embedded_module(function, symbols)
        proto.mlir_fingerprint = metadata.fingerprint(self._module)
        self._metadata = tpu_protos.debug_text(proto) if debug else proto.SerializeToString()

        self._tiler = Tiler(cluster, self._cores)
        self._producers = [self._tiler.producers(*each) for each in enumerate(self._outputs)]
        self._inputs = [self._tiler.distribute(*each) for each in enumerate(inputs)]
        self._partitioned_outputs = [self._partitioned_output(*each) for each in enumerate(self._outputs)]
        sources = map(defining_op, cluster.operands)
        self.partitioned_inputs = [op for op in sources if isinstance(op, tf.TPUPartitionedInputV2Op)]
        self.replaced: list[Operation] = [self._anchor, *filter(None, self._partitioned_outputs)]

    def _results_outside(self) -> list[list[SSAValue]]:
        """For each result of the cluster, the values by which the ops after it see that result."""
        cluster, group = self._cluster, self._group
        if group is None:
            return [[result] for result in cluster.results]
        seen_as: dict[SSAValue, list[SSAValue]] = {result: [] for result in cluster.results}
        for inner, outer in zip(group.returned(), group.results, strict=True):
            seen_as.get(inner, []).append(outer)
        return list(seen_as.values())

    def _check_partitioned_neighbours(self) -> None:
        """Only the cluster has the whole of a partitioned value: no other op may stand between the two."""
        for user in dict.fromkeys(user for result in self._anchor.results for user in users(result)):
            for op in (op for result in user.results for op in users(result)):
                if isinstance(op, tf.TPUPartitionedOutputV2Op) and not isinstance(user, ClusterFuncOp):
                    raise CompileError("Input of TPUPartitionedOutputV2 must be in tpu computation.", op)
        for source in dict.fromkeys(map(defining_op, self._cluster.operands)):
            if source is None or isinstance(source, ClusterFuncOp):
                continue
            for op in map(defining_op, source.operands):
                if isinstance(op, tf.TPUPartitionedInputV2Op):
                    raise CompileError("Output of TPUPartitionedInputV2 must be in tpu computation.", op)

    def _partitioned_output(self, index: int, sharding: Sharding) -> Operation | None:
        uses = [use.operation for value in self._seen_as[index] for use in value.uses]
        op = next((user for user in uses if isinstance(user, tf.TPUPartitionedOutputV2Op)), None)
        if op is not None:
            if len(uses) > 1:
                raise OpError(op, "must be a unique user of TPU Cluster (tf_device.cluster_func) output")
            self._tiler.check_partitioned_output(op, index, sharding)
        return op

    def emit(self, results: CompilationResults) -> dict[SSAValue, SSAValue]:
        """Add the new ops, and say what stands for each result of `replaced`."""
        keys = self._compile(results)
        edit.move_before(self._anchor, self._tiler.take_ops())
        if self._replicate is not None:
            _assign_devices(self._replicate, self._placement)
        launches = [self._execute(core, key) for core, key in enumerate(keys)]
        returned = (
            [] if self._group is None else list(zip(self._group.results, self._group.returned(), strict=True))
        )
        last, outer = self._side_by_side(launches)
        inherit_fetches(self._cluster, [last])
        given = [iter([outer.get(value, value) for value in launch.results]) for launch in launches]
        replacements: dict[SSAValue, SSAValue] = {old: outer.get(value, value) for old, value in returned}
        for index, result in enumerate(self._cluster.results):
            tiles = [next(given[core]) for core in self._producers[index]]
            if (partitioned := self._partitioned_outputs[index]) is not None:
                replacements.update(zip(partitioned.results, tiles, strict=True))
                whole = tiles[0]
            else:
                whole = self._tiler.join(tiles, self._outputs[index], result.type)
                edit.move_after(last, self._tiler.take_ops())
            replacements.update(dict.fromkeys(self._seen_as[index], whole))
        return replacements

    def _op(
        self,
        kind: str,
        operands: Sequence[SSAValue],
        results: Sequence[Attribute],
        attributes: Mapping[str, attrs.Value] = {},
    ) -> Operation:
        return tf.create(kind, operands, results, attributes, helper_location(self._cluster, kind))

    def _compile(self, results: CompilationResults) -> Sequence[SSAValue]:
        """The key of each core's program."""
        cluster, anchor, device = self._cluster, self._anchor, self._placement.compilation_device
        shapes = [
            edit.insert_before(anchor, self._op("Shape", [value], [_SHAPE])).results[0]
            for value in cluster.operands
            if types.static_shape(value.type) is None
        ]
        texts = {"metadata": self._metadata, "mlir_module": self._module}
        op = self._op("_TPUCompileMlir", shapes, [_STATUS, *[_PROGRAM_KEY] * self._cores], texts)
        compilation = edit.insert_before(anchor, _launch(op, device))
        status = results.connect(attrs.get_str(cluster, REPLICATION_INFO) or "", compilation, anchor)
        check = self._op("TPUCompileSucceededAssert", [status], [])
        inherit_fetches(cluster, [edit.insert_before(anchor, _launch(check, device))])
        keys = compilation.results[1:]
        for op in ops_of_type(anchor, tf.InternalXlaCompileMlirPlaceholderProgramKeyOp):
            edit.replace_op(op, keys[:1])
        return keys

    def _execute(self, core: int, key: SSAValue) -> LaunchOp:
        cluster = self._cluster
        operands = [by_core[core] for by_core in self._inputs if core in by_core]
        result_types = [
            tile_type(result.type, sharding)
            for result, sharding, cores in zip(cluster.results, self._outputs, self._producers, strict=True)
            if core in cores
        ]
        op = self._op("TPUExecute", [*operands, key], result_types)
        if (producer := attrs.get(cluster, "_producer_name")) is not None:
            attrs.put(op, "_producer_name", producer)
        return _launch(op, core_alias(core) if self._replicate else self._placement.cores[0][core].device)

    def _side_by_side(self, launches: Sequence[LaunchOp]) -> tuple[Operation, dict[SSAValue, SSAValue]]:
        """The op that runs the cores and the host's regions, and its result for each value they return."""
        regions = [self._cluster.parent_region()] if self._group is None else self._group.regions
        if len(launches) == len(regions) == 1:
            return edit.insert_before(self._anchor, launches[0]), {}
        blocks: list[Block] = []
        for region in regions:
            if region is None or region is self._cluster.parent_region():
                blocks += map(returning, launches)
            else:
                blocks.append(region.detach_block(0))
        group = edit.insert_before(self._anchor, ParallelExecuteOp(blocks, self._anchor.location))
        return group, dict(zip(group.returned(), group.results, strict=True))


def _assign_devices(replicate: ReplicateOp, placement: Placement) -> None:
    devices = replicate.devices
    for core, by_replica in enumerate(zip(*placement.cores, strict=True)):
        devices[core_alias(core)] = [each.device for each in by_replica]
        devices[host_alias(core)] = [each.host for each in by_replica]
    attrs.put(replicate, "devices", devices)
