// RUN: tf-opt %s -split-input-file -tf-remove-dead-ops --check-semantics | filecheck %s

// CHECK-LABEL: func @effects_stay(
// CHECK-NEXT: "tf.Assert"
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: return
func.func @effects_stay(%v: tensor<!tf_type.resource<tensor<2xf32>>>, %x: tensor<2xf32>, %ok: tensor<i1>) -> tensor<2xf32> {
  %shape = "tf.Shape"(%x) : (tensor<2xf32>) -> tensor<1xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  "tf.NoOp"() : () -> ()
  "tf.Assert"(%ok, %x) : (tensor<i1>, tensor<2xf32>) -> ()
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<2xf32>) -> ()
  return %x : tensor<2xf32>
}

// -----

// The second result goes with its random op, and the If is then stateless.
// CHECK-LABEL: func @branch(
// CHECK: "tf.If"{{.*}}is_stateless = true{{.*}} -> tensor<2xf32>
// CHECK-NOT: RandomUniform
func.func @branch(%p: tensor<i1>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %0:2 = "tf.If"(%p, %x) {then_branch = @noisy, else_branch = @plain, is_stateless = false} : (tensor<i1>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  return %0#0 : tensor<2xf32>
}
func.func private @noisy(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %shape = "tf.Shape"(%x) : (tensor<2xf32>) -> tensor<1xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  %0 = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0, %noise : tensor<2xf32>, tensor<2xf32>
}
func.func private @plain(%x: tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>) {
  %0 = "tf.Abs"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  return %0, %x : tensor<2xf32>, tensor<2xf32>
}
