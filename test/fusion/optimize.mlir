// RUN: tf-opt %s -tf-optimize --check-semantics | filecheck %s

// CHECK-LABEL: func @scaled(
// CHECK-DAG: [5.000000e-01, 4.000000e+00], [1.500000e+00, -8.000000e+00]
// CHECK-DAG: [2.500000e-01, 4.000000e+00]
// CHECK: "tf.Conv2D"
// CHECK-NEXT: "tf.AddV2"
// CHECK-NEXT: return
func.func @scaled(%x: tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.BiasAdd"(%0, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %2 = "tf.Mul"(%1, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %2 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func @broadcast(
// CHECK: "tf.Reshape"(%arg0
// CHECK-SAME: -> tensor<1x2x1xf32>
// CHECK-NEXT: "tf.BroadcastTo"
func.func @broadcast(%x: tensor<2x1x1xf32>) -> tensor<4x2x3xf32> {
  %a = "tf.Const"() {value = dense<[4, 2, 1, 3]> : tensor<4xi32>} : () -> tensor<4xi32>
  %b = "tf.Const"() {value = dense<[4, 2, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.BroadcastTo"(%x, %a) : (tensor<2x1x1xf32>, tensor<4xi32>) -> tensor<4x2x1x3xf32>
  %1 = "tf.Reshape"(%0, %b) : (tensor<4x2x1x3xf32>, tensor<3xi32>) -> tensor<4x2x3xf32>
  return %1 : tensor<4x2x3xf32>
}
