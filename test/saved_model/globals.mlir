// RUN: tf-opt %s -tf-saved-model-dedup-bound-input-binding-pass -tf-saved-model-optimize-global-tensors -tf-saved-model-freeze-global-tensors=allow-mutable-tensors -o %t.mlir
// RUN: filecheck %s < %t.mlir
// RUN: tf-run %t.mlir --signature step --feed p=true | filecheck %s --check-prefix=RESULT
// RUN: tf-opt %s --signature step --input-shapes p= -tf-freeze-variables=keep-written | filecheck %s --check-prefix=KEPT

!t = tensor<f32>
!v = tensor<!tf_type.resource<!t>>

// RESULT: sum = 115.0

// KEPT:     global_tensor"() <{is_mutable, sym_name = "total", type = tensor<f32>, value = dense<1.000000e+02>
// KEPT-NOT: global_tensor
// KEPT:     func @main(%arg0: tensor<i1> {tf_saved_model.index_path = ["p"]}) ->
module attributes {tf_saved_model.semantics, tf_saved_model.under_construction} {
  // CHECK:     global_tensor"() <{is_mutable, sym_name = "total"
  // CHECK-NOT: global_tensor
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "total", type = !t} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "a", type = !t, value = dense<2.0> : !t} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "b", type = !t, value = dense<3.0> : !t} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "c", type = !t, value = dense<10.0> : !t} : () -> ()
  "tf_saved_model.global_tensor"() {is_mutable, sym_name = "unused", type = !t, value = dense<0.0> : !t} : () -> ()
  "tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()

  func.func @start(%total: !v {tf_saved_model.bound_input = @total}) attributes {tf_saved_model.exported_names = ["start"]} {
    %0 = "tf.Const"() {value = dense<100.0> : !t} : () -> !t
    "tf.AssignVariableOp"(%total, %0) : (!v, !t) -> ()
    return
  }

  // CHECK-LABEL: func @f(
  // CHECK-SAME:  %arg1: {{[^%]*}}@total}) ->
  // CHECK:       "tf.If"(%arg0)
  func.func @f(
    %p: tensor<i1> {tf_saved_model.index_path = ["p"]},
    %total: !v {tf_saved_model.bound_input = @total},
    %a: !v {tf_saved_model.bound_input = @a},
    %b: !v {tf_saved_model.bound_input = @b},
    %c: !v {tf_saved_model.bound_input = @c},
    %again: !v {tf_saved_model.bound_input = @total}
  ) -> (!t {tf_saved_model.index_path = ["sum"]}) attributes {tf_saved_model.exported_names = ["step"]} {
    %0 = call @either(%a) : (!v) -> !t
    %1 = call @either(%b) : (!v) -> !t
    %2 = "tf.If"(%p, %c) {then_branch = @branch, else_branch = @branch, is_stateless = false} : (tensor<i1>, !v) -> !t
    %3 = "tf.AddN"(%0, %1, %2) : (!t, !t, !t) -> !t
    "tf.AssignAddVariableOp"(%total, %3) : (!v, !t) -> ()
    %4 = "tf.ReadVariableOp"(%again) : (!v) -> !t
    return %4 : !t
  }

  // It gets two tensors, so it takes a value.
  // CHECK-LABEL: func private @either(%arg0: tensor<f32>)
  func.func private @either(%v: !v) -> !t {
    %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
    return %0 : !t
  }

  // CHECK-LABEL: func private @branch()
  // CHECK:       wraps "tf.NoOp"
  // CHECK-NEXT:  wraps "tf.Const"() <{value = dense<1.000000e+01>
  func.func private @branch(%v: !v) -> !t {
    %r = tf_executor.graph {
      %same, %c0 = tf_executor.island wraps "tf.Identity"(%v) : (!v) -> !v
      %value, %c1 = tf_executor.island(%c0) wraps "tf.ReadVariableOp"(%same) : (!v) -> !t
      tf_executor.fetch %value : !t
    }
    return %r : !t
  }
}
