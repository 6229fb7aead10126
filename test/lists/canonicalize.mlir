// RUN: tf-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: func @item_of_a_tensor
// CHECK-NOT: TensorList
// CHECK: "tf.GatherV2"(%arg0, %arg1,
func.func @item_of_a_tensor(%x: tensor<4x3xf32>, %i: tensor<i32>) -> tensor<3xf32> {
  %shape = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %list = "tf.TensorListFromTensor"(%x, %shape) : (tensor<4x3xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<3xf32>>>
  %item = "tf.TensorListGetItem"(%list, %i, %shape) : (tensor<!tf_type.variant<tensor<3xf32>>>, tensor<i32>, tensor<1xi32>) -> tensor<3xf32>
  return %item : tensor<3xf32>
}

// CHECK-LABEL: func @element_shape
// CHECK: dense<[2, 3]> : tensor<2xi32>
// CHECK-NOT: TensorList
func.func @element_shape(%list: tensor<!tf_type.variant<tensor<2x3xf32>>>) -> tensor<2xi32> {
  %shape = "tf.TensorListElementShape"(%list) : (tensor<!tf_type.variant<tensor<2x3xf32>>>) -> tensor<2xi32>
  return %shape : tensor<2xi32>
}
