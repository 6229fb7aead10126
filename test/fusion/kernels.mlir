// RUN: tf-opt %s -tf-fused-kernel-matcher | filecheck %s

// CHECK-LABEL: func @convolution(
// CHECK-NEXT: "tf._FusedConv2D"(%arg0, %arg1, %arg2)
// CHECK-SAME: fused_ops = ["BiasAdd", "Relu6"]
// CHECK-NEXT: return
func.func @convolution(%x: tensor<1x3x3x2xf32>, %w: tensor<1x1x2x2xf32>, %v: tensor<2xf32>) -> tensor<1x3x3x2xf32> {
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x2x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.BiasAdd"(%0, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  %2 = "tf.Relu6"(%1) : (tensor<1x3x3x2xf32>) -> tensor<1x3x3x2xf32>
  return %2 : tensor<1x3x3x2xf32>
}

// CHECK-LABEL: func @bias_used_twice(
// CHECK-NEXT: "tf._FusedMatMul"
// CHECK-SAME: fused_ops = ["BiasAdd"]
// CHECK-NEXT: "tf.Elu"
func.func @bias_used_twice(%x: tensor<2x2xf32>, %v: tensor<2xf32>) -> (tensor<2x2xf32>, tensor<2x2xf32>) {
  %0 = "tf.MatMul"(%x, %x) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  %1 = "tf.BiasAdd"(%0, %v) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2x2xf32>
  %2 = "tf.Elu"(%1) : (tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1, %2 : tensor<2x2xf32>, tensor<2x2xf32>
}

// CHECK-LABEL: func @groups(
// CHECK-NOT: _Fused
func.func @groups(%x: tensor<1x3x3x2xf32>, %w: tensor<1x1x1x2xf32>, %v: tensor<2xf32>) -> tensor<1x3x3x2xf32> {
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x3x3x2xf32>, tensor<1x1x1x2xf32>) -> tensor<1x3x3x2xf32>
  %1 = "tf.BiasAdd"(%0, %v) : (tensor<1x3x3x2xf32>, tensor<2xf32>) -> tensor<1x3x3x2xf32>
  return %1 : tensor<1x3x3x2xf32>
}
