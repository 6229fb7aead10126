// RUN: tf-opt %s -tf-device-decompose-resource-ops --check-semantics | filecheck %s --check-prefixes=CHECK,ALL
// RUN: tf-opt %s -tf-device-decompose-resource-ops-in-cluster --check-semantics | filecheck %s --check-prefixes=CHECK,CLUSTER

!v = tensor<!tf_type.resource<tensor<2xf32>>>
!t = tensor<2xf32>

// CHECK-LABEL: func @main
// CLUSTER-NEXT: "tf.AssignAddVariableOp"
// ALL-NEXT:    %[[OLD:.*]] = "tf.ReadVariableOp"(%arg0) {device = "/CPU:0"}
// ALL-NEXT:    %[[NEW:.*]] = "tf.AddV2"(%[[OLD]], %arg2) {device = "/CPU:0"}
// ALL-NEXT:    "tf.AssignVariableOp"(%arg0, %[[NEW]])
// CHECK-NEXT:  "tf_device.cluster"
// CHECK-NOT:   ResourceApply
func.func @main(%v: !v, %accum: !v, %grad: !t, %rate: tensor<f32>) {
  "tf.AssignAddVariableOp"(%v, %grad) {device = "/CPU:0"} : (!v, !t) -> ()
  "tf_device.cluster"() ({
    "tf.ResourceApplyMomentum"(%v, %accum, %rate, %grad, %rate) {use_nesterov = true} : (!v, !v, tensor<f32>, !t, tensor<f32>) -> ()
    func.call @step(%v, %rate, %grad) : (!v, tensor<f32>, !t) -> ()
    tf_device.return
  }) : () -> ()
  return
}

// CHECK-LABEL: func private @step
// CHECK-NEXT:  %[[VALUE:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT:  %[[STEP:.*]] = "tf.Mul"(%arg2, %arg1)
// CHECK-NEXT:  "tf.Sub"(%[[VALUE]], %[[STEP]])
func.func private @step(%v: !v, %rate: tensor<f32>, %grad: !t) {
  "tf.ResourceApplyGradientDescent"(%v, %rate, %grad) : (!v, tensor<f32>, !t) -> ()
  return
}
