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

func.func @mirror(%x: tensor<1x2x2x1xf32>) -> tensor<1x4x4x1xf32> {
  %sizes = "tf.Const"() {value = dense<[[0, 0], [1, 1], [1, 1], [0, 0]]> : tensor<4x2xi32>} : () -> tensor<4x2xi32>
  // expected-error@+1 {{has the mode SYMMETRIC, which OpenCV takes for REFLECT}}
  %0 = "tf.MirrorPad"(%x, %sizes) {mode = "SYMMETRIC"} : (tensor<1x2x2x1xf32>, tensor<4x2xi32>) -> tensor<1x4x4x1xf32>
  return %0 : tensor<1x4x4x1xf32>
}
