// RUN: tf-opt %s -tf-to-stablehlo | filecheck %s
// Bounds that only the run knows, where the types say how large the parts are.

// x[t - 2, 1:3], x[..., t + 3 : t : -2] and y[None, ::-1, 0, t : t + 3].
// CHECK-LABEL: func @moving_slices(
// CHECK: stablehlo.dynamic_slice
func.func @moving_slices(%x: tensor<4x8xf32>, %t: tensor<i32>) -> (tensor<2xf32>, tensor<4x2xf32>, tensor<1x4x3xf32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %ones = "tf.Const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>
  %back = "tf.Const"() {value = dense<[1, -2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %row = "tf.Sub"(%t, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %begin = "tf.Pack"(%row, %one) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %end = "tf.Pack"(%t, %three) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %0 = "tf.StridedSlice"(%x, %begin, %end, %ones) {shrink_axis_mask = 1} : (tensor<4x8xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<2xf32>
  %far = "tf.AddV2"(%t, %three) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %high = "tf.Pack"(%far, %far) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %low = "tf.Pack"(%t, %t) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %1 = "tf.StridedSlice"(%x, %high, %low, %back) {ellipsis_mask = 1} : (tensor<4x8xf32>, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>) -> tensor<4x2xf32>
  %y = "tf.ExpandDims"(%x, %one) : (tensor<4x8xf32>, tensor<i32>) -> tensor<4x1x8xf32>
  %from = "tf.Pack"(%t, %t, %t, %t) : (tensor<i32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<4xi32>
  %to = "tf.AddV2"(%from, %three) : (tensor<4xi32>, tensor<i32>) -> tensor<4xi32>
  %steps = "tf.Const"() {value = dense<[1, -1, 1, 1]> : tensor<4xi32>} : () -> tensor<4xi32>
  %keep = "tf.Const"() {value = dense<[1, 1, 0, 1]> : tensor<4xi32>} : () -> tensor<4xi32>
  %start = "tf.Mul"(%from, %keep) : (tensor<4xi32>, tensor<4xi32>) -> tensor<4xi32>
  %2 = "tf.StridedSlice"(%y, %start, %to, %steps) {new_axis_mask = 1, begin_mask = 2, end_mask = 2, shrink_axis_mask = 4} : (tensor<4x1x8xf32>, tensor<4xi32>, tensor<4xi32>, tensor<4xi32>) -> tensor<1x4x3xf32>
  return %0, %1, %2 : tensor<2xf32>, tensor<4x2xf32>, tensor<1x4x3xf32>
}

// CHECK-LABEL: func @moving_range(
// CHECK: stablehlo.iota
func.func @moving_range(%t: tensor<i32>) -> tensor<3xi32> {
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %six = "tf.Const"() {value = dense<6> : tensor<i32>} : () -> tensor<i32>
  %limit = "tf.AddV2"(%t, %six) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %0 = "tf.Range"(%t, %limit, %two) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}

// CHECK-LABEL: func @overwritten_rows(
// CHECK: stablehlo.scatter
func.func @overwritten_rows(%x: tensor<4x2xf32>, %rows: tensor<3xi32>, %new: tensor<3x2xf32>) -> (tensor<4x2xf32>, tensor<2x2xf32>) {
  %all = "tf.Const"() {value = dense<[0, 1, 2, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %0 = "tf.DynamicStitch"(%all, %rows, %x, %new) : (tensor<4xi32>, tensor<3xi32>, tensor<4x2xf32>, tensor<3x2xf32>) -> tensor<4x2xf32>
  %begin = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %size = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %first = "tf.Slice"(%0, %begin, %size) : (tensor<4x2xf32>, tensor<2xi32>, tensor<2xi32>) -> tensor<1x2xf32>
  %1 = "tf.ParallelConcat"(%first, %first) {shape = #tf_type.shape<2x2>} : (tensor<1x2xf32>, tensor<1x2xf32>) -> tensor<2x2xf32>
  return %0, %1 : tensor<4x2xf32>, tensor<2x2xf32>
}
