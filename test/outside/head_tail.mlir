// RUN: tf-opt %s -tf-tpu-host-computation-expansion -tf-extract-head-tail-outside-compilation --check-semantics | filecheck %s

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0"]} {
  // CHECK-LABEL: @both_ends
  // CHECK-NEXT: %[[HEAD:.*]] = "tf_device.launch"() <{device = "/job:a/replica:0/task:0/device:CPU:0"}>
  // CHECK-NEXT:   "tf.Identity"
  // CHECK-NEXT:   "tf.Sin"
  // CHECK:      %[[CLUSTER:.*]] = "tf_device.cluster"
  // CHECK-NEXT:   "tf.Neg"(%[[HEAD]])
  // CHECK:      %[[TAIL:.*]] = "tf_device.launch"
  // CHECK-NEXT:   "tf.Cos"(%[[CLUSTER]]) :
  // CHECK:      return %[[TAIL]], %[[HEAD]]
  func.func @both_ends(%x: !t) -> (!t, !t) {
    %r:2 = "tf_device.cluster"() ({
      %0 = "tf.Identity"(%x) : (!t) -> !t
      %1 = "tf.Sin"(%0) {_xla_outside_compilation = "0"} : (!t) -> !t
      %2 = "tf.Neg"(%1) : (!t) -> !t
      %3 = "tf.Cos"(%2) {_xla_outside_compilation = "1"} : (!t) -> !t
      tf_device.return %3, %1 : !t, !t
    }) : () -> (!t, !t)
    return %r#0, %r#1 : !t, !t
  }

  // The write follows two reads, and only the later one can leave.
  // CHECK-LABEL: @held_by_effects
  // CHECK:      "tf_device.cluster"
  // CHECK-NEXT:   "tf.ReadVariableOp"
  // CHECK-NEXT:   "tf.AssignVariableOp"{{.*}}_xla_outside_compilation
  func.func @held_by_effects(%x: !t, %v: !v) -> (!t, !t, !t) {
    %r:3 = "tf_device.cluster"() ({
      %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
      %1 = "tf.ReadVariableOp"(%v) {_xla_outside_compilation = "0"} : (!v) -> !t
      "tf.AssignVariableOp"(%v, %x) {_xla_outside_compilation = "0"} : (!v, !t) -> ()
      %2 = "tf.ReadVariableOp"(%v) : (!v) -> !t
      tf_device.return %0, %1, %2 : !t, !t, !t
    }) : () -> (!t, !t, !t)
    return %r#0, %r#1, %r#2 : !t, !t, !t
  }
}
