"""`-tf-join-sharded-lookups`."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import accumulate

from xdsl.ir import SSAValue

from tfdialect.dialects import tf
from tfdialect.ir import dims
from tfdialect.ir.arrays import np
from tfdialect.ir.dims import require
from tfdialect.rewrite import values
from tfdialect.rewrite.pattern import Outcome, Rewriter, pattern

from ..base import PatternPass


def _partition_into(rw: Rewriter, parts: list[SSAValue]) -> tf.DynamicPartitionOp:
    op = rw.producer(parts[0], tf.DynamicPartitionOp)
    if (
        op is None
        or list(op.results) != parts
        or values.rank(op.data) != 1
        or values.rank(op.partitions) != 1
    ):
        return rw.reject("its indices are not the parts of one vector")
    return op


def _counts_from_zero(value: SSAValue) -> bool:
    if isinstance(op := value.owner, tf.RangeOp):
        return values.is_all(op.start, 0) and values.is_all(op.delta, 1)
    found, size = values.distinct_numbers(value), dims.size_at(values.shape(value), 0)
    return found is not None and np.array_equal(found.ravel(), np.arange(size or 0))


def _lookup(rw: Rewriter, value: SSAValue) -> tf.GatherOp | tf.GatherV2Op:
    op = rw.producer(value, (tf.GatherOp, tf.GatherV2Op))
    if op is None or (isinstance(op, tf.GatherV2Op) and (op.batch_dims or values.one_int(op.axis) != 0)):
        return rw.reject("a part is not made of the rows of a table")
    return op


@pattern
def join_lookups(op: tf.DynamicStitchOp | tf.ParallelDynamicStitchOp, rw: Rewriter) -> Outcome:
    lookups = [_lookup(rw, each) for each in op.data]
    places, ids = (
        _partition_into(rw, list(op.indices)),
        _partition_into(rw, [each.indices for each in lookups]),
    )
    require(places.partitions is ids.partitions, "the rows are put back in another way than they were dealt")
    require(_counts_from_zero(places.data), "the rows do not keep their order")
    sizes = [dims.size_at(values.shape(each.params), 0) for each in lookups]
    require(None not in sizes, "the size of a shard is not known")
    starts = rw.constant([0, *accumulate(size or 0 for size in sizes[:-1])], ids.data.type)
    table = rw.ConcatV2([each.params for each in lookups], 0) if len(lookups) > 1 else lookups[0].params
    return rw.GatherV2(table, rw.AddV2(ids.data, rw.GatherV2(starts, ids.partitions, 0)), 0)


@dataclass(frozen=True)
class JoinShardedLookups(PatternPass):
    """Make one Gather of an `embedding_lookup` in a partitioned variable, so that no size depends on the ids.

    An id beyond the end of its shard was an error, and now reads the next shard.
    """

    name = "tf-join-sharded-lookups"
    patterns = (join_lookups,)
