// RUN: tf-opt %s -tf-dialect-to-executor-v2 --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-functional-to-executor-conversion -tf-executor-break-up-islands -tf-verify-for-export --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-functional-to-executor-conversion -tf-executor-split-into-island-per-op -tf-executor-update-control-dependencies | filecheck %s
// RUN: not tf-opt %s -tf-executor-break-up-islands 2>&1 | filecheck %s --check-prefix=PLAIN
// RUN: not tf-opt %s -tf-verify-for-export 2>&1 | filecheck %s --check-prefix=EXPORT

// PLAIN: run -tf-functional-to-executor-conversion first
// EXPORT: run -tf-dialect-to-executor-v2 first

!t = tensor<f32>
!r = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: func @two_variables
// CHECK: %[[WRITE:.*]] = tf_executor.island wraps "tf.AssignVariableOp"(%arg0
// CHECK-NEXT: tf_executor.island wraps "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT: tf_executor.island(%[[WRITE]]) wraps "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT: tf_executor.island{{.*}} wraps "tf.StatefulPartitionedCall"
func.func @two_variables(%a: !r, %b: !r, %x: !t) -> (!t, !t, !t) {
  "tf.AssignVariableOp"(%a, %x) : (!r, !t) -> ()
  %0 = "tf.ReadVariableOp"(%b) : (!r) -> !t
  %1 = "tf.ReadVariableOp"(%a) : (!r) -> !t
  %2 = "tf.StatefulPartitionedCall"(%b, %b, %x) {f = @given_one_variable_twice} : (!r, !r, !t) -> !t
  return %0, %1, %2 : !t, !t, !t
}

// CHECK-LABEL: func private @given_one_variable_twice
// CHECK: %[[ADD:.*]] = tf_executor.island wraps "tf.AssignAddVariableOp"(%arg0
// CHECK-NEXT: tf_executor.island(%[[ADD]]) wraps "tf.ReadVariableOp"(%arg1)
func.func private @given_one_variable_twice(%a: !r, %b: !r, %x: !t) -> !t {
  "tf.AssignAddVariableOp"(%a, %x) : (!r, !t) -> ()
  %0 = "tf.ReadVariableOp"(%b) : (!r) -> !t
  return %0 : !t
}
