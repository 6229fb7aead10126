// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-resource-device-inference --check-semantics | filecheck %s

!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK:      func private @callee(%arg0: tensor<!tf_type.resource<tensor<f32>>> {tf.device = "/TPU:1"})
// CHECK-NEXT:   "tf.Identity"(%arg0) {device = "/TPU:1"}
// CHECK-NEXT:   "tf.Identity"(%arg0) {device = "/CPU:0"}
func.func private @callee(%v: !v) {
  %inferred = "tf.Identity"(%v) : (!v) -> !v
  %placed = "tf.Identity"(%v) {device = "/CPU:0"} : (!v) -> !v
  return
}
func.func @main() {
  %v = "tf.VarHandleOp"() {shared_name = "v", device = "/TPU:1"} : () -> !v
  "tf.StatefulPartitionedCall"(%v) {f = @callee} : (!v) -> ()
  return
}

// -----

!v = tensor<!tf_type.resource<tensor<f32>>>
func.func private @callee(%v: !v) { return }
func.func @main(%a: !v {tf.device = "/TPU:0"}, %b: !v {tf.device = "/TPU:1"}) {
  call @callee(%a) : (!v) -> ()
  // expected-error@+1 {{Conflicting device assignment for resource: '/TPU:0' and '/TPU:1'}}
  call @callee(%b) : (!v) -> ()
  return
}
