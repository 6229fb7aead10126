// RUN: tf-opt %s -tf-xla-mark-for-compilation=min-cluster-size=1 -tf-xla-encapsulate-clusters --check-semantics \
// RUN:   --explain first,last --explain cpu,named_cpu --explain cpu,gpu --explain before,forced --explain yes,again \
// RUN:   --explain a,bridge --explain a,b --explain read,write --explain write,reread --explain cpu,first \
// RUN:   --explain last --explain two,late | filecheck %s
// RUN: tf-opt %s -tf-xla-mark-for-compilation='min-cluster-size=1 strict-scopes=true' --explain a,bridge \
// RUN:   | filecheck %s --check-prefix=STRICT

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK: They are apart: one cluster of both would wait for itself
// CHECK-NEXT: 'first' (Neg)
// CHECK-NEXT: -> 'check' (CheckNumerics), in no cluster: XLA would skip the check
// CHECK-NEXT: -> 'last' (Mul)
func.func @cycle(%x: !t) -> !t {
  %0 = tf_executor.graph {
    %first, %first_done = tf_executor.island wraps "tf.Neg"(%x) : (!t) -> !t loc("first")
    %check, %check_done = tf_executor.island wraps "tf.CheckNumerics"(%first) {message = ""} : (!t) -> !t loc("check")
    %last, %last_done = tf_executor.island wraps "tf.Mul"(%first, %check) : (!t, !t) -> !t loc("last")
    tf_executor.fetch %last : !t
  }
  return %0 : !t
}

// CHECK: 'named_cpu' (Sin)
// CHECK-NEXT: They are in the same cluster
// CHECK: 'gpu' (Cos) is in {{.*}} on GPU:0
// CHECK-NEXT: They are apart: they are on different devices
func.func @devices(%x: !t) -> !t {
  %0 = tf_executor.graph {
    %cpu, %cpu_done = tf_executor.island wraps "tf.Neg"(%x) : (!t) -> !t loc("cpu")
    %named_cpu, %named_cpu_done = tf_executor.island wraps "tf.Sin"(%cpu) {device = "/cpu:0"} : (!t) -> !t loc("named_cpu")
    %gpu, %gpu_done = tf_executor.island wraps "tf.Cos"(%named_cpu) {device = "/device:GPU:0"} : (!t) -> !t loc("gpu")
    tf_executor.fetch %gpu : !t
  }
  return %0 : !t
}

// `_XlaCompile` does not excuse a node from the rule. Two Switches on one predicate are dead together.
// CHECK: 'forced' (Mul)
// CHECK-NEXT: They are apart: one may be dead while the other is alive
// CHECK: 'again' (Sub)
// CHECK-NEXT: They are in the same cluster
func.func @deadness(%x: !t, %p: tensor<i1>) -> (!t, !t) {
  %0:2 = tf_executor.graph {
    %s:3 = tf_executor.Switch %x, %p : !t
    %t:3 = tf_executor.Switch %x, %p : !t
    %before, %before_done = tf_executor.island wraps "tf.Neg"(%x) : (!t) -> !t loc("before")
    %yes, %yes_done = tf_executor.island wraps "tf.Sin"(%s#1) : (!t) -> !t loc("yes")
    %forced, %forced_done = tf_executor.island wraps "tf.Mul"(%before, %yes) {_XlaCompile = true} : (!t, !t) -> !t loc("forced")
    %again, %again_done = tf_executor.island wraps "tf.Sub"(%forced, %t#1) : (!t, !t) -> !t loc("again")
    %merge:3 = tf_executor.Merge %s#0, %again : !t
    tf_executor.fetch %merge#0, %before : !t, !t
  }
  return %0#0, %0#1 : !t, !t
}

// A node with no scope joins one scope, and does not then carry it into another.
// CHECK: 'bridge' (Sin)
// CHECK-NEXT: They are in the same cluster
// CHECK: They are apart: they have different `_XlaScope`s, 'A' and 'B'
// STRICT: They are apart: they have different `_XlaScope`s, 'A' and none
func.func @scopes(%x: !t) -> !t {
  %0 = tf_executor.graph {
    %a, %a_done = tf_executor.island wraps "tf.Neg"(%x) {_XlaScope = "A"} : (!t) -> !t loc("a")
    %bridge, %bridge_done = tf_executor.island wraps "tf.Sin"(%a) : (!t) -> !t loc("bridge")
    %b, %b_done = tf_executor.island wraps "tf.Cos"(%bridge) {_XlaScope = "B"} : (!t) -> !t loc("b")
    tf_executor.fetch %b : !t
  }
  return %0 : !t
}

// CHECK: 'write' (AssignVariableOp)
// CHECK-NEXT: They are in the same cluster
// CHECK: They are apart: XLA could read a variable before a write
func.func @variables(%v: !v, %w: !v) -> !t {
  %0 = tf_executor.graph {
    %read, %read_done = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> !t loc("read")
    %write_done = tf_executor.island wraps "tf.AssignVariableOp"(%w, %read) : (!v, !t) -> () loc("write")
    %reread, %reread_done = tf_executor.island(%write_done) wraps "tf.ReadVariableOp"(%w) : (!v) -> !t loc("reread")
    tf_executor.fetch %reread : !t
  }
  return %0 : !t
}

// CHECK: They are apart: they are in different functions
// CHECK: 'last' (Mul) is in cluster_1, of size 1, on CPU:0
// CHECK-NEXT: apart from 'first' (Neg): one cluster of both would wait for itself
// CHECK: apart from 'check' (CheckNumerics): XLA would skip the check

// A constant goes with its user, not with the node that it hangs on.
// CHECK: 'late' (Mul)
// CHECK-NEXT: They are in the same cluster
func.func @constants(%x: !t) -> !t {
  %0 = tf_executor.graph {
    %early, %early_done = tf_executor.island wraps "tf.Neg"(%x) : (!t) -> !t loc("early")
    %two, %two_done = tf_executor.island(%early_done) wraps "tf.Const"() {value = dense<2.0> : !t} : () -> !t loc("two")
    %between, %between_done = tf_executor.island wraps "tf.CheckNumerics"(%early) {message = ""} : (!t) -> !t loc("between")
    %late, %late_done = tf_executor.island wraps "tf.Mul"(%between, %two) : (!t, !t) -> !t loc("late")
    tf_executor.fetch %late : !t
  }
  return %0 : !t
}
