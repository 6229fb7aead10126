// RUN: tf-opt %s --check-semantics -tf-device-attribute-to-launch | filecheck %s --check-prefix=LAUNCH
// RUN: tf-opt %s --check-semantics -tf-device-attribute-to-launch -tf-launch-to-device-attribute | filecheck %s --check-prefix=BACK
// RUN: tf-opt %s --check-semantics -tf-device-attribute-to-launch -tf-device-launch-outlining -tf-device-convert-launch-func-to-tf-call | filecheck %s --check-prefix=CALL

// LAUNCH: %[[A:.*]] = "tf_device.launch"() <{device = "/gpu:0"}>
// LAUNCH-NEXT: "tf.Neg"(%arg1) :
// LAUNCH: "tf_device.launch"() <{device = "/cpu:0"}>
// LAUNCH-NEXT: "tf.AssignVariableOp"(%arg0, %[[A]])
// LAUNCH-NEXT: tf_device.return
// LAUNCH-NEXT: }) : () -> ()
// LAUNCH-NEXT: "tf.Abs"(%[[A]]) {device = ""}

// BACK: func.func @main
// BACK-NEXT: %[[A:.*]] = "tf.Neg"(%arg1) {device = "/gpu:0"}
// BACK-NEXT: "tf.AssignVariableOp"(%arg0, %[[A]]){{.*}}{device = "/cpu:0"}

// CALL: %[[A:.*]] = "tf.PartitionedCall"(%arg1){{.*}}f = @_func}> {device = "/gpu:0"}
// CALL-NEXT: "tf.StatefulPartitionedCall"(%arg0, %[[A]]){{.*}}f = @_func_0}> {device = "/cpu:0"}
// CALL: func.func private @_func(
// CALL-NEXT: "tf.Neg"
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<f32> {
  %a = "tf.Neg"(%x) {device = "/gpu:0"} : (tensor<f32>) -> tensor<f32>
  "tf.AssignVariableOp"(%v, %a) {device = "/cpu:0"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %b = "tf.Abs"(%a) {device = ""} : (tensor<f32>) -> tensor<f32>
  return %b : tensor<f32>
}
