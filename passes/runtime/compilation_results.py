"""`tf.TPUCompilationResult` stands for the status of a compilation that has no op yet."""

from xdsl.dialects.func import FuncOp
from xdsl.ir import Block, Operation, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.device import LaunchOp, ReplicateOp
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, OpError
from tfdialect.ir.traversal import ops_of_type
from tfdialect.rewrite import edit

from ..transforms.inline import cast_to
from ..transforms.signatures import add_replica_results

_CLUSTER = "_tpu_compilation_status"


class CompilationResults:
    """Those of one function."""

    def __init__(self, function: FuncOp):
        self._by_cluster: dict[str, list[Operation]] = {}
        self._connected: list[tuple[Operation, SSAValue]] = []
        for op in ops_of_type(function, tf.TPUCompilationResultOp):
            if (cluster := attrs.get_str(op, _CLUSTER)) is None:
                raise OpError(op, f"missing '{_CLUSTER}'")
            self._by_cluster.setdefault(cluster, []).append(op)

    def connect(self, cluster: str, compilation: LaunchOp, before: Operation) -> SSAValue:
        """The status, passed through an Identity for each result, which keeps that node's name alive."""
        status: SSAValue = compilation.results[0]
        for op in self._by_cluster.pop(cluster, ()):
            device = attrs.get_str(op, "device") or compilation.device
            identity = tf.IdentityOp(status, result_types=[status.type], device=device, location=op.location)
            status = edit.insert_before(before, identity).output
            self._connected.append((op, compilation.results[0]))
        return status

    def finish(self) -> None:
        """Give the users of each result the real status, and erase the results."""
        blocks: dict[Block, None] = {}
        for op, status in self._connected:
            if op.results[0].first_use is not None and op.parent is not None:
                value = cast_to(_visible_from(op, status), op.results[0].type, op)
                op.results[0].replace_all_uses_with(value)
                blocks[op.parent] = None
        unmatched = [op for ops in self._by_cluster.values() for op in ops]
        for op in unmatched:
            if op.results[0].first_use is not None:
                raise _still_used(op, "no TPU cluster of that name is in this function")
        edit.erase([*unmatched, *(op for op, _ in self._connected)])
        for block in blocks:
            edit.sort_block(block)


def _still_used(op: Operation, reason: str) -> CompileError:
    return CompileError(f"uses remain post rewrite: {reason}", op)


def _visible_from(op: Operation, status: SSAValue) -> SSAValue:
    """`status` as a value of the block of `op`. From inside a replicate, it is the first replica's."""
    launch = status.owner
    assert isinstance(launch, Operation)
    if launch.parent is op.parent:
        return status
    replicate = launch.parent_op()
    if not isinstance(replicate, ReplicateOp) or replicate.parent is not op.parent:
        raise _still_used(op, "its cluster is compiled in another region")
    return add_replica_results(replicate, [status])[0]
