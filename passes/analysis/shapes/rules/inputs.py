"""Where tensors come from: placeholders, files, parsers, queues and datasets."""

import re

from tfdialect.dialects import op_table
from tfdialect.dialects.tf_type import Shape
from tfdialect.ir import attrs, dims, types
from tfdialect.ir.facts import Fact

from ..patterns import define
from ..table import Results, Site, rule
from .arrays import item_bytes

define(
    {
        """PlaceholderV2 PlaceholderWithDefault InfeedDequeue OutfeedDequeue
        OutfeedDequeueV2""": "-> *@shape",
        """AudioSummary AudioSummaryV2 HistogramSummary ImageSummary MergeSummary ScalarSummary TensorSummary
        TensorSummaryV2 EncodeJpeg EncodeJpegVariableQuality EncodeWav ReadFile SerializeTensor
        ShardedFilename ShardedFilespec StringFormat Timestamp ReaderRead ReaderReadV2 QueueSize QueueSizeV2
        QueueIsClosed QueueIsClosedV2 FIFOQueueV2 PaddingFIFOQueueV2 PriorityQueueV2 RandomShuffleQueueV2
        FixedLengthRecordReaderV2 IdentityReaderV2 TextLineReaderV2 TFRecordReaderV2 WholeFileReaderV2
        AnonymousIterator AnonymousIteratorV2 AnonymousIteratorV3 Iterator IteratorV2 OneShotIterator
        IteratorFromStringHandle IteratorFromStringHandleV2 IteratorGetDevice IteratorGetNextAsOptional
        IteratorToStringHandle MultiDeviceIterator MultiDeviceIteratorFromStringHandle MultiDeviceIteratorInit
        MultiDeviceIteratorToStringHandle OptionalHasValue OptionalNone DatasetCardinality DatasetToGraph
        DatasetToGraphV2 DummyIterationCounter DummyMemoryCache DummySeedGenerator SummaryWriter
        StageSize MapSize MapIncompleteSize DeviceIndex""": "-> []",
        "MatchingFiles ReaderReadUpTo ReaderReadUpToV2": "-> [?]",
    }
)


@rule("Placeholder")
def _placeholder(op: Site) -> Results:
    # Old graphs write an unknown shape as a scalar's, so only the type can say that it is one.
    return op.shape_attribute("shape") or None


@rule(
    """IteratorGetNext IteratorGetNextSync MultiDeviceIteratorGetNextFromShard OptionalGetValue
    DatasetToSingleElement ReduceDataset GetElementAtIndex"""
)
def _listed(op: Site) -> Results:
    return op.shapes_attribute("output_shapes")


@rule("InfeedDequeueTuple OutfeedDequeueTuple OutfeedDequeueTupleV2 XlaHostCompute")
def _transferred(op: Site) -> Results:
    return op.shapes_attribute("shapes")


@rule("OptionalFromValue")
def _optional(op: Site) -> Results:
    pairs = zip(op.op.operands, op.shapes(), strict=True)
    return Fact(
        (), tuple(types.tensor_type(shape, types.plain_element(value.type)) for value, shape in pairs)
    )


_MAKES_DATASET = re.compile(r"(?!Reduce).*Dataset(V\d)?")
define({" ".join(filter(_MAKES_DATASET.fullmatch, op_table.known_ops())): "-> []"})


@rule("DecodeRaw")
def _decode_raw(op: Site) -> Results:
    return dims.concat(op.shape(0), (None,))


@rule("DecodePaddedRaw")
def _decode_padded(op: Site) -> Results:
    return dims.concat(op.shape(0), (dims.divide(op.count(1), item_bytes(op.op.results[0].type)),))


@rule("DecodeCSV")
def _decode_csv(op: Site) -> Results:
    return op.shape(0)


@rule("Substr")
def _substring(op: Site) -> Results:
    return dims.broadcast(op.shape(0), op.shape(1))


@rule("ParseExample ParseExampleV2 ParseSingleExample")
def _parse_example(op: Site) -> Results:
    kind, dense = op.op.kind, op.shapes_attribute("dense_shapes")
    batch: Shape = () if kind == "ParseSingleExample" else op.shape(0)
    if kind == "ParseExample":
        batch, sparse = dims.with_rank(batch, 1), (len(op.op.results) - len(dense)) // 3
    else:
        sparse = attrs.get_int(op.op, "num_sparse") or 0
    rank = None if batch is None else len(batch) + 1
    results: list[Shape] = [*[(None, rank)] * sparse, *[(None,)] * sparse, *[(rank,)] * sparse]
    results += [dims.concat(batch, shape) for shape in dense]
    return results + [(None,)] * (len(op.op.results) - len(results))
