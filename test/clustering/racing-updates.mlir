// RUN: tf-opt %s -tf-xla-mark-for-compilation=min-cluster-size=1 | filecheck %s

!v = tensor<!tf_type.resource<tensor<f32>>>
!t = tensor<f32>

// CHECK-LABEL: func @unordered
// CHECK-NOT: _XlaCluster
func.func @unordered(%u: !v, %v: !v, %x: !t) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.AssignAddVariableOp"(%u, %x) : (!v, !t) -> ()
    %b = tf_executor.island wraps "tf.AssignSubVariableOp"(%u, %x) : (!v, !t) -> ()
    tf_executor.fetch %a, %b : !tf_executor.control, !tf_executor.control
  }
  return
}

// CHECK-LABEL: func @ordered
// CHECK: AssignAddVariableOp{{.*}}_XlaCluster
// CHECK: AssignSubVariableOp{{.*}}_XlaCluster
func.func @ordered(%u: !v, %v: !v, %x: !t) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.AssignAddVariableOp"(%u, %x) : (!v, !t) -> ()
    %b = tf_executor.island(%a) wraps "tf.AssignSubVariableOp"(%u, %x) : (!v, !t) -> ()
    tf_executor.fetch %a, %b : !tf_executor.control, !tf_executor.control
  }
  return
}

// CHECK-LABEL: func @two_variables
// CHECK: AssignAddVariableOp{{.*}}_XlaCluster
// CHECK: AssignSubVariableOp{{.*}}_XlaCluster
func.func @two_variables(%u: !v, %v: !v, %x: !t) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.AssignAddVariableOp"(%u, %x) : (!v, !t) -> ()
    %b = tf_executor.island wraps "tf.AssignSubVariableOp"(%v, %x) : (!v, !t) -> ()
    tf_executor.fetch %a, %b : !tf_executor.control, !tf_executor.control
  }
  return
}

// Iterations of a loop overlap, so one update races with itself.
// CHECK-LABEL: func @in_loop
// CHECK-NOT: _XlaCluster
func.func @in_loop(%v: !v, %x: !t) {
  tf_executor.graph {
    %h, %a = tf_executor.Enter %v frame "loop" constant : !v
    %y, %b = tf_executor.Enter %x frame "loop" : !t
    %c = tf_executor.island wraps "tf.AssignAddVariableOp"(%h, %y) : (!v, !t) -> ()
    %z, %d = tf_executor.Exit %y, %c : !t
    tf_executor.fetch %d : !tf_executor.control
  }
  return
}

// CHECK-LABEL: func @argument_nodes
// CHECK: AssignAddVariableOp{{.*}}_XlaCluster
// CHECK: AssignSubVariableOp{{.*}}_XlaCluster
func.func @argument_nodes(%x: !t) {
  tf_executor.graph {
    %u, %a = tf_executor.island wraps "tf._Arg"() {index = 0 : i64} : () -> !v
    %v, %b = tf_executor.island wraps "tf._Arg"() {index = 1 : i64} : () -> !v
    %c = tf_executor.island wraps "tf.AssignAddVariableOp"(%u, %x) : (!v, !t) -> ()
    %d = tf_executor.island wraps "tf.AssignSubVariableOp"(%v, %x) : (!v, !t) -> ()
    tf_executor.fetch %c, %d : !tf_executor.control, !tf_executor.control
  }
  return
}

// CHECK-LABEL: func @one_variable_twice
// CHECK-NOT: _XlaCluster
func.func @one_variable_twice(%u: !v {tf._resource_arg_unique_id = 0}, %v: !v {tf._resource_arg_unique_id = 0}, %x: !t) {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.AssignAddVariableOp"(%u, %x) : (!v, !t) -> ()
    %b = tf_executor.island wraps "tf.AssignSubVariableOp"(%v, %x) : (!v, !t) -> ()
    tf_executor.fetch %a, %b : !tf_executor.control, !tf_executor.control
  }
  return
}
