// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-refs-to-resources -mlir-print-debuginfo -mlir-print-local-scope | filecheck %s

!ref = tensor<2x!tf_type.f32ref>
!t = tensor<2xf32>

// %view is the variable's buffer, so the product sees the write and needs a read of its own.
// CHECK-LABEL: func @in_sequence
// CHECK:      %[[V:.*]] = "tf.VarHandleOp"() <{container = "c", shared_name = "v"}>
// CHECK-NEXT: %[[OLD:.*]] = "tf.ReadVariableOp"(%[[V]])
// CHECK-NEXT: %[[NEG:.*]] = "tf.Neg"(%[[OLD]])
// CHECK-NEXT: "tf.AssignAddVariableOp"(%[[V]], %[[NEG]])
// CHECK-NEXT: %[[NEW:.*]] = "tf.ReadVariableOp"(%[[V]])
// CHECK-NEXT: "tf.Mul"(%[[NEW]], %arg0)
func.func @in_sequence(%x: !t) -> !t {
  %v = "tf.VariableV2"() {container = "c", shared_name = "", shape = #tf_type.shape<2>} : () -> !ref loc("v")
  %view = "tf.Identity"(%v) : (!ref) -> !t
  %neg = "tf.Neg"(%view) : (!t) -> !t
  %0 = "tf.AssignAdd"(%v, %neg) : (!ref, !t) -> !ref
  %1 = "tf.Mul"(%view, %x) : (!t, !t) -> !t
  return %1 : !t
}

// A ref that is returned becomes its value.
// CHECK-LABEL: func @returned
// CHECK-SAME: -> tensor<2xf32>
// CHECK: "tf.AssignVariableOp"
// CHECK: "tf.ReadVariableOp"
func.func @returned(%x: !t) -> !ref {
  %r = tf_executor.graph {
    %v, %c0 = tf_executor.island wraps "tf.VariableV2"() {container = "", shared_name = "w", shape = #tf_type.shape<2>} : () -> !ref
    %a, %c1 = tf_executor.island wraps "tf.Assign"(%v, %x) : (!ref, !t) -> !ref
    tf_executor.fetch %a : !ref
  }
  return %r : !ref
}

// -----

// The assignment's name stays with its value. The variable is an output, so its name does too.
// CHECK-LABEL: func @main
// CHECK: "tf.VarHandleOp"() <{container = "", shared_name = "v"}> {{.*}}"v/VarHandleOp"
// CHECK: "tf.ReadVariableOp"{{.*}}"v"]
// CHECK: %[[DONE:.*]] = tf_executor.island wraps "tf.AssignVariableOp"
// CHECK: tf_executor.island(%[[DONE]]) wraps "tf.ReadVariableOp"{{.*}}"set"]
module attributes {tf.fetches = ["v:0"]} {
  func.func @main() {
    tf_executor.graph {
      %x, %c0 = tf_executor.island wraps "tf.Placeholder"() : () -> tensor<f32> loc("x")
      %v, %c1 = tf_executor.island wraps "tf.VariableV2"() {container = "", shared_name = "", shape = #tf_type.shape<>} : () -> tensor<!tf_type.f32ref> loc("v")
      %a, %c2 = tf_executor.island wraps "tf.Assign"(%v, %x) : (tensor<!tf_type.f32ref>, tensor<f32>) -> tensor<!tf_type.f32ref> loc("set")
      tf_executor.fetch
    }
    return
  }
}

// -----

func.func @custom_op() {
  // expected-error @+1 {{cannot become a resource, since MyUpdate has no form that takes one}}
  %v = "tf.VariableV2"() {container = "", shared_name = "v", shape = #tf_type.shape<>} : () -> tensor<!tf_type.f32ref>
  // expected-note @+1 {{it is used here}}
  "tf.MyUpdate"(%v) : (tensor<!tf_type.f32ref>) -> ()
  return
}
