// RUN: tf-opt %s -tf-executor-graph-pruning -tf-executor-island-coarsening --check-semantics | filecheck %s
// RUN: not tf-opt %s -tf-executor-to-functional-conversion 2>&1 | filecheck %s --check-prefix=LIFT

// LIFT: 'tf_executor.Switch' op is not supported for lifting
// LIFT: run -tf-functionalize-control-flow first

!t = tensor<f32>

// The Mul is dead when %p is false, and the Exp is not, so they cannot share an island.
// CHECK: tf_executor.island wraps "tf.Exp"
// CHECK-NEXT: tf_executor.island {
// CHECK-NEXT: "tf.Mul"
// CHECK-NEXT: "tf.Neg"
// CHECK-NOT: "tf.Sin"
func.func @choose(%x: !t, %p: tensor<i1>) -> (!t, !t) {
  %0:2 = tf_executor.graph {
    %no, %yes, %c = tf_executor.Switch %x, %p : !t
    %exp:2 = tf_executor.island wraps "tf.Exp"(%x) : (!t) -> !t
    %mul:2 = tf_executor.island wraps "tf.Mul"(%exp#0, %yes) : (!t, !t) -> !t
    %neg:2 = tf_executor.island wraps "tf.Neg"(%mul#0) : (!t) -> !t
    %unused:2 = tf_executor.island wraps "tf.Sin"(%x) : (!t) -> !t
    %merge:3 = tf_executor.Merge %no, %neg#0 : !t
    tf_executor.fetch %merge#0, %exp#0 : !t, !t
  }
  return %0#0, %0#1 : !t, !t
}
