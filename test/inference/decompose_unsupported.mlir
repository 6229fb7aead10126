// RUN: tf-opt %s -tf-decompose-unsupported-ops=converter=tflite -tf-require-supported-ops=converter=tflite --check-semantics | filecheck %s --check-prefix=TFLITE
// RUN: tf-opt %s -tf-decompose-unsupported-ops=converter=tf2onnx --check-semantics | filecheck %s --check-prefix=ONNX
// RUN: tf-opt %s -tf-decompose-unsupported-ops='converter=tf2onnx also=LSTMBlockCell' | filecheck %s --check-prefix=ALSO
// RUN: not tf-opt %s -tf-decompose-unsupported-ops=converter=caffe 2>&1 | filecheck %s --check-prefix=UNKNOWN

// TFLITE-NOT: LSTMBlockCell
// TFLITE: "tf.MatMul"
// TFLITE: "tf.Log1p"

// ONNX: "tf.LSTMBlockCell"
// ONNX-NOT: Log1p

// ALSO-NOT: LSTMBlockCell
// ALSO: "tf.MatMul"

// UNKNOWN: unknown converter 'caffe'; they are tf2onnx, openvino, tflite, opencv
func.func @main(%x: tensor<1x2xf32>, %state: tensor<1x2xf32>, %w: tensor<4x8xf32>, %peep: tensor<2xf32>, %b: tensor<8xf32>) -> tensor<1x2xf32> {
  %0:7 = "tf.LSTMBlockCell"(%x, %state, %state, %w, %peep, %peep, %peep, %b) {use_peephole = true} : (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<4x8xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<8xf32>) -> (tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>, tensor<1x2xf32>)
  %1 = "tf.Log1p"(%0#6) : (tensor<1x2xf32>) -> tensor<1x2xf32>
  return %1 : tensor<1x2xf32>
}
