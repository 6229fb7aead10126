// RUN: tf-opt %s -split-input-file -tf-layout-assignment -tf-move-transposes=direction=end | filecheck %s

// CHECK-LABEL: func @tensor_cores(
// CHECK: "tf.Conv2D"{{.*}}NHWC{{.*}}xf16>
// CHECK: "tf.Conv2D"{{.*}}NCHW{{.*}}xf32>
// CHECK: "tf.Conv2D"{{.*}}NHWC{{.*}}CPU
module attributes {tf.devices = {"/device:GPU:0" = #tf_type.gpu_device_metadata<cc_major = 7, cc_minor = 0>}} {
  func.func @tensor_cores(%h: tensor<*xf16>, %hw: tensor<3x3x2x2xf16>, %x: tensor<*xf32>, %w: tensor<3x3x2x2xf32>) -> (tensor<?x?x?x?xf16>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>) {
    %0 = "tf.Conv2D"(%h, %hw) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf16>, tensor<3x3x2x2xf16>) -> tensor<?x?x?x?xf16>
    %1 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf32>, tensor<3x3x2x2xf32>) -> tensor<?x?x?x?xf32>
    %2 = "tf.Conv2D"(%x, %w) {data_format = "NHWC", strides = [1, 1, 1, 1], padding = "SAME", device = "/device:CPU:0"} : (tensor<*xf32>, tensor<3x3x2x2xf32>) -> tensor<?x?x?x?xf32>
    return %0, %1, %2 : tensor<?x?x?x?xf16>, tensor<?x?x?x?xf32>, tensor<?x?x?x?xf32>
  }
}

// -----

// CHECK-LABEL: func @older_gpu(
// CHECK: "tf.Conv2D"{{.*}}NCHW{{.*}}3x3x2x2
// CHECK: "tf.Conv2D"{{.*}}NHWC{{.*}}1x1x2x2
module attributes {tf.devices = {"/device:GPU:0" = #tf_type.gpu_device_metadata<cc_major = 6, cc_minor = 1>}} {
  func.func @older_gpu(%x: tensor<*xf16>, %w: tensor<3x3x2x2xf16>, %p: tensor<1x1x2x2xf16>) -> (tensor<?x?x?x?xf16>, tensor<?x?x?x?xf16>) {
    %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf16>, tensor<3x3x2x2xf16>) -> tensor<?x?x?x?xf16>
    %1 = "tf.Conv2D"(%x, %p) {data_format = "NCHW", strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf16>, tensor<1x1x2x2xf16>) -> tensor<?x?x?x?xf16>
    return %0, %1 : tensor<?x?x?x?xf16>, tensor<?x?x?x?xf16>
  }
}
