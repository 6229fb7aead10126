// RUN: tf-opt %s -split-input-file -tf-fuse-dilated-convolutions --check-semantics | filecheck %s

// CHECK-LABEL: func @sequence(
// CHECK-NOT: SpaceToBatchND
// CHECK: "tf.Conv2D"{{.*}}dilations = [1, 1, 2, 1], explicit_paddings = [0, 0, 0, 0, 1, 1, 0, 0]
// CHECK-NOT: BatchToSpaceND
func.func @sequence(%x: tensor<1x5x1xf32>) -> tensor<1x5x1xf32> {
  %block = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %pads = "tf.Const"() {value = dense<[[1, 2]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %crops = "tf.Const"() {value = dense<[[0, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %filter = "tf.Const"() {value = dense<[[[[1.0]], [[2.0]]]]> : tensor<1x2x1x1xf32>} : () -> tensor<1x2x1x1xf32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %pads) : (tensor<1x5x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x4x1xf32>
  %1 = "tf.ExpandDims"(%0, %axis) : (tensor<2x4x1xf32>, tensor<i32>) -> tensor<2x1x4x1xf32>
  %2 = "tf.Conv2D"(%1, %filter) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<2x1x4x1xf32>, tensor<1x2x1x1xf32>) -> tensor<2x1x3x1xf32>
  %3 = "tf.Squeeze"(%2) {squeeze_dims = [1]} : (tensor<2x1x3x1xf32>) -> tensor<2x3x1xf32>
  %4 = "tf.BatchToSpaceND"(%3, %block, %crops) : (tensor<2x3x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x5x1xf32>
  return %4 : tensor<1x5x1xf32>
}

// -----

// The second convolution pads each block, which no dilation does.
// CHECK-LABEL: func @image(
// CHECK: "tf.DepthwiseConv2dNative"(%arg0{{.*}}dilations = [1, 2, 2, 1]
// CHECK: "tf.Conv2D"{{.*}}"SAME"
// CHECK-NEXT: "tf.BatchToSpaceND"
func.func @image(%x: tensor<1x4x4x1xf32>) -> (tensor<1x2x2x1xf32>, tensor<1x4x4x1xf32>) {
  %block = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>
  %none = "tf.Const"() {value = dense<0> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %filter = "tf.Const"() {value = dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>} : () -> tensor<2x2x1x1xf32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %none) : (tensor<1x4x4x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<4x2x2x1xf32>
  %1 = "tf.DepthwiseConv2dNative"(%0, %filter) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<4x2x2x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x1x1x1xf32>
  %2 = "tf.BatchToSpaceND"(%1, %block, %none) : (tensor<4x1x1x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x2x2x1xf32>
  %3 = "tf.Conv2D"(%0, %filter) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<4x2x2x1xf32>, tensor<2x2x1x1xf32>) -> tensor<4x2x2x1xf32>
  %4 = "tf.BatchToSpaceND"(%3, %block, %none) : (tensor<4x2x2x1xf32>, tensor<2xi32>, tensor<2x2xi32>) -> tensor<1x4x4x1xf32>
  return %2, %4 : tensor<1x2x2x1xf32>, tensor<1x4x4x1xf32>
}
