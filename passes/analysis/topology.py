"""Which TPU cores and hosts a cluster runs on, from its `topology` and `device_assignment` attributes."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from xdsl.ir import Operation

from tfdialect.dialects.device import ReplicateOp
from tfdialect.ir import attrs, tpu_protos
from tfdialect.ir.devices import DeviceName, first_host, has_tpu, host_alias, no_devices
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.traversal import enclosing

_RANK = 4
"""A core's coordinates are those of its chip in three dimensions, and its number on the chip."""

_FETCHING = "error in fetching TPU compilation/execution devices"
_Coordinate = tuple[int, ...]


class Core(NamedTuple):
    device: str
    host: str


@dataclass(frozen=True)
class Placement:
    compilation_device: str
    cores: list[list[Core]]
    """By replica, then by logical core."""
    mesh_ids: list[list[int]] | None = None
    """XLA's number for each of `cores`, where the cluster has a topology."""


class _Misfit(Exception):
    """The devices do not suit the cluster."""


def missing_attribute(op: Operation, name: str, first: str = "") -> OpError:
    """`first` is the pass that sets it."""
    return OpError(op, f"requires attribute '{name}'" + (f"; run {first} first" if first else ""))


def cores_per_replica(cluster: Operation) -> int:
    """One where the cluster does not say."""
    count = attrs.get_int(cluster, "num_cores_per_replica")
    return 1 if count is None else count


def place(cluster: Operation, devices: Sequence[DeviceName], replicas: int = 1) -> Placement:
    """The devices of a `tf_device.cluster` or `cluster_func`. `devices` is `module_devices(module)`."""
    if (topology := attrs.get_bytes(cluster, "topology")) is None:
        raise missing_attribute(cluster, "topology")
    if (items := attrs.get_list(cluster, "device_assignment")) is None:
        raise missing_attribute(cluster, "device_assignment")
    assignment: list[int] = []
    for index, item in enumerate(items):
        if (number := attrs.as_int(item)) is None:
            problem = f"bad 'device_assignment' attribute at index {index}, not an int"
            raise CompileError(f"error in fetching tpu device coordinates: {problem}", cluster)
        assignment.append(number)
    if not devices:
        raise no_devices(cluster, f"{_FETCHING}: no TPU_SYSTEM devices found")
    try:
        systems = _systems(devices)
        tpus, compiler = _tpus_by_task(devices, systems), str(systems[0].host)
        cores = cores_per_replica(cluster)
        if topology:
            return _place_on_mesh(compiler, tpus, topology, assignment, replicas, cores)
        if assignment:
            raise _Misfit("'device_assignment' must not be set when 'topology' is not set")
        return _place_in_order(compiler, [tpu for task in tpus for tpu in task], replicas, cores)
    except _Misfit as misfit:
        raise CompileError(f"{_FETCHING}: {misfit}", cluster) from None


def core_hosts(cluster: Operation, devices: Sequence[DeviceName]) -> list[str]:
    """The host of each logical core of a TPU cluster. Inside a `tf_device.replicate` they are aliases."""
    if enclosing(cluster, ReplicateOp) is not None:
        return [host_alias(core) for core in range(cores_per_replica(cluster))]
    if attrs.get_bytes(cluster, "topology") is None:
        raise OpError(cluster, "cluster op missing `topology` attribute")
    return [core.host for core in place(cluster, devices).cores[0]]


def host_of(cluster: Operation, devices: Sequence[DeviceName]) -> str:
    """The device for a cluster's outside-compiled ops, whether it is compiled for a TPU or not."""
    if enclosing(cluster, ReplicateOp) is not None:
        return host_alias(0)
    return core_hosts(cluster, devices)[0] if has_tpu(devices) else first_host(devices, cluster)


def _core(tpu: DeviceName) -> Core:
    return Core(str(tpu), str(tpu.host))


def _systems(devices: Sequence[DeviceName]) -> list[DeviceName]:
    systems = [name for name in devices if name.type == "TPU_SYSTEM" and name.id == 0]
    if not systems:
        raise _Misfit("no TPU_SYSTEM devices found")
    for part in "job", "replica":
        first, *others = dict.fromkeys(getattr(name, part) for name in systems)
        if others:
            raise _Misfit(f"found TPU_SYSTEM devices with conflicting {part}s '{first}' and '{others[0]}'")
    return sorted(systems, key=lambda name: name.task or 0)


def _tpus_by_task(devices: Sequence[DeviceName], systems: Sequence[DeviceName]) -> list[list[DeviceName]]:
    by_host: dict[DeviceName, list[DeviceName]] = {}
    for tpu in sorted((name for name in devices if name.type == "TPU"), key=lambda name: name.id or 0):
        by_host.setdefault(tpu.host, []).append(tpu)
    tasks = [by_host.get(system.host, []) for system in systems]
    for task in tasks:
        if len(task) != len(tasks[0]):
            raise _Misfit(
                f"expected the number of TPU devices per host to be {len(tasks[0])}, got {len(task)}"
            )
    if not tasks[0]:
        raise _Misfit("no TPU devices found")
    return tasks


def _place_in_order(compiler: str, tpus: Sequence[DeviceName], replicas: int, cores: int) -> Placement:
    if replicas not in (1, len(tpus)):
        raise _Misfit(f"'num_replicas' must be equal to 1 or {len(tpus)}, got {replicas}")
    if cores != 1:
        raise _Misfit(f"'num_cores_per_replica' must be equal to 1, got {cores}")
    return Placement(compiler, [[_core(tpu)] for tpu in tpus[:replicas]])


def _coordinates(numbers: Sequence[int], mesh: _Coordinate, attribute: str) -> list[_Coordinate]:
    found: dict[_Coordinate, None] = {}
    for start in range(0, len(numbers), _RANK):
        point = tuple(numbers[start : start + _RANK])
        if not all(0 <= index < size for index, size in zip(point, mesh, strict=True)):
            raise _Misfit(f"device coordinate {point} in '{attribute}' is outside of mesh shape {mesh}")
        if point in found:
            raise _Misfit(f"'{attribute}' has duplicate device coordinate {point}")
        found[point] = None
    return list(found)


def _read_topology(
    data: bytes, tpus: Sequence[Sequence[DeviceName]]
) -> tuple[_Coordinate, dict[_Coordinate, DeviceName]]:
    """The shape of the mesh, and the TPU at each point of it."""
    if (topology := tpu_protos.decode(tpu_protos.TOPOLOGY, data)) is None:
        raise _Misfit("failed to parse 'topology' attribute to TopologyProto")
    mesh: _Coordinate = tuple(topology.mesh_shape)
    if len(mesh) != _RANK:
        raise _Misfit(f"'topology' 'mesh_shape' must be rank {_RANK}, got rank {len(mesh)}")
    for axis, size in enumerate(mesh):
        if size <= 0:
            raise _Misfit(f"'topology' 'mesh_shape' dimension {axis} must be positive, got {size}")
    tasks, each = len(tpus), len(tpus[0])
    for what, field, count in (
        ("tasks from available TPU devices", "num_tasks", tasks),
        ("TPU devices available per task", "num_tpu_devices_per_task", each),
    ):
        if (stated := getattr(topology, field)) != count:
            raise _Misfit(f"number of {what} must be '{field}' in 'topology' ({stated}), got {count}")
    if (length := len(topology.device_coordinates)) != tasks * each * _RANK:
        raise _Misfit(
            "length of 'device_coordinates' in 'topology' must be 'num_tasks' * 'num_tpus_per_task' * "
            f"{_RANK} ({tasks} * {each} * {_RANK}), got {length}"
        )
    points = _coordinates(topology.device_coordinates, mesh, "topology")
    return mesh, dict(zip(points, (tpu for task in tpus for tpu in task), strict=True))


def _place_on_mesh(
    compiler: str,
    tpus: Sequence[Sequence[DeviceName]],
    topology: bytes,
    assignment: Sequence[int],
    replicas: int,
    cores: int,
) -> Placement:
    mesh, tpu_at = _read_topology(topology, tpus)
    if cores < 1 or len(assignment) != replicas * cores * _RANK:
        raise _Misfit(
            f"length of 'device_assignment' must be 'num_replicas' * 'num_cores_per_replica' * {_RANK} "
            f"({replicas} * {cores} * {_RANK}), got {len(assignment)}"
        )
    points = _coordinates(assignment, mesh, "device_assignment")
    for point in points:
        if point not in tpu_at:
            raise _Misfit(f"no TPU device found for 'device_assignment' device coordinate {point}")
    rows = [points[start : start + cores] for start in range(0, len(points), cores)]
    return Placement(
        compiler,
        [[_core(tpu_at[point]) for point in row] for row in rows],
        [[(x + mesh[0] * (y + mesh[1] * z)) * mesh[3] + core for x, y, z, core in row] for row in rows],
    )
