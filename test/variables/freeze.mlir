// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-freeze-variables | filecheck %s

!ref = tensor<!tf_type.f32ref>

// Another freezer has left a RefSwitch on its constant.
// CHECK-LABEL: func @main
// CHECK-NOT: f32ref
// CHECK: "tf.Identity"
func.func @main(%p: tensor<i1>) {
  tf_executor.graph {
    %w, %c0 = tf_executor.island wraps "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %no, %yes, %c1 = tf_executor.Switch %w, %p : (tensor<f32>, tensor<i1>) -> (!ref, !ref, !tf_executor.control)
    %same, %c2 = tf_executor.island wraps "tf.RefIdentity"(%yes) : (!ref) -> !ref
    tf_executor.fetch
  }
  return
}

// -----

func.func @main(%x: tensor<f32>) {
  // expected-error @+1 {{another freezer made a constant of this variable, which is still written}}
  %w = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  // expected-note @+1 {{this AssignSub writes it}}
  %0 = "tf.AssignSub"(%w, %x) : (tensor<f32>, tensor<f32>) -> tensor<!tf_type.f32ref>
  return
}

// -----

!v = tensor<!tf_type.resource<tensor<f32>>>

func.func @main() -> !v {
  // expected-error @+1 {{cannot freeze the variable 'w', whose handle is returned from a public function}}
  %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !v
  // expected-note @+1 {{that needs a variable}}
  return %w : !v
}

// -----

!v = tensor<!tf_type.resource<tensor<f32>>>

func.func @main() -> tensor<f32> {
  // expected-error @+1 {{has no saved value}}
  %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !v
  %0 = "tf.ReadVariableOp"(%w) : (!v) -> tensor<f32>
  return %0 : tensor<f32>
}
