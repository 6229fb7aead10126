// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-mark-ops-for-outside-compilation --check-semantics | filecheck %s

!t = tensor<f32>
!text = tensor<!tf_type.string>
!list = tensor<!tf_type.variant<tensor<f32>>>

// CHECK-LABEL: @soft
// CHECK: "tf.Sin"(%arg0) :
// CHECK: "tf.AsString"{{.*}}_xla_outside_compilation = "auto0"
// CHECK: "tf.Identity"{{.*}}_xla_outside_compilation = "auto1"
// CHECK: "tf.Custom"{{.*}}_xla_outside_compilation = "auto2"
// CHECK: "tf.CrossReplicaSum"(%{{.*}}, %arg1) :
func.func @soft(%x: !t, %groups: tensor<1x1xi32>) -> !t {
  %r = "tf_device.cluster"() ({
    %0 = "tf.Sin"(%x) : (!t) -> !t
    %1 = "tf.AsString"(%0) : (!t) -> !text
    %2 = "tf.Identity"(%1) : (!text) -> !text
    %3 = "tf.Custom"(%0) : (!t) -> !t
    %4 = "tf.CrossReplicaSum"(%3, %groups) : (!t, tensor<1x1xi32>) -> !t
    tf_device.return %4 : !t
  }) {allow_soft_placement = true} : () -> !t
  return %r : !t
}

// A list cannot be sent, so all that touches it goes to the host.
// CHECK-LABEL: @list
// CHECK: "tf.EmptyTensorList"{{.*}}_xla_outside_compilation = "auto"
// CHECK: "tf.TensorListLength"{{.*}}_xla_outside_compilation = "auto"
func.func @list(%x: !t, %shape: tensor<0xi32>, %size: tensor<i32>) {
  "tf_device.cluster"() ({
    %0 = "tf.EmptyTensorList"(%shape, %size) : (tensor<0xi32>, tensor<i32>) -> !list
    %1 = "tf.TensorListPushBack"(%0, %x) {_xla_outside_compilation = "0"} : (!list, !t) -> !list
    %2 = "tf.TensorListLength"(%1) : (!list) -> tensor<i32>
    tf_device.return
  }) : () -> ()
  return
}

// -----

func.func @strict() {
  "tf_device.cluster"() ({
    // expected-error @+1 {{'tf.First' op isn't compilable for TPU device}}
    "tf.First"() : () -> ()
    "tf.Marked"() {_xla_outside_compilation = "0"} : () -> ()
    // expected-error @+1 {{'tf.Second' op isn't compilable for TPU device}}
    "tf.Second"() : () -> ()
    tf_device.return
  }) {allow_soft_placement = false} : () -> ()
  return
}
