// RUN: tf-opt %s -tf-xla-encapsulate-clusters --check-semantics | filecheck %s

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: @main
// CHECK: %{{.*}}, %[[WAIT:.*]] = tf_executor.island wraps "tf.CheckNumerics"
// CHECK-NEXT: %[[OUT:.*]]:2, %{{.*}} = tf_executor.island(%[[WAIT]]) wraps "tf.PartitionedCall"(%arg0) {{.*}}f = @pure}> {_XlaMustCompile = true
// CHECK-NEXT: %[[DONE:.*]] = tf_executor.island wraps "tf.StatefulPartitionedCall"(%arg1, %[[OUT]]#1) {{.*}}f = @main_0}
// CHECK-NEXT: tf_executor.fetch %[[OUT]]#0, %[[DONE]]
func.func @main(%x: !t, %v: !v) -> !t {
  %0 = tf_executor.graph {
    %neg, %neg_done = tf_executor.island wraps "tf.Neg"(%x) {_XlaCluster = "pure"} : (!t) -> !t loc("neg")
    %check, %check_done = tf_executor.island wraps "tf.CheckNumerics"(%x) {message = ""} : (!t) -> !t loc("check")
    %sin, %sin_done = tf_executor.island(%check_done) wraps "tf.Sin"(%neg) {_XlaCluster = "pure"} : (!t) -> !t loc("sin")
    %write_done = tf_executor.island wraps "tf.AssignVariableOp"(%v, %sin) {_XlaCluster = "main"} : (!v, !t) -> () loc("write")
    tf_executor.fetch %neg, %write_done : !t, !tf_executor.control
  }
  return %0 : !t
}

// CHECK: func.func private @pure({{.*}} attributes {tf._XlaMustCompile = true}
// CHECK: "tf.Neg"(%arg0) :
// CHECK-NEXT: tf_executor.island wraps "tf.Sin"
// CHECK: func.func private @main_0({{.*}} tf.signature.is_stateful
// CHECK: %[[WRITE:.*]] = tf_executor.island wraps "tf.AssignVariableOp"
// CHECK-NEXT: tf_executor.fetch %[[WRITE]]
