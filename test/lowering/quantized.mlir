// RUN: tf-opt %s -tf-lower-quantized --check-semantics | filecheck %s

// CHECK-LABEL: func @main
// CHECK-NOT:     "tf.Dequantize"
// CHECK:         "tf.Cast"(%arg0)
// CHECK:         "tf.Mul"
// CHECK-NOT:     "tf.Dequantize"
// CHECK:         "tf.Softmax"
func.func @main(%codes: tensor<4x!tf_type.quint8>) -> tensor<4xf32> {
  %low = "tf.Const"() {value = dense<-1.0> : tensor<f32>} : () -> tensor<f32>
  %high = "tf.Const"() {value = dense<6.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Dequantize"(%codes, %low, %high) : (tensor<4x!tf_type.quint8>, tensor<f32>, tensor<f32>) -> tensor<4xf32>
  %1 = "tf.Softmax"(%0) : (tensor<4xf32>) -> tensor<4xf32>
  return %1 : tensor<4xf32>
}
