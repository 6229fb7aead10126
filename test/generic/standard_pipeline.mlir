// RUN: tf-opt %s -tf-standard-pipeline --check-semantics | filecheck %s --check-prefixes=CHECK,CALL
// RUN: tf-opt %s -tf-standard-pipeline=enable-inliner --check-semantics | filecheck %s --check-prefixes=CHECK,INLINE
// RUN: tf-opt %s -tf-standard-pipeline=form-clusters | filecheck %s --check-prefix=CLUSTER

// The feed becomes an argument and the fetch a result. Shapes are inferred, so Size folds.
// CHECK: func @main(%arg0: tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-SAME: inputs = "x", outputs = "out:0"
// CHECK-NEXT: dense<6.000000e+00>
// CHECK-NEXT: "tf.Tanh"(%arg0)
// CHECK-NEXT: "tf.Mul"
// CALL-NEXT: "tf.PartitionedCall"
// INLINE-NEXT: "tf.Sqrt"
// CHECK-NEXT: return
// CLUSTER: "tf_device.launch"() <{device = "/CPU:0"}>
// CLUSTER-NEXT: "tf.Tanh"
module attributes {tf.versions = {producer = 1000 : i32}} {
  func.func @main() {
    tf_executor.graph {
      %x:2 = tf_executor.island wraps "tf.Placeholder"() : () -> tensor<2x3xf32> loc("x")
      %y:2 = tf_executor.island wraps "tf.Tanh"(%x#0) {device = "/CPU:0"} : (tensor<2x3xf32>) -> tensor<*xf32> loc("y")
      %n:2 = tf_executor.island wraps "tf.Size"(%y#0) : (tensor<*xf32>) -> tensor<*xi32> loc("size")
      %f:2 = tf_executor.island wraps "tf.Cast"(%n#0) : (tensor<*xi32>) -> tensor<*xf32> loc("count")
      %z:2 = tf_executor.island wraps "tf.Mul"(%f#0, %y#0) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32> loc("scaled")
      %r:2 = tf_executor.island wraps "tf.PartitionedCall"(%z#0) {f = @root, config = "", config_proto = "", executor_type = ""} : (tensor<*xf32>) -> tensor<*xf32> loc("out")
      tf_executor.fetch
    }
    return
  }

  // INLINE-NOT: @root
  // CHECK-NOT: @unused
  func.func private @root(%x: tensor<*xf32>) -> tensor<*xf32> {
    %0 = "tf.Sqrt"(%x) : (tensor<*xf32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
  func.func private @unused()

  // x >= y would be false for NaN.
  // CHECK: func @negated
  // CHECK-NEXT: "tf.Less"
  // CHECK-NEXT: "tf.LogicalNot"
  func.func @negated(%x: tensor<f32>, %y: tensor<f32>) -> tensor<i1> {
    %0 = "tf.Less"(%x, %y) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %1 = "tf.LogicalNot"(%0) : (tensor<i1>) -> tensor<i1>
    return %1 : tensor<i1>
  }

  // CHECK: func @switch
  // CHECK: tf_executor.Switch
  // CHECK-NEXT: tf_executor.fetch
  func.func @switch(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
    %0 = tf_executor.graph {
      %no, %yes, %done = tf_executor.Switch %x, %p : tensor<f32>
      %dead:2 = tf_executor.island wraps "tf.Neg"(%no) : (tensor<f32>) -> tensor<f32>
      tf_executor.fetch %yes : tensor<f32>
    }
    return %0 : tensor<f32>
  }
}
