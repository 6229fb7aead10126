// RUN: tf-opt %s --check-semantics -tf-tpu-device-propagation | filecheck %s

// CHECK: -> (tensor<f32> {tf.device = "/device:TPU:1"}, tensor<f32>, tensor<f32>)
// CHECK: "tf.Identity"(%arg0) {device = "/device:TPU:1"}
// CHECK-NEXT: "tf.Neg"(%outputs) :
// CHECK-NEXT: "tf.Identity"(%arg1) :
// CHECK-NEXT: "tf.IdentityN"(%arg0, %arg1) :
func.func @main(%tpu: tensor<f32> {tf.device = "/device:TPU:1"}, %cpu: tensor<f32> {tf.device = "/device:CPU:0"}) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %g:3 = tf_executor.graph {
    %a:2 = tf_executor.island wraps "tf.Identity"(%tpu) : (tensor<f32>) -> tensor<f32>
    %b:2 = tf_executor.island wraps "tf.Neg"(%a#0) : (tensor<f32>) -> tensor<f32>
    %c:2 = tf_executor.island wraps "tf.Identity"(%cpu) : (tensor<f32>) -> tensor<f32>
    %d:3 = tf_executor.island wraps "tf.IdentityN"(%tpu, %cpu) : (tensor<f32>, tensor<f32>) -> (tensor<f32>, tensor<f32>)
    tf_executor.fetch %a#0, %b#0, %d#0 : tensor<f32>, tensor<f32>, tensor<f32>
  }
  return %g#0, %g#1, %g#2 : tensor<f32>, tensor<f32>, tensor<f32>
}
