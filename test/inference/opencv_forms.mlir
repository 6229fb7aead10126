// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-fit-opencv --check-semantics | filecheck %s

// CHECK-LABEL: func @arithmetic(
// CHECK-NOT: {{tf.(Sub|Neg|Rsqrt|RealDiv|Pow|Maximum)"}}
// CHECK: "tf.Square"
// CHECK: "tf.ClipByValue"
// CHECK: "tf.Sqrt"
// CHECK-NOT: {{tf.(Sub|Neg|Rsqrt|RealDiv|Pow|Maximum)"}}
// CHECK: return
func.func @arithmetic(%x: tensor<1x2xf32>) -> tensor<1x2xf32> {
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Sub"(%two, %x) : (tensor<f32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  %1 = "tf.Pow"(%0, %two) : (tensor<1x2xf32>, tensor<f32>) -> tensor<1x2xf32>
  %2 = "tf.Maximum"(%1, %two) : (tensor<1x2xf32>, tensor<f32>) -> tensor<1x2xf32>
  %3 = "tf.Rsqrt"(%2) : (tensor<1x2xf32>) -> tensor<1x2xf32>
  %4 = "tf.RealDiv"(%two, %3) : (tensor<f32>, tensor<1x2xf32>) -> tensor<1x2xf32>
  %5 = "tf.Neg"(%4) : (tensor<1x2xf32>) -> tensor<1x2xf32>
  return %5 : tensor<1x2xf32>
}

// -----

// CHECK-LABEL: func @image(
// CHECK: "tf.MaxPool"(%arg0) {{.*}}ksize = [1, 1, 1, 1]
// CHECK-COUNT-2: "tf.Slice"
// CHECK: "tf.Softmax"{{.*}} -> tensor<4x2xf32>
func.func @image(%x: tensor<1x2x2x4xf32>) -> (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>) {
  %axis = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.Split"(%axis, %x) : (tensor<i32>, tensor<1x2x2x4xf32>) -> (tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>)
  %1 = "tf.Softmax"(%0#1) : (tensor<1x2x2x2xf32>) -> tensor<1x2x2x2xf32>
  return %0#0, %1 : tensor<1x2x2x2xf32>, tensor<1x2x2x2xf32>
}

// -----

// CHECK-LABEL: func @subscript(
// CHECK: "tf.Slice"{{.*}} -> tensor<2x1x4xf32>
// CHECK: "tf.Reshape"{{.*}} -> tensor<2x4xf32>
func.func @subscript(%x: tensor<2x3x4xf32>) -> tensor<2x4xf32> {
  %begin = "tf.Const"() {value = dense<[0, -1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %ones = "tf.Const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.StridedSlice"(%x, %begin, %ones, %ones) {begin_mask = 1, end_mask = 1, shrink_axis_mask = 2} : (tensor<2x3x4xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2x4xf32>
  return %0 : tensor<2x4xf32>
}

// -----

// CHECK-LABEL: func @mirror(
// CHECK-NOT: tf.MirrorPad
// CHECK: "tf.ConcatV2"{{.*}} -> tensor<1x4x4x1xf32>
func.func @mirror(%x: tensor<1x2x2x1xf32>) -> tensor<1x4x4x1xf32> {
  %sizes = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %0 = "tf.MirrorPad"(%x, %sizes) {mode = "SYMMETRIC"} : (tensor<1x2x2x1xf32>, tensor<4x2xi32>) -> tensor<1x4x4x1xf32>
  return %0 : tensor<1x4x4x1xf32>
}

// -----

// CHECK-LABEL: func @sequence(
// CHECK-NOT: {{tf.(Min|Mean|RealDiv|Maximum)"}}
// CHECK: "tf.FusedBatchNorm"{{.*}}data_format = "NCHW"
// CHECK: "tf.AvgPool"
// CHECK-NOT: {{tf.(Min|Mean|RealDiv|Maximum)"}}
// CHECK: return
func.func @sequence(%x: tensor<2x3x2xf32>) -> tensor<2x3x2xf32> {
  %bias = "tf.Const"() {value = dense<[4.0, 5.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %map = "tf.Const"() {value = dense<[[1.0], [2.0], [3.0]]> : tensor<3x1xf32>} : () -> tensor<3x1xf32>
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.BiasAdd"(%x, %bias) : (tensor<2x3x2xf32>, tensor<2xf32>) -> tensor<2x3x2xf32>
  %1 = "tf.Mul"(%map, %0) : (tensor<3x1xf32>, tensor<2x3x2xf32>) -> tensor<2x3x2xf32>
  %2 = "tf.Mean"(%1, %axis) {keep_dims = true} : (tensor<2x3x2xf32>, tensor<i32>) -> tensor<2x1x2xf32>
  %3 = "tf.Min"(%x, %axis) {keep_dims = true} : (tensor<2x3x2xf32>, tensor<i32>) -> tensor<2x1x2xf32>
  %4 = "tf.RealDiv"(%x, %2) : (tensor<2x3x2xf32>, tensor<2x1x2xf32>) -> tensor<2x3x2xf32>
  %5 = "tf.Maximum"(%4, %3) : (tensor<2x3x2xf32>, tensor<2x1x2xf32>) -> tensor<2x3x2xf32>
  return %5 : tensor<2x3x2xf32>
}

// -----

// CHECK-LABEL: func @layers(
// CHECK: "tf.Pad"{{.*}} -> tensor<1x6x9x1xf32>
// CHECK: "tf.SpaceToBatchND"
// CHECK-NEXT: "tf.Conv2D"{{.*}}"VALID"{{.*}} -> tensor<6x2x2x1xf32>
// CHECK: "tf.BatchToSpaceND"
// CHECK: "tf.Slice"{{.*}} -> tensor<1x4x4x1xf32>
// CHECK: "tf.MatMul"{{.*}} (tensor<1x16xf32>, tensor<16x2xf32>)
// CHECK: "tf.Add"
func.func @layers(%x: tensor<1x4x4x1xf32>) -> tensor<1x2xf32> {
  %filter = "tf.Const"() {value = dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>} : () -> tensor<2x2x1x1xf32>
  %flat = "tf.Const"() {value = dense<[1, 16]> : tensor<2xi32>} : () -> tensor<2xi32>
  %w = "tf.Const"() {value = dense<0.5> : tensor<2x16xf32>} : () -> tensor<2x16xf32>
  %bias = "tf.Const"() {value = dense<[4.0, 5.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %filter) {dilations = [1, 2, 3, 1], strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x4x4x1xf32>, tensor<2x2x1x1xf32>) -> tensor<1x4x4x1xf32>
  %1 = "tf.Reshape"(%0, %flat) : (tensor<1x4x4x1xf32>, tensor<2xi32>) -> tensor<1x16xf32>
  %2 = "tf.MatMul"(%1, %w) {transpose_b = true} : (tensor<1x16xf32>, tensor<2x16xf32>) -> tensor<1x2xf32>
  %3 = "tf.BiasAdd"(%2, %bias) : (tensor<1x2xf32>, tensor<2xf32>) -> tensor<1x2xf32>
  return %3 : tensor<1x2xf32>
}

// -----

// CHECK-LABEL: func @movement(
// CHECK-NOT: {{tf.(ReverseV2|GatherV2|Unpack|Pack|Tile)"}}
// CHECK: "tf.Transpose"{{.*}} -> tensor<1x3x2x2x1xf32>
// CHECK-NOT: {{tf.(ReverseV2|GatherV2|Unpack|Pack|Tile)"}}
// CHECK: "tf.Mul"{{.*}} -> tensor<1x3x2x4xf32>
// CHECK-NEXT: return
func.func @movement(%x: tensor<1x2x3x2xf32>) -> tensor<1x3x2x4xf32> attributes {tf.entry_function = {inputs = "x", outputs = "y"}} {
  %order = "tf.Const"() {value = dense<[0, 2, 1, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %last = "tf.Const"() {value = dense<[-1]> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %rows = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %twice = "tf.Const"() {value = dense<[1, 1, 1, 2]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.Transpose"(%x, %order) : (tensor<1x2x3x2xf32>, tensor<4xi32>) -> tensor<1x3x2x2xf32>
  %1 = "tf.ReverseV2"(%0, %last) : (tensor<1x3x2x2xf32>, tensor<1xi32>) -> tensor<1x3x2x2xf32>
  %2 = "tf.GatherV2"(%1, %rows, %one) : (tensor<1x3x2x2xf32>, tensor<3xi32>, tensor<i32>) -> tensor<1x3x2x2xf32>
  %3:2 = "tf.Unpack"(%2) {axis = 2} : (tensor<1x3x2x2xf32>) -> (tensor<1x3x2xf32>, tensor<1x3x2xf32>)
  %4 = "tf.Pack"(%3#1, %3#0) {axis = -1} : (tensor<1x3x2xf32>, tensor<1x3x2xf32>) -> tensor<1x3x2x2xf32>
  %5 = "tf.Tile"(%4, %twice) : (tensor<1x3x2x2xf32>, tensor<4xi32>) -> tensor<1x3x2x4xf32>
  return %5 : tensor<1x3x2x4xf32>
}

// -----

// CHECK-LABEL: func @one_row(
// CHECK: "tf.Reshape"{{.*}} -> tensor<1x4x1x2xf32>
// CHECK-COUNT-2: "tf.Transpose"
// CHECK: "tf.Pad"{{.*}} -> tensor<1x3x5x2xf32>
// CHECK-NEXT: "tf.MaxPool"
// CHECK-NEXT: "tf.DepthwiseConv2dNative"{{.*}}"VALID"
func.func @one_row(%x: tensor<1x4x2xf32>) -> tensor<1x1x2x2xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %filter = "tf.Const"() {value = dense<0.5> : tensor<3x3x2x1xf32>} : () -> tensor<3x3x2x1xf32>
  %0 = "tf.ExpandDims"(%x, %axis) : (tensor<1x4x2xf32>, tensor<i32>) -> tensor<1x1x4x2xf32>
  %1 = "tf.DepthwiseConv2dNative"(%0, %filter) {strides = [1, 2, 2, 1], padding = "SAME"} : (tensor<1x1x4x2xf32>, tensor<3x3x2x1xf32>) -> tensor<1x1x2x2xf32>
  return %1 : tensor<1x1x2x2xf32>
}

// -----

// CHECK-LABEL: func @padded_twice(
// CHECK: "tf.Pad"
// CHECK: "tf.MaxPool"
// CHECK: "tf.Conv2D"{{.*}}dilations = [1, 1, 1, 1]{{.*}}tensor<3x3x1x1xf32>
// CHECK: "tf.ArgMax"{{.*}} -> tensor<1x2xi64>
func.func @padded_twice(%x: tensor<1x2x2x1xf32>) -> tensor<1x2x1xi64> {
  %pads = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  %filter = "tf.Const"() {value = dense<[[[[1.0]], [[2.0]]], [[[3.0]], [[4.0]]]]> : tensor<2x2x1x1xf32>} : () -> tensor<2x2x1x1xf32>
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Pad"(%x, %pads) : (tensor<1x2x2x1xf32>, tensor<4x2xi32>) -> tensor<1x4x4x1xf32>
  %1 = "tf.Conv2D"(%0, %filter) {dilations = [1, 2, 2, 1], strides = [1, 2, 2, 1], padding = "SAME"} : (tensor<1x4x4x1xf32>, tensor<2x2x1x1xf32>) -> tensor<1x2x2x1xf32>
  %2 = "tf.ArgMax"(%1, %axis) : (tensor<1x2x2x1xf32>, tensor<i32>) -> tensor<1x2x1xi64>
  return %2 : tensor<1x2x1xi64>
}

// -----

// CHECK-LABEL: func @reductions(
// CHECK: "tf.LeakyRelu"(%arg0)
// CHECK-NOT: "tf.Sum"
// CHECK: "tf.Mul"{{.*}} (tensor<3x1xf32>, tensor<3x1xf32>)
// CHECK-NOT: "tf.Sum"
// CHECK: "tf.Squeeze"{{.*}}squeeze_dims = [0, 1]
func.func @reductions(%x: tensor<2x3x2xf32>) -> tensor<f32> {
  %outer = "tf.Const"() {value = dense<[0, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Sum"(%x, %outer) : (tensor<2x3x2xf32>, tensor<2xi32>) -> tensor<3xf32>
  %1 = "tf.Mul"(%0, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.Sum"(%1, %first) : (tensor<3xf32>, tensor<i32>) -> tensor<f32>
  return %2 : tensor<f32>
}

// -----

// CHECK-LABEL: func @search_of_matrix(
// CHECK: "tf.ArgMin"{{.*}} -> tensor<2x1xi64>
func.func @search_of_matrix(%x: tensor<2x3xf32>) -> tensor<2xi64> {
  %axis = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.ArgMin"(%x, %axis) : (tensor<2x3xf32>, tensor<i32>) -> tensor<2xi64>
  return %0 : tensor<2xi64>
}
