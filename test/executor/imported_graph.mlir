// RUN: tf-opt %s -tf-executor-graph-pruning -tf-executor-to-functional-conversion --check-semantics | filecheck %s --check-prefix=PLAIN
// RUN: tf-opt %s -tf-executor-to-functional-conversion -tf-dialect-to-executor-v2 | filecheck %s

// Fetching `out` adds to the variable, and does not run `init`.

// PLAIN: tf.entry_function = {control_outputs = "init", inputs = "x", outputs = "out:0"}
// PLAIN: "tf.AssignVariableOp"{{.*}}_fetched_by = "init"
// PLAIN: "tf.AssignAddVariableOp"{{.*}}_fetched_by = "out"

// CHECK: %[[INIT:.*]] = tf_executor.island wraps "tf.AssignVariableOp"
// CHECK-NEXT: %[[ADD:.*]] = tf_executor.island wraps "tf.AssignAddVariableOp"
// CHECK-NEXT: %[[OUT:.*]], %{{.*}} = tf_executor.island(%[[ADD]]) wraps "tf.Identity"
// CHECK-NEXT: tf_executor.fetch %[[OUT]], %[[INIT]] :

!t = tensor<f32>
!r = tensor<!tf_type.resource<tensor<f32>>>

func.func @main() {
  tf_executor.graph {
    %x:2 = tf_executor.island wraps "tf.Placeholder"() : () -> !t loc("x")
    %v:2 = tf_executor.island wraps "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !r loc("v")
    %init = tf_executor.island wraps "tf.AssignVariableOp"(%v#0, %x#0) : (!r, !t) -> () loc("init")
    %add = tf_executor.island wraps "tf.AssignAddVariableOp"(%v#0, %x#0) : (!r, !t) -> () loc("add")
    %out:2 = tf_executor.island(%add) wraps "tf.Identity"(%x#0) : (!t) -> !t loc("out")
    tf_executor.fetch
  }
  return
}
