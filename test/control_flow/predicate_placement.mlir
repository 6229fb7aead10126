// RUN: tf-opt %s -tf-functional-control-flow-to-regions --check-semantics | filecheck %s

// The conversion of a predicate runs where its If does.
// CHECK: "tf.ToBool"(%arg0) {_xla_outside_compilation = "0", device = "/device:CPU:0"}
func.func @main(%p: tensor<i32>, %x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.If"(%p, %x) {then_branch = @same, else_branch = @same, is_stateless = true, _xla_outside_compilation = "0", device = "/device:CPU:0"} : (tensor<i32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func private @same(%x: tensor<f32>) -> tensor<f32> {
  return %x : tensor<f32>
}
