// RUN: tf-opt %s -tf-tpu-resource-read-for-write -tf-device-mark-input-output-aliases --check-semantics | filecheck %s

!v = tensor<!tf_type.resource<tensor<f32>>>
!t = tensor<f32>

// CHECK-LABEL: func @main
// CHECK-NEXT:  %[[READ:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT:  %[[ADDED:.*]] = "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT:  "tf_device.cluster_func"(%[[READ]], %[[ADDED]])
// CHECK:       func private @program(%arg0: tensor<f32> {tf.aliasing_output = 1 : i64}, %arg1: tensor<f32> {tf.aliasing_output = 0 : i64})
func.func @main(%updated: !v, %overwritten: !v) {
  %old = "tf.ReadVariableOp"(%updated) : (!v) -> !t
  %new:2 = "tf_device.cluster_func"(%old) {func = @program} : (!t) -> (!t, !t)
  "tf.AssignVariableOp"(%overwritten, %new#0) : (!v, !t) -> ()
  "tf.AssignVariableOp"(%updated, %new#1) : (!v, !t) -> ()
  return
}
func.func private @program(%x: !t) -> (!t, !t) {
  %negated = "tf.Neg"(%x) : (!t) -> !t
  return %x, %negated : !t, !t
}

// The second caller still needs its input, so the shared function may not overwrite it.
// CHECK:       func private @shared(%arg0: tensor<f32>) -> tensor<f32>
func.func @two_callers(%v: !v, %x: !t) -> (!t, !t) {
  %old = "tf.ReadVariableOp"(%v) : (!v) -> !t
  %new = "tf_device.cluster_func"(%old) {func = @shared} : (!t) -> !t
  "tf.AssignVariableOp"(%v, %new) : (!v, !t) -> ()
  %other = "tf_device.cluster_func"(%x) {func = @shared} : (!t) -> !t
  return %x, %other : !t, !t
}
func.func private @shared(%x: !t) -> !t { return %x : !t }
