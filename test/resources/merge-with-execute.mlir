// RUN: tf-opt %s -tf-tpu-merge-variables-with-execute --check-semantics | filecheck %s

!v = tensor<!tf_type.resource<tensor<f32>>>
!t = tensor<f32>
!key = tensor<3x!tf_type.string>

// %near is read and updated in place. %watched is read again before its assignment, which must stay.
// %far is on another device.
// CHECK-LABEL: func @main
// CHECK:       %[[FAR:.*]] = "tf.ReadVariableOp"(%arg2)
// CHECK:       %[[OUT:.*]] = "tf_device.launch"
// CHECK-NEXT:    "tf.TPUExecuteAndUpdateVariables"(%arg0, %arg1, %[[FAR]], %program)
// CHECK-SAME:    device_var_reads_indices = [0, 1], device_var_updates_indices = [1, -1]
// CHECK:       "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT:  "tf.AssignVariableOp"(%arg1, %[[OUT]])
// CHECK-NEXT:  return
func.func @main(%near: !v {tf.device = "/TPU:0"}, %watched: !v {tf.device = "/TPU:0"}, %far: !v {tf.device = "/CPU:0"}) -> !t {
  %a = "tf.ReadVariableOp"(%near) : (!v) -> !t
  %b = "tf.ReadVariableOp"(%watched) : (!v) -> !t
  %c = "tf.ReadVariableOp"(%far) : (!v) -> !t
  %status, %key = "tf._TPUCompileMlir"() {metadata = "", mlir_module = "func.func @main(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>) -> (tensor<f32>, tensor<f32>) { return %a, %c : tensor<f32>, tensor<f32> }"} : () -> (tensor<!tf_type.string>, !key)
  %out:2 = "tf_device.launch"() ({
    %0:2 = "tf.TPUExecute"(%a, %b, %c, %key) : (!t, !t, !t, !key) -> (!t, !t)
    tf_device.return %0#0, %0#1 : !t, !t
  }) {device = "/TPU:0"} : () -> (!t, !t)
  "tf.AssignVariableOp"(%near, %out#1) : (!v, !t) -> ()
  %seen = "tf.ReadVariableOp"(%watched) : (!v) -> !t
  "tf.AssignVariableOp"(%watched, %out#0) : (!v, !t) -> ()
  return %seen : !t
}
