// RUN: tf-opt %s --check-semantics -split-input-file -verify-diagnostics -tf-xla-validate-inputs -tf-xla-rewrite | filecheck %s

// The plain call keeps the function as it was.
// CHECK: "tf.XlaLaunch"(%arg1, %arg0) <{function = @store_0
// CHECK-NEXT: call @store(%arg0, %arg1)
// CHECK: @store_0(%arg0: tensor<f32> {tf.note}, %arg1: tensor<!tf_type.resource<tensor<f32>>>)
// CHECK-NEXT: "tf.AssignVariableOp"(%arg1, %arg0)
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) {
  "tf_device.cluster_func"(%v, %x) {func = @store} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  call @store(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}
func.func private @store(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32> {tf.note}) {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  return
}

// -----

// expected-error @+1 {{expects no nested calls of entry functions}}
func.func @first() attributes {tf.entry_function = {}} {
  call @between() : () -> ()
  return
}
func.func private @between() {
  call @second() : () -> ()
  return
}
func.func @second() attributes {tf.entry_function = {}} {
  return
}

// -----

// expected-error @+1 {{does not support top-level compilation marker}}
func.func @main() attributes {_xla_compile_device_type = "GPU"} {
  return
}
