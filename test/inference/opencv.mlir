// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-fit-opencv --check-semantics | filecheck %s

!image = tensor<1x2x2x3xf32>

// CHECK-LABEL: func @main
// CHECK:         %[[IMAGE:.*]] = "tf.MaxPool"(%arg0)
// CHECK:         "tf.Mul"(%[[IMAGE]]
// CHECK-NOT:     "tf.Sub"
// CHECK:         "tf.Softmax"{{.*}} -> tensor<4x3xf32>
func.func @main(%x: !image) -> !image {
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Sub"(%one, %x) : (tensor<f32>, !image) -> !image
  %1 = "tf.Softmax"(%0) : (!image) -> !image
  return %1 : !image
}

// -----

func.func @open_mirror(%x: tensor<?xf32>) -> tensor<?xf32> {
  %pads = "tf.Const"() {value = dense<1> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  // expected-error @+1 {{has the mode SYMMETRIC, which OpenCV takes for REFLECT}}
  %0 = "tf.MirrorPad"(%x, %pads) {mode = "SYMMETRIC"} : (tensor<?xf32>, tensor<1x2xi32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @computed_filter(%x: tensor<1x2x2x1xf32>, %w: tensor<1x1x1x1xf32>) -> tensor<1x2x2x1xf32> {
  // expected-error @+1 {{has weights or sizes that are computed}}
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x2x2x1xf32>, tensor<1x1x1x1xf32>) -> tensor<1x2x2x1xf32>
  return %0 : tensor<1x2x2x1xf32>
}

// -----

func.func @sum_of_open_batch(%x: tensor<?x2xf32>) -> tensor<2xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{reduces over axes or sizes that are open}}
  %0 = "tf.Sum"(%x, %axis) : (tensor<?x2xf32>, tensor<i32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @constant_output() -> tensor<2xf32> {
  // expected-error @+1 {{OpenCV cannot give a constant}}
  %0 = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// -----

func.func @lone_blocks(%x: tensor<1x2x1xf32>) -> tensor<2x1x1xf32> {
  %block = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %pads = "tf.Const"() {value = dense<0> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  // expected-error @+1 {{is no part of a dilated convolution}}
  %0 = "tf.SpaceToBatchND"(%x, %block, %pads) : (tensor<1x2x1xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<2x1x1xf32>
  return %0 : tensor<2x1x1xf32>
}
