// DEFINE: %{frozen} = tf-opt %S/../../examples/checkpoint --pin is_training=false --outputs probabilities --freeze
// RUN: %{frozen} -tf-rescue-pipeline | filecheck %s --check-prefix=TENSORFLOW
// RUN: %{frozen} --input-shapes series=1,4 -tf-rescue-pipeline=target=tflite | filecheck %s --check-prefix=TFLITE
// RUN: %{frozen} --input-shapes series=1,4 -tf-rescue-pipeline=target=opencv | filecheck %s --check-prefix=OPENCV
// RUN: not %{frozen} -tf-rescue-pipeline=target=tflight 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: tf-opt %s -tf-rescue-pipeline --check-semantics | filecheck %s --check-prefix=LAYOUT

// The batch norm is in the weights of the first MatMul.
// TENSORFLOW: func @main(%arg0: tensor<?x?xf32>) -> tensor<?x2xf32>
// TENSORFLOW-NOT: {{TensorArray|Identity|Random|tf_executor}}
// TENSORFLOW: "tf.While"
// TENSORFLOW-NEXT: "tf.MatMul"
// TENSORFLOW-NEXT: "tf.BiasAdd"
// TENSORFLOW-NEXT: "tf.Relu"

// TFLITE: func @main(%arg0: tensor<1x4xf32>) -> tensor<1x2xf32>
// TFLITE-NOT: {{TensorList|[?]}}
// TFLITE: "tf.While"
// TFLITE-NOT: {{TensorList|[?]}}

// OPENCV-COUNT-4: "tf.Tanh"
// OPENCV-NOT: While

// UNKNOWN: unknown target 'tflight'; did you mean 'tflite'?

// LAYOUT: "tf.Transpose"(%arg0,
// LAYOUT-NEXT: "tf.Conv2D"{{.*}}data_format = "NHWC"
// LAYOUT-NOT: {{Transpose|BatchNorm|GPU}}
// LAYOUT: "tf.Relu"
// LAYOUT: "tf.Transpose"
func.func @main(%x: tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32> {
  %w = "tf.Const"() {value = dense<[[[[1.0, 2.0], [3.0, -4.0]]]]> : tensor<1x1x2x2xf32>} : () -> tensor<1x1x2x2xf32>
  %v = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME", data_format = "NCHW", device = "/device:GPU:0"} : (tensor<1x2x3x3xf32>, tensor<1x1x2x2xf32>) -> tensor<1x2x3x3xf32>
  %1:5 = "tf.FusedBatchNorm"(%0, %v, %v, %v, %v) {is_training = false, data_format = "NCHW"} : (tensor<1x2x3x3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> (tensor<1x2x3x3xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  %2 = "tf.Relu"(%1#0) : (tensor<1x2x3x3xf32>) -> tensor<1x2x3x3xf32>
  return %2 : tensor<1x2x3x3xf32>
}
