// An op that takes `v/read` after a v1 loop sees what the loop wrote.
// RUN: tf-opt %s -tf-refs-to-resources --check-semantics | filecheck %s

!ref = tensor<!tf_type.int32ref>
!i = tensor<i32>

// CHECK:      tf_executor.Exit
// CHECK:      %[[LATE:.*]], %{{.*}} = tf_executor.island(%[[END:.*]]) wraps "tf.ReadVariableOp"
// CHECK-NEXT: tf_executor.island(%[[END]]) wraps "tf.Neg"(%[[LATE]])
func.func @main(%n: !i) -> !i {
  %out = tf_executor.graph {
    %v:2 = tf_executor.island wraps "tf.VariableV2"() {container = "", shared_name = "v", shape = #tf_type.shape<>} : () -> !ref
    %view:2 = tf_executor.island wraps "tf.Identity"(%v#0) : (!ref) -> !i
    %inside:2 = tf_executor.Enter %v#0 frame "loop" constant : (!ref) -> (!ref, !tf_executor.control)
    %start:2 = tf_executor.Enter %n frame "loop" : (!i) -> (!i, !tf_executor.control)
    %next:3 = tf_executor.NextIteration.Source : !i
    %left:3 = tf_executor.Merge %start#0, %next#0 : !i
    %two:2 = tf_executor.island(%left#2) wraps "tf.Const"() {value = dense<2> : !i} : () -> !i
    %more:2 = tf_executor.island wraps "tf.Less"(%left#0, %two#0) : (!i, !i) -> tensor<i1>
    %go:2 = tf_executor.LoopCond %more#0 : tensor<i1>
    %way:3 = tf_executor.Switch %left#0, %go#0 : !i
    %i:2 = tf_executor.island wraps "tf.AddV2"(%way#1, %two#0) : (!i, !i) -> !i
    %write:2 = tf_executor.island wraps "tf.AssignAdd"(%inside#0, %i#0) : (!ref, !i) -> !ref
    tf_executor.NextIteration.Sink [%next#1] %i#0, %write#1 : !i
    %end:2 = tf_executor.Exit %way#0 : !i
    %y:2 = tf_executor.island(%end#1) wraps "tf.Neg"(%view#0) : (!i) -> !i
    tf_executor.fetch %y#0 : !i
  }
  return %out : !i
}
