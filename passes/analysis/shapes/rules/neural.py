"""Layers, losses, recurrent cells, and ops on images and sound."""

from tfdialect.ir import dims

from ..patterns import define
from ..table import Results, Site, rule

define(
    {
        "LRN BatchNormWithGlobalNormalization": "[a,b,c,d] -> [a,b,c,d]",
        "LRNGrad": "*s *s *s -> *s",
        "SparseSoftmaxCrossEntropyWithLogits": "[b,c] [b] -> [b] [b,c]",
        "GRUBlockCell": "[b,?] [b,n] -> [b,n]",
        "GRUBlockCellGrad": "[b,i] [b,n] -> [b,i] [b,n] [b,n] [b,?]",
        "LSTMBlockCell": "[b,?] [b,n] -> [b,n]",
        "BlockLSTM BlockLSTMV2": "_ [t,b,?] [b,n] -> [t,b,n]",
        "CTCLoss CTCLossV2": "[t,b,c] _ _ [b] -> [b] [t,b,c]",
        "CTCGreedyDecoder": "[?,b,?] [b] -> [?,2] [?] [2] [b,1]",
        "NearestNeighbors": "[n,?] -> [n,?]",
        """AllCandidateSampler FixedUnigramCandidateSampler LearnedUnigramCandidateSampler
        LogUniformCandidateSampler ThreadUnsafeUnigramCandidateSampler
        UniformCandidateSampler""": "[b,?] -> [@num_sampled] [b,@num_true] [@num_sampled]",
        "ComputeAccidentalHits": "-> [?]",
        """ResizeArea ResizeBicubic ResizeBilinear ResizeNearestNeighbor
        ResizeNearestNeighborGrad ScaleAndTranslate""": "[b,?,?,c] {h,w} -> [b,h,w,c]",
        "ResizeBicubicGrad ResizeBilinearGrad ScaleAndTranslateGrad": "_ *s -> *s",
        "ExtractGlimpse ExtractGlimpseV2": "[b,?,?,c] {h,w} -> [b,h,w,c]",
        "ImageProjectiveTransformV2 ImageProjectiveTransformV3": "[b,?,?,c] _ {h,w} -> [b,h,w,c]",
        "CropAndResize": "[?,?,?,c] [n,?] [n] {h,w} -> [n,h,w,c]",
        "CropAndResizeGradImage": "_ _ _ {a,b,c,d} -> [a,b,c,d]",
        "CropAndResizeGradBoxes": "_ _ *s -> *s",
        "NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3 NonMaxSuppressionWithOverlaps": "-> [?]",
        "CombinedNonMaxSuppression": "[b,?,?,4] -> [b,?,4] [b,?] [b,?] [b]",
        """SampleDistortedBoundingBox SampleDistortedBoundingBoxV2
        StatelessSampleDistortedBoundingBox""": "-> [3] [3] [1,1,4]",
        "ExtractJpegShape": "-> [3]",
        "DecodeWav": "-> [@desired_samples,@desired_channels] []",
        "Mfcc": "[c,n,?] -> [c,n,@dct_coefficient_count]",
    }
)


def _channel_axis(op: Site) -> int:
    return 1 if op.text("data_format").startswith("NC") else -1


@rule("BiasAdd BiasAddV1")
def _bias_add(op: Site) -> Results:
    shape, channel = op.shape(0), _channel_axis(op)
    (count,) = dims.with_rank(op.shape(1), 1)
    return shape and dims.replaced(shape, channel, dims.same(dims.size_at(shape, channel), count))


@rule("BiasAddGrad")
def _bias_gradient(op: Site) -> Results:
    return (op.size(0, _channel_axis(op)),)


@rule("SoftmaxCrossEntropyWithLogits")
def _cross_entropy(op: Site) -> Results:
    shape = dims.with_rank(dims.broadcast(op.shape(0), op.shape(1)), 2)
    return [shape[:1], shape]


@rule(
    """FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3 _FusedBatchNormEx FusedBatchNormGrad
    FusedBatchNormGradV2 FusedBatchNormGradV3"""
)
def _batch_norm(op: Site) -> Results:
    is_gradient, channel = "Grad" in op.op.kind, _channel_axis(op)
    shape = dims.with_rank(dims.merge_all(op.shapes()[: 1 + is_gradient]), len(op.text("data_format")))
    (count,) = dims.merge((shape[channel],), op.shape(1 + is_gradient)) or (None,)
    reserved = (0,) if is_gradient else (count,)
    results = [dims.replaced(shape, channel, count), (count,), (count,), reserved, reserved, None]
    return results[: len(op.op.results)]


@rule("CTCBeamSearchDecoder")
def _beam_search(op: Site) -> Results:
    paths = len(op.op.results) // 3
    batch = dims.same(op.size(0, 1), op.size(1, 0))
    return [*[(None, 2)] * paths, *[(None,)] * paths, *[(2,)] * paths, (batch, paths)]


@rule("NonMaxSuppressionV4 NonMaxSuppressionV5")
def _suppression(op: Site) -> Results:
    selected = (op.count(2) if op.flag("pad_to_max_output_size") else None,)
    return [*[selected] * (len(op.op.results) - 1), ()]


@rule("DecodeJpeg DecodeAndCropJpeg DecodePng DecodeBmp")
def _decode_image(op: Site) -> Results:
    return (None, None, op.int_attribute("channels") or None)


@rule("AudioSpectrogram")
def _spectrogram(op: Site) -> Results:
    samples, channels = dims.with_rank(op.shape(0), 2)
    window, stride = op.int_attribute("window_size"), op.int_attribute("stride")
    slices = None if samples is None else max((samples - window) // stride + 1, 0)
    return (channels, slices, 2 ** (window - 1).bit_length() // 2 + 1)
