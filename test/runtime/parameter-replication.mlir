// RUN: tf-opt %s -tf-annotate-parameter-replication --check-semantics | filecheck %s

// The second argument is the same in every replica for one cluster only.
// CHECK: @step(%arg0: tensor<f32> {mhlo.is_same_data_across_replicas = true}, %arg1: tensor<f32>)
func.func @main(%x: tensor<f32>, %y: tensor<f32>) {
  tf_device.replicate([%x, %y] as %own: tensor<f32>) {n = 2 : i32} {
    %copy = "tf.Identity"(%x) : (tensor<f32>) -> tensor<f32>
    "tf_device.cluster_func"(%copy, %y) {func = @step} : (tensor<f32>, tensor<f32>) -> ()
    "tf_device.cluster_func"(%x, %own) {func = @step} : (tensor<f32>, tensor<f32>) -> ()
  }
  return
}
func.func private @step(%a: tensor<f32>, %b: tensor<f32>) {
  return
}
