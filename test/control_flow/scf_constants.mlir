// RUN: tf-opt %s -convert-tf-control-flow-to-scf | filecheck %s

// Constants rise out of a whole nest, in their order.
// CHECK-LABEL: func @nest
// CHECK-NEXT: %[[ONE:.*]] = "tf.Const"() <{value = dense<1> : tensor<i32>}>
// CHECK-NEXT: %[[TWO:.*]] = "tf.Const"() <{value = dense<2> : tensor<i32>}>
// CHECK-NEXT: %[[THREE:.*]] = "tf.Const"() <{value = dense<3> : tensor<i32>}>
// CHECK: scf.if
// CHECK: scf.if
// CHECK-NEXT: scf.yield %[[TWO]]
// CHECK: scf.yield %[[ONE]]
// CHECK: scf.yield %[[THREE]]
func.func @nest(%p: tensor<i1>) -> tensor<i32> {
  %outer = "tf.IfRegion"(%p) ({
    %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %inner = "tf.IfRegion"(%p) ({
      %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
      "tf.Yield"(%two) : (tensor<i32>) -> ()
    }, {
      "tf.Yield"(%one) : (tensor<i32>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<i32>
    "tf.Yield"(%inner) : (tensor<i32>) -> ()
  }, {
    %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    "tf.Yield"(%three) : (tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<i32>
  return %outer : tensor<i32>
}
