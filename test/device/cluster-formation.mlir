// RUN: tf-opt %s --check-semantics -tf-device-cluster-formation | filecheck %s

// An op in between that uses the launch moves after it; one that does not stays before it.
// CHECK-LABEL: @around
// CHECK-NEXT: "tf.Abs"
// CHECK-NEXT: %[[L:.*]]:2 = "tf_device.launch"() <{device = "/gpu:0"}>
// CHECK-NEXT: %[[A:.*]] = "tf.Neg"(%arg0) :
// CHECK-NEXT: "tf.Square"(%[[A]]) :
// CHECK: "tf.Exp"(%[[L]]#0)
func.func @around(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %a = "tf.Neg"(%x) {device = "/gpu:0"} : (tensor<f32>) -> tensor<f32>
  %b = "tf.Exp"(%a) : (tensor<f32>) -> tensor<f32>
  %c = "tf.Abs"(%x) : (tensor<f32>) -> tensor<f32>
  %d = "tf.Square"(%a) {device = "/gpu:0"} : (tensor<f32>) -> tensor<f32>
  return %b, %c, %d : tensor<f32>, tensor<f32>, tensor<f32>
}

// Joining across the other device would make a cycle.
// CHECK-LABEL: @round_trip
// CHECK: <{device = "/gpu:0"}>
// CHECK: <{device = "/gpu:1"}>
// CHECK: <{device = "/gpu:0"}>
func.func @round_trip(%x: tensor<f32>) -> tensor<f32> {
  %a = "tf.Neg"(%x) {device = "/gpu:0"} : (tensor<f32>) -> tensor<f32>
  %b = "tf.Exp"(%a) {device = "/gpu:1"} : (tensor<f32>) -> tensor<f32>
  %c = "tf.Neg"(%b) {device = "/gpu:0"} : (tensor<f32>) -> tensor<f32>
  return %c : tensor<f32>
}

// The launch goes where its last op was, so the read must follow it there.
// CHECK-LABEL: @write_stays_before_read
// CHECK-NEXT: "tf_device.launch"
// CHECK-NEXT: "tf.AssignVariableOp"
// CHECK-NEXT: "tf.Neg"
// CHECK: "tf.ReadVariableOp"
func.func @write_stays_before_read(%v: tensor<!tf_type.resource<tensor<f32>>>, %x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  "tf.AssignVariableOp"(%v, %x) {device = "/gpu:0"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
  %a = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %b = "tf.Neg"(%x) {device = "/gpu:0"} : (tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}
