// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-dialect-to-executor-v2 -tf-lower-functional-control-flow --check-semantics | filecheck %s

// CHECK-LABEL: func @main
// CHECK: tf_executor.Enter {{.*}} frame
// CHECK: tf_executor.LoopCond
// CHECK: tf_executor.NextIteration.Sink
// CHECK: tf_executor.Exit
// The predicate is no scalar bool.
// CHECK: "tf.ToBool"
// CHECK: tf_executor.Switch
// CHECK: tf_executor.Merge
// CHECK-NOT: func.func
func.func @main(%x: tensor<2xf32>, %n: tensor<i32>) -> tensor<2xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %i, %y = "tf.While"(%zero, %x) {cond = @below_three, body = @step, is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>)
  %z = "tf.If"(%n, %y) {then_branch = @twice, else_branch = @ones, is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> tensor<2xf32>
  return %z : tensor<2xf32>
}
func.func private @below_three(%i: tensor<i32>, %x: tensor<2xf32>) -> tensor<i1> {
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %less = "tf.Less"(%i, %three) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %less : tensor<i1>
}
func.func private @step(%i: tensor<i32>, %x: tensor<2xf32>) -> (tensor<i32>, tensor<2xf32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %y = "tf.Case"(%i, %x) {branches = [@ones, @twice], is_stateless = true} : (tensor<i32>, tensor<2xf32>) -> tensor<2xf32>
  %z = "tf.PartitionedCall"(%y) {f = @twice} : (tensor<2xf32>) -> tensor<2xf32>
  return %next, %z : tensor<i32>, tensor<2xf32>
}
func.func private @twice(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.AddV2"(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %y : tensor<2xf32>
}
func.func private @ones(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  return %y : tensor<2xf32>
}

// -----

// expected-error @+1 {{@again calls itself, so it cannot be inlined}}
func.func @again(%x: tensor<f32>) -> tensor<f32> {
  %y = "tf.PartitionedCall"(%x) {f = @again} : (tensor<f32>) -> tensor<f32>
  return %y : tensor<f32>
}
