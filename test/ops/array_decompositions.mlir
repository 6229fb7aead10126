// RUN: tf-opt %s -test-tf-lower-tf --check-semantics 2>&1 | filecheck %s

// CHECK: warning: {{.*}}an update became a sum

// CHECK-LABEL: func @dilated(
// CHECK-NOT: "tf.Split"
// CHECK: "tf.PadV2"(%arg0, {{.*}} -> tensor<1x8x2xf32>
// CHECK: "tf.Transpose"
// CHECK: "tf.Slice"{{.*}} -> tensor<1x5x2xf32>
func.func @dilated(%x: tensor<1x5x2xf32>) -> (tensor<4x2x2xf32>, tensor<1x5x2xf32>) {
  %block = "tf.Const"() {value = dense<4> : tensor<1xi32>} : () -> tensor<1xi32>
  %border = "tf.Const"() {value = dense<[[1, 2]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %0 = "tf.SpaceToBatchND"(%x, %block, %border) : (tensor<1x5x2xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<4x2x2xf32>
  %1 = "tf.BatchToSpaceND"(%0, %block, %border) : (tensor<4x2x2xf32>, tensor<1xi32>, tensor<1x2xi32>) -> tensor<1x5x2xf32>
  return %0, %1 : tensor<4x2x2xf32>, tensor<1x5x2xf32>
}

// CHECK-LABEL: func @stack_of_one(
// CHECK: %[[ROW:.*]] = "tf.ExpandDims"(%arg0,
// CHECK-NEXT: return %[[ROW]]
func.func @stack_of_one(%x: tensor<?xf32>) -> tensor<1x?xf32> {
  %0 = "tf.Pack"(%x) : (tensor<?xf32>) -> tensor<1x?xf32>
  return %0 : tensor<1x?xf32>
}

// CHECK-LABEL: func private @strings_stay(
// CHECK-NEXT: "tf.ZerosLike"
func.func private @strings_stay(%x: tensor<?x!tf_type.string>) -> tensor<?x!tf_type.string> {
  %0 = "tf.ZerosLike"(%x) : (tensor<?x!tf_type.string>) -> tensor<?x!tf_type.string>
  return %0 : tensor<?x!tf_type.string>
}

// CHECK-LABEL: func @overwritten_buffer_stays(
// CHECK: "tf.Empty"
func.func @overwritten_buffer_stays(%new: tensor<1xf32>) -> tensor<2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Empty"(%shape) {init = true} : (tensor<1xi32>) -> tensor<2xf32>
  %1 = "tf.InplaceAdd"(%0, %shape, %new) : (tensor<2xf32>, tensor<1xi32>, tensor<1xf32>) -> tensor<2xf32>
  return %1 : tensor<2xf32>
}

// CHECK-LABEL: func @update(
// CHECK: "tf.TensorScatterAdd"
func.func @update(%x: tensor<3xi32>, %new: tensor<1xi32>) -> tensor<3xi32> {
  %place = "tf.Const"() {value = dense<1> : tensor<1x1xi32>} : () -> tensor<1x1xi32>
  %0 = "tf.TensorScatterUpdate"(%x, %place, %new) : (tensor<3xi32>, tensor<1x1xi32>, tensor<1xi32>) -> tensor<3xi32>
  return %0 : tensor<3xi32>
}
