// RUN: tf-opt %s --check-semantics -tf-device-constant-sinking -tf-device-cluster-outlining | filecheck %s

// The constant that is returned stays, and neither becomes an argument. The name asked for is taken.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: dense<3.0
// CHECK-NEXT: "tf_device.cluster_func"(%arg0) <{func = @main_0}> {_note}
// CHECK-LABEL: func.func private @main_0(%arg0: tensor<f32>)
// CHECK-NEXT: dense<3.0
// CHECK-NEXT: dense<2.0
// CHECK-NEXT: "tf.Mul"
func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %two = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %three = "tf.Const"() {value = dense<3.0> : tensor<f32>} : () -> tensor<f32>
  %r = "tf_device.cluster"() ({
    %a = "tf.Mul"(%x, %two) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    %b = "tf.Sub"(%a, %three) : (tensor<f32>, tensor<f32>) -> tensor<f32>
    tf_device.return %b : tensor<f32>
  }) {_cluster_outlined_function_name = "main", _note} : () -> tensor<f32>
  return %r, %three : tensor<f32>, tensor<f32>
}
