// RUN: tf-opt %s --check-semantics -tf-xla-validate-inputs -tf-xla-cluster-formation -tf-device-cluster-outlining -tf-xla-rewrite | filecheck %s
// RUN: tf-opt %s --check-semantics -tf-xla-cluster-formation -tf-xla-inline-device-ops | filecheck %s --check-prefix=UNDONE

// Only the outermost marked call is launched, with its variable last.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: "tf.XlaLaunch"(%arg1, %arg0) <{function = @outer_0, operandSegmentSizes = array<i32: 0, 1, 1>}> {_xla_compile_device_type = "CPU"}
// CHECK-LABEL: func.func private @outer(
// CHECK-NOT: XlaLaunch
// CHECK: func.func private @plain({{.*}} attributes {tf._noinline = true}
// CHECK: func.func private @outer_0(%arg0: tensor<f32>, %arg1: tensor<!tf_type.resource<tensor<f32>>>)
// CHECK-NEXT: "tf.StatefulPartitionedCall"(%arg1, %arg0)

// UNDONE: func.func @main
// UNDONE-NEXT: "tf.StatefulPartitionedCall"(%arg0, %arg1)
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<f32> {
  %a = "tf.StatefulPartitionedCall"(%v, %x) {f = @outer, _xla_compile_device_type = "CPU"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> tensor<f32>
  %b = "tf.PartitionedCall"(%a) {f = @plain} : (tensor<f32>) -> tensor<f32>
  return %b : tensor<f32>
}
func.func private @outer(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> tensor<f32> {
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %r = "tf.PartitionedCall"(%x) {f = @plain, _xla_compile_device_type = "CPU"} : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
func.func private @plain(%x: tensor<f32>) -> tensor<f32> {
  %r = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}
