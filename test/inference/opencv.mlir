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

func.func @main(%x: tensor<2xf32>) -> tensor<4xf32> {
  %pads = "tf.Const"() {value = dense<1> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  // expected-error @+1 {{has the mode SYMMETRIC, which OpenCV takes for REFLECT}}
  %0 = "tf.MirrorPad"(%x, %pads) {mode = "SYMMETRIC"} : (tensor<2xf32>, tensor<1x2xi32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
