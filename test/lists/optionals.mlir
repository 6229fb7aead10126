// RUN: tf-opt %s -tf-decompose-optionals -tf-replicate-tensor-list-init-ops --check-semantics | filecheck %s

// CHECK-LABEL: func @asked
// CHECK: %[[IF:.*]]:3 = "tf.IfRegion"
// CHECK: "tf.Fill"
// CHECK-NOT: Optional
// CHECK: return %[[IF]]#2
func.func @asked(%p: tensor<i1>, %x: tensor<2xf32>, %n: tensor<i32>) -> tensor<i1> {
  %maybe = "tf.IfRegion"(%p) ({
    %some = "tf.OptionalFromValue"(%x, %n) : (tensor<2xf32>, tensor<i32>) -> tensor<!tf_type.variant>
    "tf.Yield"(%some) : (tensor<!tf_type.variant>) -> ()
  }, {
    %none = "tf.OptionalNone"() : () -> tensor<!tf_type.variant>
    "tf.Yield"(%none) : (tensor<!tf_type.variant>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<!tf_type.variant>
  %has = "tf.OptionalHasValue"(%maybe) : (tensor<!tf_type.variant>) -> tensor<i1>
  return %has : tensor<i1>
}

// CHECK-LABEL: func @through_a_call
// CHECK: %[[CALL:.*]] = "tf.PartitionedCall"(%arg0) {{.*}} -> tensor<2xf32>
// CHECK: return %[[CALL]]
func.func @through_a_call(%x: tensor<2xf32>) -> tensor<2xf32> {
  %some = "tf.PartitionedCall"(%x) {f = @wrap} : (tensor<2xf32>) -> tensor<!tf_type.variant>
  %y = "tf.OptionalGetValue"(%some) : (tensor<!tf_type.variant>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func private @wrap(%x: tensor<2xf32>) -> tensor<!tf_type.variant> {
  %some = "tf.OptionalFromValue"(%x) : (tensor<2xf32>) -> tensor<!tf_type.variant>
  return %some : tensor<!tf_type.variant>
}

// CHECK-LABEL: func @two_uses
// CHECK: %[[FIRST:.*]] = "tf.TensorListReserve"
// CHECK: %[[SECOND:.*]] = "tf.TensorListReserve"
// CHECK-DAG: "tf.TensorListLength"(%[[FIRST]])
// CHECK-DAG: "tf.TensorListLength"(%[[SECOND]])
func.func @two_uses() -> (tensor<i32>, tensor<i32>) {
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %list = "tf.TensorListReserve"(%shape, %two) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<3xf32>>>
  %m = "tf.TensorListLength"(%list) : (tensor<!tf_type.variant<tensor<3xf32>>>) -> tensor<i32>
  %n = "tf.TensorListLength"(%list) : (tensor<!tf_type.variant<tensor<3xf32>>>) -> tensor<i32>
  return %m, %n : tensor<i32>, tensor<i32>
}
