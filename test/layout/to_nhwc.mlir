// RUN: tf-opt %s -tf-layout-optimization=force-data-format=NHWC -canonicalize --check-semantics | filecheck %s

// Only the Transposes at the two ends are left, whatever lies between.
// CHECK-LABEL: func @network(
// CHECK-DAG: dense<{{\[\[}}0, 0], [1, 1], [2, 0], [0, 0]]>
// CHECK-DAG: tensor<1x1x1x2xf32>
// CHECK: "tf.Transpose"(%arg0
// CHECK-NOT: tf.Transpose
// CHECK-NOT: NCHW
// CHECK: "tf.Mean"
// CHECK-NEXT: "tf.Transpose"
// CHECK-SAME: -> tensor<1x4x2xf32>
// CHECK-NEXT: return
func.func @network(%x: tensor<1x2x6x4xf32>, %w: tensor<3x3x2x2xf32>, %d: tensor<1x2x2x1xf32>, %v: tensor<2xf32>) -> tensor<1x4x2xf32> {
  %paddings = "tf.Const"() {value = dense<[[0, 0], [0, 0], [1, 1], [2, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %scale = "tf.Const"() {value = dense<[[[2.0]], [[3.0]]]> : tensor<2x1x1xf32>} : () -> tensor<2x1x1xf32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %minus_two = "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.MaxPool"(%x) {data_format = "NCHW", ksize = [1, 1, 2, 1], strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x2x6x4xf32>) -> tensor<1x2x6x4xf32>
  %1 = "tf.Pad"(%0, %paddings) : (tensor<1x2x6x4xf32>, tensor<4x2xi32>) -> tensor<1x2x8x6xf32>
  %2 = "tf.Conv2D"(%1, %w) {data_format = "NCHW", strides = [1, 1, 1, 2], padding = "VALID"} : (tensor<1x2x8x6xf32>, tensor<3x3x2x2xf32>) -> tensor<1x2x6x2xf32>
  %3 = "tf.BiasAdd"(%2, %v) {data_format = "NCHW"} : (tensor<1x2x6x2xf32>, tensor<2xf32>) -> tensor<1x2x6x2xf32>
  %4 = "tf.Mul"(%3, %scale) : (tensor<1x2x6x2xf32>, tensor<2x1x1xf32>) -> tensor<1x2x6x2xf32>
  %5 = "tf.Relu"(%4) : (tensor<1x2x6x2xf32>) -> tensor<1x2x6x2xf32>
  %6 = "tf.DepthwiseConv2dNative"(%5, %d) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x2x6x2xf32>, tensor<1x2x2x1xf32>) -> tensor<1x2x6x2xf32>
  %7 = "tf.AvgPool"(%5) {data_format = "NCHW", ksize = [1, 1, 3, 1], strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x2x6x2xf32>) -> tensor<1x2x6x2xf32>
  %8 = "tf.ConcatV2"(%6, %7, %one) : (tensor<1x2x6x2xf32>, tensor<1x2x6x2xf32>, tensor<i32>) -> tensor<1x4x6x2xf32>
  %9 = "tf.Mean"(%8, %minus_two) : (tensor<1x4x6x2xf32>, tensor<i32>) -> tensor<1x4x2xf32>
  return %9 : tensor<1x4x2xf32>
}

// The sizes of an input follow the data format, and those of a filter do not.
// CHECK-LABEL: func @gradients(
// CHECK-DAG: %[[INPUT:.*]] = "tf.Const"() <{value = dense<[1, 5, 4, 2]>
// CHECK-DAG: %[[FILTER:.*]] = "tf.Const"() <{value = dense<[2, 1, 2, 3]>
// CHECK: "tf.Conv2DBackpropInput"(%[[INPUT]], {{.*}}NHWC
// CHECK: "tf.Conv2DBackpropFilter"(%{{.*}}, %[[FILTER]], {{.*}}NHWC
func.func @gradients(%x: tensor<1x2x5x4xf32>, %w: tensor<2x1x2x3xf32>, %dy: tensor<1x3x4x4xf32>) -> (tensor<1x2x5x4xf32>, tensor<2x1x2x3xf32>) {
  %input = "tf.Const"() {value = dense<[1, 2, 5, 4]> : tensor<4xi32>} : () -> tensor<4xi32>
  %filter = "tf.Const"() {value = dense<[2, 1, 2, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Conv2DBackpropInput"(%input, %w, %dy) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<4xi32>, tensor<2x1x2x3xf32>, tensor<1x3x4x4xf32>) -> tensor<1x2x5x4xf32>
  %1 = "tf.Conv2DBackpropFilter"(%x, %filter, %dy) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<1x2x5x4xf32>, tensor<4xi32>, tensor<1x3x4x4xf32>) -> tensor<2x1x2x3xf32>
  return %0, %1 : tensor<1x2x5x4xf32>, tensor<2x1x2x3xf32>
}

// CHECK-LABEL: func @volume(
// CHECK: "tf.MaxPool3D"{{.*}}data_format = "NDHWC", ksize = [1, 2, 1, 3, 1]
func.func @volume(%x: tensor<1x2x3x4x5xf32>) -> tensor<1x2x2x4x3xf32> {
  %0 = "tf.MaxPool3D"(%x) {data_format = "NCDHW", ksize = [1, 1, 2, 1, 3], strides = [1, 1, 1, 1, 1], padding = "VALID"} : (tensor<1x2x3x4x5xf32>) -> tensor<1x2x2x4x3xf32>
  return %0 : tensor<1x2x2x4x3xf32>
}

// CHECK-LABEL: func @bias_of_rank_three(
// CHECK: "tf.BiasAdd"{{.*}}NHWC{{.*}} -> tensor<2x4x3xf32>
func.func @bias_of_rank_three(%x: tensor<2x3x4xf32>, %v: tensor<3xf32>) -> tensor<2x3x4xf32> {
  %0 = "tf.BiasAdd"(%x, %v) {data_format = "NCHW"} : (tensor<2x3x4xf32>, tensor<3xf32>) -> tensor<2x3x4xf32>
  return %0 : tensor<2x3x4xf32>
}
