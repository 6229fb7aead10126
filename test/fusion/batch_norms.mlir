// RUN: tf-opt %s -tf-fold-batch-norms -canonicalize --check-semantics | filecheck %s

// CHECK-LABEL: func @fused(
// CHECK: "tf.Conv2D"
// CHECK-NEXT: "tf.BiasAdd"
// CHECK-NEXT: return
func.func @fused(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.BiasAdd"(%0, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %n:6 = "tf.FusedBatchNormV3"(%1, %v, %v, %v, %v) {is_training = false} : (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %n#0 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func @depthwise(
// CHECK: "tf.DepthwiseConv2dNative"
// CHECK-NEXT: "tf.BiasAdd"
// CHECK-NEXT: return
func.func @depthwise(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x4xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0, 3.0, 1.5]> : tensor<4xf32>} : () -> tensor<4xf32>
  %0 = "tf.DepthwiseConv2dNative"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x4xf32>
  %n:6 = "tf.FusedBatchNormV3"(%0, %v, %v, %v, %v) {is_training = false} : (tensor<1x3x3x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) -> (tensor<1x3x3x4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<*xf32>)
  return %n#0 : tensor<1x3x3x4xf32>
}

// CHECK-LABEL: func @transposed(
// CHECK: "tf.Conv2DBackpropInput"
// CHECK-NEXT: "tf.BiasAdd"
// CHECK-NEXT: return
func.func @transposed(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %s = "tf.Const"() {value = dense<[1, 3, 3, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Conv2DBackpropInput"(%s, %w, %x) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<4xi32>, tensor<1x1x2x2xf32>, tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.BatchNormWithGlobalNormalization"(%0, %v, %v, %v, %v) {variance_epsilon = 0.1 : f32, scale_after_normalization = false} : (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %1 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func @dilated(
// CHECK: "tf.Conv2D"
// CHECK-NEXT: "tf.BatchToSpaceND"
// CHECK-NEXT: return
func.func @dilated(%x: tensor<1x3x3x2xf32>) -> tensor<1x2x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %b = "tf.Const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>
  %c = "tf.Const"() {value = dense<[[1, 0], [0, 0]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.BatchToSpaceND"(%0, %b, %c) : (tensor<1x3x3x2xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x2x3x2xf32>
  %2 = "tf.Mul"(%1, %v) : (tensor<1x2x3x2xf32>, tensor<2xf32>) -> tensor<1x2x3x2xf32>
  return %2 : tensor<1x2x3x2xf32>
}

// CHECK-LABEL: func @written_out(
// CHECK: "tf.MatMul"
// CHECK-NEXT: "tf.BiasAdd"
// CHECK-NEXT: return
func.func @written_out(%x: tensor<4x3xf32>) -> tensor<4x2xf32> {
  %w = "tf.Const"() {value = dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>} : () -> tensor<2x3xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.MatMul"(%x, %w) {transpose_b = true} : (tensor<4x3xf32>, tensor<2x3xf32>) -> tensor<4x2xf32>
  %1 = "tf.Sub"(%0, %v) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  %2 = "tf.RealDiv"(%1, %v) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  %3 = "tf.Mul"(%v, %2) : (tensor<2xf32>, tensor<4x2xf32>) -> tensor<4x2xf32>
  %4 = "tf.AddV2"(%3, %v) : (tensor<4x2xf32>, tensor<2xf32>) -> tensor<4x2xf32>
  return %4 : tensor<4x2xf32>
}

// CHECK-LABEL: func @along_the_width(
// CHECK: "tf.Mul"
func.func @along_the_width(%x: tensor<1x2x3x2xf32>) -> tensor<1x2x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME", data_format = "NCHW"} : (tensor<1x2x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x2x3x2xf32>
  %1 = "tf.Mul"(%0, %v) : (tensor<1x2x3x2xf32>, tensor<2xf32>) -> tensor<1x2x3x2xf32>
  return %1 : tensor<1x2x3x2xf32>
}

// CHECK-LABEL: func @training(
// CHECK: "tf.FusedBatchNormV3"
func.func @training(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %n:6 = "tf.FusedBatchNormV3"(%0, %v, %v, %v, %v) {is_training = true} : (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x3x3x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<*xf32>)
  return %n#0 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func @used_twice(
// CHECK: "tf.Mul"
func.func @used_twice(%x: tensor<1x3x3x2xf32>) -> (tensor<1x3x3x2xf32>, tensor<1x3x3x2xf32>) {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.Mul"(%0, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %0, %1 : tensor<1x3x3x2xf32>, tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func @overflow(
// CHECK: "tf.Mul"
func.func @overflow(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<3.0e38> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.Mul"(%0, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %1 : tensor<1x3x3x2xf32>
}
