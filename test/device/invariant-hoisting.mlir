// RUN: tf-opt %s --check-semantics -tf-replicate-invariant-op-hoisting | filecheck %s

// CHECK-LABEL: @shapes
// CHECK-NEXT: %[[S:.*]] = "tf.Shape"(%arg0)
// CHECK-NEXT: "tf.Neg"(%[[S]])
// CHECK-NEXT: tf_device.replicate
// CHECK-NEXT: "tf.Abs"(%[[S]]) {device = "CORE"}
func.func @shapes(%x: tensor<?xf32>, %y: tensor<?xf32>) -> (tensor<1xi32>, tensor<1xi32>) {
  %r:4 = tf_device.replicate([%x, %y] as %a: tensor<?xf32>) {n = 2 : i32, devices = {CORE = ["/gpu:0", "/gpu:1"]}} {
    %s = "tf.Shape"(%a) : (tensor<?xf32>) -> tensor<1xi32>
    %placed = "tf.Abs"(%s) {device = "CORE"} : (tensor<1xi32>) -> tensor<1xi32>
    %n = "tf.Neg"(%s) : (tensor<1xi32>) -> tensor<1xi32>
    tf_device.return %placed, %n : tensor<1xi32>, tensor<1xi32>
  }
  return %r#0, %r#3 : tensor<1xi32>, tensor<1xi32>
}

// Each replica adds to the variable, and draws its own number.
// CHECK-LABEL: @effects
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: "tf.ReadVariableOp"
// CHECK-NEXT: tf_device.replicate
// CHECK-NEXT: "tf.AssignAddVariableOp"
// CHECK-NEXT: "tf.ReadVariableOp"
// CHECK-NEXT: "tf.RandomUniform"
func.func @effects(%v: tensor<!tf_type.resource<tensor<f32>>>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  tf_device.replicate {n = 2 : i32} {
    %before = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    "tf.AssignAddVariableOp"(%v, %before) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    %after = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    %noise = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  }
  return
}

// The replicas add up their values, even if those are the same.
// CHECK-LABEL: @all_reduce
// CHECK: tf_device.replicate
// CHECK-NEXT: "tf.XlaAllReduce"
func.func @all_reduce(%x: tensor<f32>) -> tensor<f32> {
  %groups = "tf.Const"() {value = dense<[[0, 1]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %r:2 = tf_device.replicate {n = 2 : i32} {
    %sum = "tf.XlaAllReduce"(%x, %groups) {mode = "CrossReplica", reduce_op = "Add"} : (tensor<f32>, tensor<1x2xi32>) -> tensor<f32>
    tf_device.return %sum : tensor<f32>
  }
  return %r#0 : tensor<f32>
}
