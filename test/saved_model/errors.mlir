// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-saved-model-lift-variables | filecheck %s

// A variable with no saved value is still a global tensor.
// CHECK:      module attributes {tf_saved_model.semantics} {
// CHECK-NEXT: <{is_mutable, sym_name = "f_0", type = tensor<2xi32>}>
// CHECK-NEXT: tf_saved_model.bound_input = @f_0
module attributes {tf_saved_model.semantics, tf_saved_model.under_construction} {
  func.func @f(%v: tensor<!tf_type.resource<tensor<2xi32>>> {tf.resource_name = "f"}) attributes {tf_saved_model.exported_names = ["f"]} {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.session_initializer"() {initializers = []} : () -> ()
  // expected-error @+1 {{there must be no more than one session_initializer op}}
  "tf_saved_model.session_initializer"() {initializers = []} : () -> ()
}

// -----

module attributes {tf_saved_model.semantics} {
  // expected-error @+1 {{the initializer function should be exported}}
  "tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()
  func.func private @start() {
    return
  }
}

// -----

module attributes {tf_saved_model.semantics} {
  "tf_saved_model.asset"() {filename = "a.txt", sym_name = "a"} : () -> ()
  // expected-error @+1 {{bound input with type 'tensor<i32>' expected to have type 'tensor<!tf_type.string>'}}
  func.func @f(%a: tensor<i32> {tf_saved_model.bound_input = @a}) attributes {tf_saved_model.exported_names = ["f"]} {
    return
  }
}

// -----

// expected-error @+1 {{requires attribute 'type'}}
"tf_saved_model.global_tensor"() {sym_name = "v"} : () -> ()
