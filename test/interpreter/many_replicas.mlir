// RUN: not tf-run %s --feed arg0=1 2>&1 | filecheck %s
// RUN: tf-opt %s -cse --check-semantics 2>&1 | filecheck %s

// CHECK: it has 100000000 replicas, and at most 1024 can be simulated
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 100000000} : () -> ()
  %unused = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %0 = "tf.Sin"(%x) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
