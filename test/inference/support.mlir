// RUN: not tf-opt %s -tf-require-supported-ops=converter=opencv 2>&1 | filecheck %s --check-prefix=LACKING
// RUN: not tf-opt %s -tf-require-supported-ops=converter=other 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: tf-opt %s -tf-decompose-unsupported-ops='converter=tflite also=L2Loss' -tf-require-supported-ops=converter=tflite --check-semantics | filecheck %s

// LACKING: error: opencv cannot take {{.*}}L2Loss
// LACKING: note: its op is L2Loss
// UNKNOWN: error: unknown converter 'other'

// CHECK:     "tf.Softmax"
// CHECK-NOT: "tf.L2Loss"
// CHECK:     "tf.Sum"
func.func @main(%x: tensor<2x3xf32>) -> tensor<f32> {
  %0 = "tf.Softmax"(%x) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  %1 = "tf.L2Loss"(%0) : (tensor<2x3xf32>) -> tensor<f32>
  return %1 : tensor<f32>
}
