"""Resizes, crops, colours and non-max suppression against TensorFlow's kernels."""

import numpy as np

from support.kernel_cases import Cases, f, i, positive

cases = Cases()
add = cases.add
IMAGE, f32 = f(2, 5, 6, 2), np.float32

for size in [8, 4], [1, 13], [5, 6], [2, 1]:
    for options in {}, {"align_corners": True}, {"half_pixel_centers": True}:
        add("ResizeBilinear ResizeNearestNeighbor ResizeBicubic", IMAGE, i(size), **options)
        add("ResizeBilinearGrad ResizeBicubicGrad", f(2, *size, 2), IMAGE, **options)
        add("ResizeNearestNeighborGrad", f(2, *size, 2), i([5, 6]), **options)
        if "half_pixel_centers" not in options:
            add("ResizeArea", IMAGE, i(size), **options)
for dtype in np.uint8, np.float64:
    add(
        "ResizeBilinear ResizeNearestNeighbor ResizeBicubic ResizeArea",
        (positive(1, 3, 4, 3) * 9).astype(dtype),
        i([4, 3]),
    )
add("ResizeBilinear ResizeNearestNeighbor", IMAGE, i([0, 3]))
for name in "lanczos1", "lanczos3", "lanczos5", "gaussian", "box", "triangle", "keyscubic", "mitchellcubic":
    add("ScaleAndTranslate", IMAGE, i([3, 9]), f32([0.6, 1.5]), f32([0, 0]), kernel_type=name)
    add(
        "ScaleAndTranslate",
        IMAGE,
        i([4, 4]),
        f32([0.5, 0.7]),
        f32([1, -0.4]),
        kernel_type=name,
        antialias=False,
    )

REGIONS = f32([[0, 0, 1, 1], [0.8, 0.9, 0.1, 0.2], [-0.2, 0.3, 0.7, 1.4]])
for method in "bilinear", "nearest":
    for image, size in (IMAGE, [3, 4]), (i(IMAGE * 9), [1, 2]):
        add("CropAndResize", image, REGIONS, i([0, 1, 1]), i(size), method=method, extrapolation_value=7.0)
add("CropAndResize", IMAGE, REGIONS[:0], i([]), i([2, 2]))
add("CropAndResize", IMAGE, REGIONS, i([0, 1, 2]), i([2, 2]))

COLOURS = np.concatenate([positive(2, 4, 3) / 2.1, f32([[[0, 0, 0], [0.5, 0.5, 0.5], [1, 1, 0], [0, 1, 1]]])])
add("RGBToHSV HSVToRGB", COLOURS)
add("RGBToHSV HSVToRGB", COLOURS.astype(np.float64))
for amount in 0.3, -0.7, 1.6:
    add("AdjustHue AdjustSaturation AdjustContrastv2", COLOURS, f32(amount))
add("AdjustContrast", i(IMAGE * 9), f32(1.5), f32(-7), f32(9))

BOXES, SCORES = positive(20, 4), np.round(f(20), 1)
BOXES[3], BOXES[4] = BOXES[2], 1
for most, overlap in (9, 0.2), (30, 0.0), (0, 0.5), (30, 1.0), (3, 1.5):
    add("NonMaxSuppression", BOXES, SCORES, i(most), iou_threshold=overlap)
    given = BOXES, SCORES, i(most), f32(overlap), f32(-0.5)
    add("NonMaxSuppressionV2", *given[:4])
    add("NonMaxSuppressionV3", *given)
    add("NonMaxSuppressionWithOverlaps", positive(20, 20) / 7, *given[1:])
    for padded in False, True:
        add("NonMaxSuppressionV4", *given, pad_to_max_output_size=padded)
        add("NonMaxSuppressionV5", *given, f32(0), pad_to_max_output_size=padded)
        add("NonMaxSuppressionV5", *given, f32(0.3), pad_to_max_output_size=padded)
add("NonMaxSuppressionV3", BOXES[:0], SCORES[:0], i(3), f32(0.5), f32(0))
for shared, most, options in (1, 5, {}), (3, 20, {"pad_per_class": True}), (3, 20, {"clip_boxes": False}):
    add(
        "CombinedNonMaxSuppression",
        positive(2, 8, shared, 4),
        f(2, 8, 3),
        i(3),
        i(most),
        f32(0.2),
        f32(0.1),
        **options,
    )

test_kernel = cases.test()
