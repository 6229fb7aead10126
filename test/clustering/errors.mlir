// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-xla-encapsulate-clusters

!t = tensor<f32>

func.func @cycle(%x: !t) -> !t {
  %0 = tf_executor.graph {
    // expected-error @+1 {{the clusters form a cycle: c -> Neg#1 -> c}}
    %a, %a_done = tf_executor.island wraps "tf.Neg"(%x) {_XlaCluster = "c"} : (!t) -> !t
    %b, %b_done = tf_executor.island wraps "tf.Neg"(%a) : (!t) -> !t
    %c, %c_done = tf_executor.island wraps "tf.Neg"(%b) {_XlaCluster = "c"} : (!t) -> !t
    tf_executor.fetch %c : !t
  }
  return %0 : !t
}

// -----

!t = tensor<f32>

func.func @devices(%x: !t) -> !t {
  %0 = tf_executor.graph {
    %a, %a_done = tf_executor.island wraps "tf.Neg"(%x) {_XlaCluster = "c"} : (!t) -> !t
    // expected-error @+1 {{cannot share a cluster with 'Neg#0': they are on different devices}}
    %b, %b_done = tf_executor.island wraps "tf.Neg"(%a) {_XlaCluster = "c", device = "/gpu:0"} : (!t) -> !t
    tf_executor.fetch %b : !t
  }
  return %0 : !t
}

// -----

!t = tensor<f32>

func.func @deadness(%x: !t, %p: tensor<i1>) -> !t {
  %0 = tf_executor.graph {
    %s:3 = tf_executor.Switch %x, %p : !t
    %a, %a_done = tf_executor.island wraps "tf.Neg"(%s#0) {_XlaCluster = "c"} : (!t) -> !t
    // expected-error @+1 {{one may be dead while the other is alive}}
    %b, %b_done = tf_executor.island wraps "tf.Neg"(%s#1) {_XlaCluster = "c"} : (!t) -> !t
    %merge:3 = tf_executor.Merge %a, %b : !t
    tf_executor.fetch %merge#0 : !t
  }
  return %0 : !t
}

// -----

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

func.func @order(%x: !t, %v: !v) -> !t {
  %0 = tf_executor.graph {
    %a_done = tf_executor.island wraps "tf.AssignVariableOp"(%v, %x) {_XlaCluster = "c"} : (!v, !t) -> ()
    // expected-error @+1 {{cannot share a cluster with 'AssignVariableOp#0': XLA would read before that writes}}
    %b, %b_done = tf_executor.island(%a_done) wraps "tf.ReadVariableOp"(%v) {_XlaCluster = "c"} : (!v) -> !t
    tf_executor.fetch %b : !t
  }
  return %0 : !t
}

// -----

!t = tensor<f32>

func.func @input() -> !t {
  %0 = tf_executor.graph {
    // expected-error @+1 {{Placeholder cannot be in an XLA cluster}}
    %a, %a_done = tf_executor.island wraps "tf.Placeholder"() {_XlaCluster = "c"} : () -> !t
    tf_executor.fetch %a : !t
  }
  return %0 : !t
}

// -----

// expected-error @+1 {{must be a graph with one op in each island}}
func.func @flat() {
  return
}
