// RUN: tf-opt %s -tf-avoid-misread-ops=converter=tf2onnx --check-semantics | filecheck %s --check-prefix=ONNX
// RUN: tf-opt %s -tf-avoid-misread-ops=converter=openvino --check-semantics | filecheck %s --check-prefix=VINO
// RUN: not tf-opt %s -tf-require-supported-ops=converter=openvino 2>&1 | filecheck %s --check-prefix=REFUSED

!image = tensor<1x3x3x4xf32>

// ONNX-LABEL: func @choice
// ONNX:       %[[NAN:.*]] = "tf.IsNan"
// ONNX-NEXT:  "tf.SelectV2"(%[[NAN]], %arg1, %arg2)
func.func @choice(%p: tensor<2xi1>, %x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.SelectV2"(%p, %x, %y) : (tensor<2xi1>, tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// ONNX-LABEL: func @segments
// ONNX-NOT:   "tf.SegmentMax"
// ONNX:       return
func.func @segments(%x: tensor<3x2xf32>) -> (tensor<?x2xf32>, tensor<3x2xf32>) {
  %sorted = "tf.Const"() {value = dense<[1, 1, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.SegmentMax"(%x, %sorted) : (tensor<3x2xf32>, tensor<3xi32>) -> tensor<?x2xf32>
  %ids = "tf.Const"() {value = dense<[2, -1, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %count = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.UnsortedSegmentMin"(%x, %ids, %count) : (tensor<3x2xf32>, tensor<3xi32>, tensor<i32>) -> tensor<3x2xf32>
  return %0, %1 : tensor<?x2xf32>, tensor<3x2xf32>
}

// In float32, 9 / 7 is rounded down.
// ONNX-LABEL: func @resize
// ONNX:       %[[SIZE:.*]] = "tf.Maximum"
// ONNX-NEXT:  "tf.ResizeBilinear"(%arg0, %[[SIZE]])
func.func @resize(%x: tensor<1x7x2x1xf32>) -> tensor<1x9x4x1xf32> {
  %size = "tf.Const"() {value = dense<[9, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.ResizeBilinear"(%x, %size) : (tensor<1x7x2x1xf32>, tensor<2xi32>) -> tensor<1x9x4x1xf32>
  return %0 : tensor<1x9x4x1xf32>
}

// The last two bits are past the only subscript.
// ONNX-LABEL: func @masks
// ONNX:       "tf.StridedSlice"{{.*}}new_axis_mask = 1 : i64, shrink_axis_mask = 0 : i64
func.func @masks(%x: tensor<2x3xf32>) -> tensor<1x2x3xf32> {
  %at = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.StridedSlice"(%x, %at, %at, %at) {new_axis_mask = 1, shrink_axis_mask = 6} : (tensor<2x3xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<1x2x3xf32>
  return %0 : tensor<1x2x3xf32>
}

// VINO-LABEL: func @layers
// VINO-NOT:   "tf.LRN"
// VINO-NOT:   "tf.PadV2"
// VINO:       return
func.func @layers(%x: !image, %fill: tensor<f32>) -> tensor<1x5x3x4xf32> {
  %0 = "tf.LRN"(%x) {alpha = 0.5 : f32, beta = 0.75 : f32, bias = 2.0 : f32, depth_radius = 1} : (!image) -> !image
  %by = "tf.Const"() {value = dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %1 = "tf.PadV2"(%0, %by, %fill) : (!image, tensor<4x2xi32>, tensor<f32>) -> tensor<1x5x3x4xf32>
  return %1 : tensor<1x5x3x4xf32>
}

// VINO-LABEL: func @padded_twice
// VINO:       %[[PADDED:.*]] = "tf.Pad"
// VINO-NEXT:  "tf.Maximum"(%[[PADDED]], %[[PADDED]])
func.func @padded_twice(%x: !image, %w: tensor<3x3x4x1xf32>) -> tensor<1x5x3x1xf32> {
  %by = "tf.Const"() {value = dense<[[0, 0], [1, 1], [0, 0], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.Pad"(%x, %by) : (!image, tensor<4x2xi32>) -> tensor<1x5x3x4xf32>
  %1 = "tf.Conv2D"(%0, %w) {padding = "SAME", strides = [1, 1, 1, 1]} : (tensor<1x5x3x4xf32>, tensor<3x3x4x1xf32>) -> tensor<1x5x3x1xf32>
  return %1 : tensor<1x5x3x1xf32>
}

// VINO-LABEL: func @depthwise
// VINO:       %[[PADDED:.*]] = "tf.Pad"
// VINO-NEXT:  "tf.DepthwiseConv2dNative"(%[[PADDED]], %arg1) {{.*}}padding = "VALID"
func.func @depthwise(%x: !image, %w: tensor<3x3x4x1xf32>) -> tensor<1x3x2x4xf32> {
  %0 = "tf.DepthwiseConv2dNative"(%x, %w) {padding = "EXPLICIT", explicit_paddings = [0, 0, 1, 1, 0, 1, 0, 0], strides = [1, 1, 1, 1]} : (!image, tensor<3x3x4x1xf32>) -> tensor<1x3x2x4xf32>
  return %0 : tensor<1x3x2x4xf32>
}

// VINO-LABEL: func @boxes
// VINO:       "tf.NonMaxSuppressionV3"
func.func @boxes(%boxes: tensor<5x4xf32>, %scores: tensor<5xf32>) -> tensor<?xi32> {
  %most = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.NonMaxSuppression"(%boxes, %scores, %most) {iou_threshold = 0.0 : f32} : (tensor<5x4xf32>, tensor<5xf32>, tensor<i32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// REFUSED: openvino cannot take {{.*}}Unique whose indices are not used, NonMaxSuppressionV3 at a threshold of 1
func.func @distinct(%x: tensor<5xi32>) -> tensor<?xi32> {
  %0:2 = "tf.Unique"(%x) : (tensor<5xi32>) -> (tensor<?xi32>, tensor<5xi32>)
  return %0#0 : tensor<?xi32>
}

func.func @equal_boxes(%boxes: tensor<5x4xf32>, %scores: tensor<5xf32>, %least: tensor<f32>) -> tensor<?xi32> {
  %most = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> tensor<i32>
  %whole = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.NonMaxSuppressionV3"(%boxes, %scores, %most, %whole, %least) : (tensor<5x4xf32>, tensor<5xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}
