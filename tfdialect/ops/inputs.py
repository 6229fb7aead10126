"""Where tensors come from and go to: placeholders, files, queues, datasets, summaries and the terminal."""

from __future__ import annotations

import sys
from typing import TYPE_CHECKING

from xdsl.ir import Operation

from ..dialects import tf
from ..dialects.definitions import define
from ..dialects.effects import ANY_EFFECT, DISTINCT, MUST_RUN, READS_HANDLES, Effect, Effects
from ..dialects.inference import Inferred, listed_shapes
from ..dialects.tf_type import Shape
from ..ir.arrays import Array, np
from ..ir.facts import Fact
from ..rewrite import values
from ..rewrite.pattern import Outcome, Rewriter, pattern
from ..runtime.state import Context, Value

if TYPE_CHECKING:
    from ..lowering import Hlo, Tensor


def nothing(context: Context, *inputs: Value) -> None:
    return None


def first_input(context: Context, value: Value, *others: Value) -> Value:
    return value


def lower_nothing(hlo: Hlo, *inputs: Tensor) -> None:
    return None


def lower_first(hlo: Hlo, value: Tensor, *others: Tensor) -> Tensor:
    return value


def old_shape(*, shape: Shape = None) -> Inferred:
    """Old graphs write an unknown shape as a scalar's, so only the type can say that it is one."""
    return shape or None


def _placeholder(context: Context, *, op: Operation, _host_compute_call_node: str | None = None) -> Value:
    # The runtime, not the user, gives the host's half of a computation its program key.
    return context.run.runtime.placeholder(op) if _host_compute_call_node is None else np.full(2, b"", object)


define("Placeholder", infer=old_shape, execute=_placeholder, effects=DISTINCT)
define("PlaceholderV2", infer="-> *@shape", execute=_placeholder, effects=DISTINCT)
define(
    "PlaceholderWithDefault",
    infer="-> *@shape",
    execute=first_input,
    effects=DISTINCT,
    views=True,
    lower=lower_first,
)
define("NoOp", execute=nothing, lower=lower_nothing)
define("_InternalTestMustExecuteTrait_", effects=MUST_RUN)
define("GlobalIterId", effects=Effects(Effect.WRITES))


def _text(value: Array) -> str:
    item: object = value.item() if value.ndim == 0 else None
    return item.decode(errors="replace") if isinstance(item, bytes) else str(value)


def _assert(context: Context, condition: Array, *data: Array) -> None:
    if not condition.all():
        raise ValueError("assertion failed: " + " ".join(map(_text, data)))


@pattern
def assert_true(op: tf.AssertOp, rw: Rewriter) -> Outcome:
    if values.ints(op.condition) == [1]:
        return []


def _abort(context: Context, *, error_msg: str) -> None:
    raise ValueError(f"aborted: {error_msg}")


def _print(context: Context, *inputs: Array, op: Operation, message: str = "", end: str = "\n") -> Value:
    if context.run.runtime.output(context, op, inputs[len(op.results) :]):
        print(message + " ".join(map(_text, inputs[len(op.results) :])), end=end, file=sys.stderr)
    return inputs[: len(op.results)]


def _leave_out(hlo: Hlo, first: Tensor, *others: Tensor, op: Operation) -> list[Tensor]:
    if not isinstance(op, tf.AssertOp) or first.constant is None or not first.constant.all():
        hlo.drop(op)
    return [first][: len(op.results)]


def first_operand(first: Fact, *others: Fact) -> Inferred:
    return first


_FAILS = Effects(Effect.CHECKS, writes=ANY_EFFECT.writes)
define("Assert", execute=_assert, effects=_FAILS, folds=[assert_true], lower=_leave_out)
define("Abort", execute=_abort, effects=_FAILS)
define("Print", infer=first_operand, execute=_print, views=True, lower=_leave_out)
define("PrintV2", execute=_print, lower=_leave_out)

define(
    """AudioSummary AudioSummaryV2 HistogramSummary ImageSummary MergeSummary ScalarSummary TensorSummary
    TensorSummaryV2 SummaryWriter ShardedFilename ShardedFilespec Timestamp ReaderRead ReaderReadV2 QueueSize
    QueueSizeV2 QueueIsClosed QueueIsClosedV2 FIFOQueueV2 PaddingFIFOQueueV2 PriorityQueueV2
    RandomShuffleQueueV2 FixedLengthRecordReaderV2 IdentityReaderV2 TextLineReaderV2 TFRecordReaderV2
    WholeFileReaderV2 Iterator IteratorV2 IteratorGetDevice IteratorGetNextAsOptional MultiDeviceIterator
    MultiDeviceIteratorInit DatasetCardinality DatasetToGraph DatasetToGraphV2 DeviceIndex
    EncodeJpeg EncodeJpegVariableQuality SerializeTensor""",
    infer="-> []",
)
define("MatchingFiles ReaderReadUpTo ReaderReadUpToV2", infer="-> [?]")
define(
    """AnonymousIterator* AnonymousMultiDeviceIterator* AnonymousMemoryCache Anonymous*SeedGenerator Dummy*
    OneShotIterator *IteratorFromStringHandle*""",
    infer="-> []",
    effects=DISTINCT,
)
define("*IteratorToStringHandle", infer="-> []", effects=READS_HANDLES)
define("SerializeIterator", effects=READS_HANDLES)
define(
    """IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard DatasetToSingleElement
    ReduceDataset GetElementAtIndex""",
    infer=listed_shapes("output_shapes"),
)
define("GeneratorDataset GeneratorDatasetRegion", effects=Effects(writes_handles=True, writes=("generator",)))

_STAGING = Effects(writes=("staging",))
define("*MapStage *MapUnstage* *MapPeek *MapClear Stage StagePeek StageClear Unstage", effects=_STAGING)
define("MapSize OrderedMapSize *MapIncompleteSize StageSize", infer="-> []", effects=_STAGING)
