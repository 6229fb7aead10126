// RUN: tf-opt %s -tf-hoist-replicate-invariant-resource-writes | filecheck %s --check-prefix=HOIST
// RUN: tf-opt %s -tf-tpu-colocate-composite-resource-ops | filecheck %s --check-prefix=PACKED

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>
!key = tensor<3x!tf_type.string>

// Only %shared moves: %own differs by replica, and %watched is read after its assignment.
// HOIST-LABEL: func @shared
// HOIST:       %[[R:[0-9]+]]:4 = tf_device.replicate
// HOIST-NOT:     "tf.AssignVariableOp"(%arg1
// HOIST:         "tf.AssignVariableOp"(%arg2
// HOIST-NEXT:    "tf.AssignVariableOp"
// HOIST:         tf_device.return
// HOIST:       "tf.AssignVariableOp"(%arg1, %[[R]]#2)
// HOIST-NEXT:  return %[[R]]#1
func.func @shared(%x: !t, %shared: !v, %watched: !v, %a: !v, %b: !v) -> !t {
  %r:2 = tf_device.replicate([%a, %b] as %own: !v) {n = 2 : i32} {
    %0 = "tf.Neg"(%x) : (!t) -> !t
    "tf.AssignVariableOp"(%shared, %0) : (!v, !t) -> ()
    "tf.AssignVariableOp"(%watched, %0) : (!v, !t) -> ()
    "tf.AssignVariableOp"(%own, %0) : (!v, !t) -> ()
    %1 = "tf.ReadVariableOp"(%watched) : (!v) -> !t
    tf_device.return %1 : !t
  }
  return %r#1 : !t
}

// PACKED-LABEL: func @packed
// PACKED:       "tf_device.launch"() <{device = "TPU_REPLICATED_CORE_0"}>
// PACKED-NEXT:    "tf.ReadVariableOp"
// PACKED:         "tf.TPUExecute"
// PACKED:       "tf_device.launch"() <{device = "TPU_REPLICATED_CORE_0"}>
// PACKED-NEXT:    "tf.AssignVariableOp"
// PACKED-NOT:   tf_device.launch
// PACKED:       "tf.AssignVariableOp"(%arg1
func.func @packed(%all: !v, %shared: !v, %key: !key) {
  tf_device.replicate(%all as %v: !v) {n = 2 : i32, devices = {TPU_REPLICATED_CORE_0 = ["/TPU:0", "/TPU:1"]}} {
    %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
    %1 = "tf_device.launch"() ({
      %2 = "tf.TPUExecute"(%0, %key) : (!t, !key) -> !t
      tf_device.return %2 : !t
    }) {device = "TPU_REPLICATED_CORE_0"} : () -> !t
    "tf.AssignVariableOp"(%v, %1) : (!v, !t) -> ()
    "tf.AssignVariableOp"(%shared, %1) : (!v, !t) -> ()
    tf_device.return
  }
  return
}
