"""Biases, norms, losses, recurrent cells and CTC decoders against TensorFlow's kernels."""

import numpy as np

from support.kernel_cases import Cases, assert_same, f, here, i, positive

cases = Cases()
add = cases.add
IMAGE = f(2, 5, 3, 4)


def only(*places):
    def compare(ours, theirs):
        for at in places:
            assert_same(ours[at], theirs[at])

    return compare


for dtype in np.float32, np.float16, np.float64:
    x = IMAGE.astype(dtype)
    add("BiasAdd BiasAddV1", x, f(4).astype(dtype))
    add("BiasAddGrad Softmax LogSoftmax", x, _tolerance=1e-2 if dtype == np.float16 else None)
    add("L2Loss", x[0, 0])
    add("SoftmaxCrossEntropyWithLogits", x[0, 0], positive(3, 4).astype(dtype), _tolerance=1e-2)
    add("SparseSoftmaxCrossEntropyWithLogits", x[0, 0], i([2, 0, 3]))
add("BiasAdd", IMAGE, f(5), data_format="NCHW")
add("BiasAdd", i([[1, 2]]), i([3, 4]))
add("BiasAdd", IMAGE, f(1))
add("BiasAddGrad", IMAGE, data_format="NCHW")
add("Softmax", f(0, 3))
add("Softmax LogSoftmax", np.float32([1000, 0, -np.inf]))
add("SoftmaxCrossEntropyWithLogits", f(2, 3), positive(1, 3))
add("SparseSoftmaxCrossEntropyWithLogits", f(2, 3), np.int64([1, 2]))
add("SparseSoftmaxCrossEntropyWithLogits", f(2, 3), i([1, 3]))

for options in {}, {"depth_radius": 1, "bias": 2.0, "alpha": 0.3, "beta": 0.75}, {"depth_radius": 0}:
    add("LRN", IMAGE, **options)
    add("LRNGrad", f(*IMAGE.shape), IMAGE, here("LRN", [IMAGE], options)[0], **options)

for options in {"is_training": False}, {}, {"data_format": "NCHW", "epsilon": 0.1}:
    depth = 5 if "data_format" in options else 4
    scale, offset, mean, variance = f(depth), f(depth), f(depth), positive(depth)
    # A CPU leaves the later results unset.
    add(
        "FusedBatchNorm FusedBatchNormV2 FusedBatchNormV3",
        IMAGE,
        scale,
        offset,
        mean,
        variance,
        _compare=only(*range(5 if options.get("is_training", True) else 3)),
        **options,
    )
    saved = here("FusedBatchNormV3", [IMAGE, scale, offset, mean, variance], options)[3:]
    add("FusedBatchNormGrad FusedBatchNormGradV2", f(*IMAGE.shape), IMAGE, scale, *saved[:2], **options)
    add("FusedBatchNormGradV3", f(*IMAGE.shape), IMAGE, scale, *saved, **options)
VECTORS = f(4), f(4), f(4), positive(4)
add("FusedBatchNormV3", IMAGE, *VECTORS, exponential_avg_factor=0.25, _compare=only(0, 1, 2))
add("FusedBatchNormV3", IMAGE, f(4), f(4), f(0), f(0), _compare=only(0, 1, 2))
add("FusedBatchNormV3", IMAGE[None], *VECTORS, data_format="NDHWC", is_training=False, _compare=only(0))
add("FusedBatchNormV2", IMAGE.astype(np.float16), *VECTORS)
for scales in False, True:
    add(
        "BatchNormWithGlobalNormalization",
        IMAGE,
        f(4),
        positive(4),
        f(4),
        f(4),
        variance_epsilon=0.1,
        scale_after_normalization=scales,
    )

for source, target in ("NHWC", "NCHW"), ("NCHW", "HWNC"), ("NDHWC", "NCDHW"), ("NHWC", "NHWW"):
    formats, count = {"src_format": source, "dst_format": target}, len(source)
    add("DataFormatDimMap", np.arange(-count, count), **formats)
    for sizes in np.arange(count), i(range(count - 2)), i(range(2 * count)).reshape(-1, 2), i([1]):
        add("DataFormatVecPermute", sizes, **formats)

add("GRUBlockCell", f(2, 3), f(2, 4), f(7, 8), f(7, 4), f(8), f(4))
add("GRUBlockCell", f(2, 3), f(2, 4), f(6, 8), f(7, 4), f(8), f(4))
CELL = f(2, 4), f(2, 4), f(7, 16), f(4), f(4), f(4), f(16)
for options in {}, {"use_peephole": True, "cell_clip": 0.5}, {"cell_clip": -1.0}:
    add("LSTMBlockCell", f(2, 3), *CELL, forget_bias=0.5, **options)
    add("BlockLSTM BlockLSTMV2", np.int64(3), f(3, 2, 3), *CELL, **options)
for length in 0, 2:  # The gates are unset past the length.
    add("BlockLSTM", np.int64(length), f(3, 2, 3), *CELL, forget_bias=2.0, _compare=only(1, 6))
add("BlockLSTMV2", np.int64(39), f(40, 2, 3) / 4, *CELL, _compare=only(1, 6))

LOGITS, LENGTHS = 2 * f(8, 3, 4), i([8, 5, 1])
for merge in False, True:
    add("CTCGreedyDecoder", LOGITS, LENGTHS, merge_repeated=merge)
    add("CTCGreedyDecoder", LOGITS.astype(np.float64), i([0, 7, 2]), merge_repeated=merge, blank_index=0)
    for width, paths in (1, 1), (3, 2), (100, 3), (100, 5):
        add("CTCBeamSearchDecoder", LOGITS, LENGTHS, beam_width=width, top_paths=paths, merge_repeated=merge)

test_kernel = cases.test()
