// RUN: tf-opt %s -tf-executor-island-coarsening -tf-executor-break-up-islands | filecheck %s
// RUN: tf-opt %s -tf-executor-island-coarsening -tf-dialect-to-executor-v2 --check-semantics | filecheck %s

// Merging drops the control edge from `add` to `out`. It must come back on `out`, and not on the fetch.

// CHECK: %[[ADD:.*]] = tf_executor.island{{.*}} wraps "tf.AssignAddVariableOp"
// CHECK: %[[DONE:.*]] = tf_executor.island(%[[ADD]], %{{.*}}) wraps "tf.NoOp"
// CHECK: %[[OUT:.*]], %{{.*}} = tf_executor.island(%[[DONE]]) wraps "tf.Identity"
// CHECK: tf_executor.fetch %[[OUT]] :

!t = tensor<f32>
!r = tensor<!tf_type.resource<tensor<f32>>>

func.func @main() {
  tf_executor.graph {
    %x:2 = tf_executor.island wraps "tf.Placeholder"() : () -> !t loc("x")
    %v:2 = tf_executor.island wraps "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !r loc("v")
    %add = tf_executor.island wraps "tf.AssignAddVariableOp"(%v#0, %x#0) : (!r, !t) -> () loc("add")
    %out:2 = tf_executor.island(%add) wraps "tf.Neg"(%x#0) : (!t) -> !t loc("out")
    tf_executor.fetch
  }
  return
}
