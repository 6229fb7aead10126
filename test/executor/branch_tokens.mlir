// Once TensorFlow has inlined an If, its control token waits only for the control results of the branch.
// RUN: tf-opt %s -tf-executor-break-up-islands --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-dialect-to-executor-v2 --check-semantics | filecheck %s
// RUN: tf-opt %s -canonicalize --check-semantics | filecheck %s --check-prefix=FOLDED

!r = tensor<!tf_type.resource<tensor<f32>>>

// The read is put after the write by the token alone, so the branch must return the write.
// CHECK-LABEL: func @read_after_branch
// CHECK:       %{{.*}}, %[[IF:.*]] = tf_executor.island wraps "tf.If"
// CHECK:       tf_executor.island(%[[IF]]) wraps "tf.ReadVariableOp"
func.func @read_after_branch(%p: tensor<i1>, %v: !r, %x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %out:2 = tf_executor.graph {
    %both:3 = tf_executor.island {
      %y = "tf.If"(%p, %v, %x) {then_branch = @write, else_branch = @write, is_stateless = false} : (tensor<i1>, !r, tensor<f32>) -> tensor<f32>
      %now = "tf.ReadVariableOp"(%v) : (!r) -> tensor<f32>
      tf_executor.yield %y, %now : tensor<f32>, tensor<f32>
    }
    tf_executor.fetch %both#0, %both#1 : tensor<f32>, tensor<f32>
  }
  return %out#0, %out#1 : tensor<f32>, tensor<f32>
}

// CHECK-LABEL: func private @write
// CHECK:       %[[NEG:.*]], %[[DONE:.*]] = tf_executor.island(%{{.*}}) wraps "tf.Neg"
// CHECK-NEXT:  tf_executor.fetch %[[NEG]], %[[DONE]]
func.func private @write(%v: !r, %x: tensor<f32>) -> tensor<f32> {
  %out = tf_executor.graph {
    %w = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) : (!r, tensor<f32>) -> ()
    %y:2 = tf_executor.island(%w) wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
    tf_executor.fetch %y#0 : tensor<f32>
  }
  return %out : tensor<f32>
}

// A user that is folded away goes on waiting for the result, and not for the token.
// FOLDED-LABEL: func @rank_of_result
// FOLDED:       %[[Y:.*]], %{{.*}} = tf_executor.island wraps "tf.If"
// FOLDED-NEXT:  %{{.*}}, %[[AFTER:.*]] = tf_executor.island wraps "tf.Identity"(%[[Y]])
// FOLDED-NEXT:  tf_executor.island(%[[AFTER]])
func.func @rank_of_result(%p: tensor<i1>, %v: !r, %x: tensor<f32>) -> tensor<i32> {
  %out = tf_executor.graph {
    %y:2 = tf_executor.island wraps "tf.If"(%p, %v, %x) {then_branch = @write, else_branch = @write, is_stateless = false} : (tensor<i1>, !r, tensor<f32>) -> tensor<f32>
    %rank:2 = tf_executor.island wraps "tf.Rank"(%y#0) : (tensor<f32>) -> tensor<i32>
    tf_executor.fetch %rank#0 : tensor<i32>
  }
  return %out : tensor<i32>
}
