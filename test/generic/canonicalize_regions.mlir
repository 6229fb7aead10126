// RUN: tf-opt %s -canonicalize=test-convergence --check-semantics | filecheck %s

func.func private @first(tensor<f32>) -> tensor<f32>
func.func private @last(tensor<f32>) -> tensor<f32>

// An index out of range takes the last branch, and a call keeps the effects of its Case.
// CHECK-LABEL: func @case_out_of_range(
// CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg0) {{.*}}f = @last
func.func @case_out_of_range(%x: tensor<f32>) {
  %index = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Case"(%index, %x) {branches = [@first, @last], is_stateless = false} : (tensor<i32>, tensor<f32>) -> tensor<f32>
  return
}

// [false] has an element, and so is true.
// CHECK-LABEL: func @if_on_a_vector(
// CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg0) {{.*}}f = @first
func.func @if_on_a_vector(%x: tensor<f32>) -> tensor<f32> {
  %p = "tf.Const"() {value = dense<false> : tensor<1xi1>} : () -> tensor<1xi1>
  %0 = "tf.If"(%p, %x) {then_branch = @first, else_branch = @last, is_stateless = false} : (tensor<1xi1>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// CHECK-LABEL: func @branch_taken(
// CHECK-NEXT: %0 = "tf.Abs"(%arg0) {_xla_outside_compilation = "0"}
// CHECK-NEXT: "tf.Cast"(%0) {{.*}} -> tensor<*xf32>
// CHECK-NEXT: return
func.func @branch_taken(%x: tensor<f32>) -> tensor<*xf32> {
  %p = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %0 = "tf.IfRegion"(%p) ({
    "tf.Unknown"() : () -> ()
    "tf.Yield"(%x) : (tensor<f32>) -> ()
  }, {
    %1 = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
    "tf.Yield"(%1) : (tensor<f32>) -> ()
  }) {is_stateless = false, _xla_outside_compilation = "0"} : (tensor<i1>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: func @loop_invariant(
// CHECK: %0 = "tf.WhileRegion"(%arg1)
// CHECK: "tf.Less"(%arg2, %arg0)
// CHECK: "tf.AddV2"(%arg2, %arg0)
// CHECK: return %arg0, %0
func.func @loop_invariant(%limit: tensor<i32>, %start: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %0:2 = "tf.WhileRegion"(%limit, %start) ({
  ^bb0(%n: tensor<i32>, %i: tensor<i32>):
    %more = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%more, %n, %i) : (tensor<i1>, tensor<i32>, tensor<i32>) -> ()
  }, {
  ^bb0(%n: tensor<i32>, %i: tensor<i32>):
    %same = "tf.Identity"(%n) : (tensor<i32>) -> tensor<i32>
    %next = "tf.AddV2"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%same, %next) : (tensor<i32>, tensor<i32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<i32>) -> (tensor<i32>, tensor<i32>)
  return %0#0, %0#1 : tensor<i32>, tensor<i32>
}

// CHECK-LABEL: func @one_island(
// CHECK-NEXT: %0 = "tf.Unknown"(%arg0)
// CHECK-NEXT: return %0
func.func @one_island(%x: tensor<f32>) -> tensor<f32> {
  %0 = tf_executor.graph {
    %idle = tf_executor.ControlTrigger {}
    %relay = tf_executor.island(%idle) wraps "tf.NoOp"() : () -> ()
    %y, %done = tf_executor.island(%relay) {
      %1 = "tf_device.launch"() ({
        tf_device.return %x : tensor<f32>
      }) {device = "/CPU:0"} : () -> tensor<f32>
      %2 = "tf.Unknown"(%1) : (tensor<f32>) -> tensor<f32>
      tf_executor.yield %2 : tensor<f32>
    }
    tf_executor.fetch %y, %done : tensor<f32>, !tf_executor.control
  }
  return %0 : tensor<f32>
}

// A Session may run these nodes by name.
// CHECK-LABEL: func @main(
// CHECK: tf_executor.island wraps "tf.Const"
// CHECK-NEXT: tf_executor.island
// CHECK: tf_executor.fetch
func.func @main() {
  tf_executor.graph {
    %value, %ready = tf_executor.island wraps "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32> loc("value")
    %done = tf_executor.island wraps "tf.NoOp"() : () -> () loc("init")
    tf_executor.fetch
  }
  return
}

// CHECK-LABEL: func @unreachable(
// CHECK-NEXT: return %arg0
// CHECK-NEXT: }
func.func @unreachable(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
^never:
  %0 = "tf.Unknown"() : () -> tensor<f32>
  return %0 : tensor<f32>
}
