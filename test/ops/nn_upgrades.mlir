// RUN: tf-opt %s -canonicalize=test-convergence | filecheck %s

// CHECK-LABEL: func @bias(
// CHECK-NEXT: "tf.BiasAdd"(%arg0, %arg1) <{data_format = "NHWC"}>
func.func @bias(%x: tensor<2x3xf32>, %b: tensor<3xf32>) -> tensor<2x3xf32> {
  %0 = "tf.BiasAddV1"(%x, %b) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return %0 : tensor<2x3xf32>
}

// CHECK-LABEL: func @batch_norm(
// CHECK-NEXT: "tf.FusedBatchNormV3"
// CHECK-SAME: epsilon = 5.000000e-01 : f32
// CHECK-SAME: is_training = false
func.func @batch_norm(%x: tensor<1x2x2x3xf32>, %v: tensor<3xf32>) -> tensor<1x2x2x3xf32> {
  %0:5 = "tf.FusedBatchNorm"(%x, %v, %v, %v, %v) {epsilon = 0.5 : f32, is_training = false} : (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> (tensor<1x2x2x3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  return %0#0 : tensor<1x2x2x3xf32>
}

// CHECK-LABEL: func @suppression(
// CHECK-NEXT: "tf.NonMaxSuppressionV4"
// CHECK-SAME: pad_to_max_output_size = false
func.func @suppression(%b: tensor<5x4xf32>, %s: tensor<5xf32>, %n: tensor<i32>, %t: tensor<f32>) -> tensor<?xi32> {
  %0 = "tf.NonMaxSuppressionV3"(%b, %s, %n, %t, %t) : (tensor<5x4xf32>, tensor<5xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<?xi32>
  return %0 : tensor<?xi32>
}

// CHECK-LABEL: func @rounding(
// CHECK-NEXT: "tf.QuantizeAndDequantizeV4"
// CHECK-SAME: num_bits = 4
func.func @rounding(%x: tensor<3xf32>, %low: tensor<f32>, %high: tensor<f32>) -> tensor<3xf32> {
  %0 = "tf.QuantizeAndDequantizeV2"(%x, %low, %high) {num_bits = 4} : (tensor<3xf32>, tensor<f32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
