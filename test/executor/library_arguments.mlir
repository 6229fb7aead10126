// TensorFlow inlines a loop's body, so an argument may come after the last iteration's write. The read that
// a decomposition makes must wait for it.
// RUN: tf-opt %s -tf-device-decompose-resource-ops -tf-executor-break-up-islands --check-semantics | filecheck %s

!r = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: func @body
// CHECK-DAG:  %{{.*}}, %[[X:.*]] = tf_executor.island wraps "tf.Identity"(%arg1)
// CHECK:      tf_executor.island(%[[X]]) wraps "tf.ReadVariableOp"
func.func @body(%v: !r, %x: tensor<f32>) {
  tf_executor.graph {
    %done = tf_executor.island wraps "tf.AssignAddVariableOp"(%v, %x) : (!r, tensor<f32>) -> () loc("update")
    tf_executor.fetch %done : !tf_executor.control
  }
  return
}
