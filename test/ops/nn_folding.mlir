// RUN: tf-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: func @cheap(
// CHECK-NEXT: "tf.Const"{{.*}}dense<1.800000e+01> : tensor<1x198x198x1xf32>
// CHECK-NEXT: return
func.func @cheap() -> tensor<1x198x198x1xf32> {
  %x = "tf.Const"() {value = dense<1.0> : tensor<1x200x200x1xf32>} : () -> tensor<1x200x200x1xf32>
  %w = "tf.Const"() {value = dense<2.0> : tensor<3x3x1x1xf32>} : () -> tensor<3x3x1x1xf32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<1x200x200x1xf32>, tensor<3x3x1x1xf32>) -> tensor<1x198x198x1xf32>
  return %0 : tensor<1x198x198x1xf32>
}

// Small operands and results, and far too much work or memory between them.
// CHECK-LABEL: func @costly(
// CHECK: tf.Conv2D
// CHECK: tf.MaxPool
// CHECK: tf.ResizeBilinear
func.func @costly() -> (tensor<1x500x500x1xf32>, tensor<1x500x500x1xf32>, tensor<1x1x200000x1xf32>) {
  %x = "tf.Const"() {value = dense<1.0> : tensor<1x500x500x1xf32>} : () -> tensor<1x500x500x1xf32>
  %w = "tf.Const"() {value = dense<2.0> : tensor<500x500x1x1xf32>} : () -> tensor<500x500x1x1xf32>
  %tall = "tf.Const"() {value = dense<1.0> : tensor<1x200000x1x1xf32>} : () -> tensor<1x200000x1x1xf32>
  %wide = "tf.Const"() {value = dense<[1, 200000]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Conv2D"(%x, %w) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x500x500x1xf32>, tensor<500x500x1x1xf32>) -> tensor<1x500x500x1xf32>
  %1 = "tf.MaxPool"(%x) {ksize = [1, 99999, 99999, 1], strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x500x500x1xf32>) -> tensor<1x500x500x1xf32>
  %2 = "tf.ResizeBilinear"(%tall, %wide) : (tensor<1x200000x1x1xf32>, tensor<2xi32>) -> tensor<1x1x200000x1xf32>
  return %0, %1, %2 : tensor<1x500x500x1xf32>, tensor<1x500x500x1xf32>, tensor<1x1x200000x1xf32>
}

// CHECK-LABEL: func @long_sums_of_halves(
// CHECK: tf.AvgPool
// CHECK: tf.L2Loss
func.func @long_sums_of_halves() -> (tensor<1x1x1x1xf16>, tensor<f16>) {
  %x = "tf.Const"() {value = dense<1.1> : tensor<1x9x9x1xf16>} : () -> tensor<1x9x9x1xf16>
  %0 = "tf.AvgPool"(%x) {ksize = [1, 9, 9, 1], strides = [1, 1, 1, 1], padding = "VALID"} : (tensor<1x9x9x1xf16>) -> tensor<1x1x1x1xf16>
  %1 = "tf.L2Loss"(%x) : (tensor<1x9x9x1xf16>) -> tensor<f16>
  return %0, %1 : tensor<1x1x1x1xf16>, tensor<f16>
}

// CHECK-LABEL: func @quantized(
// CHECK-NEXT: "tf.Const"{{.*}}dense<[0.000000e+00, 6.000000e+00]>
// CHECK-NEXT: return
func.func @quantized() -> tensor<2xf32> {
  %x = "tf.Const"() {value = dense<[0.4, 5.2]> : tensor<2xf32>} : () -> tensor<2xf32>
  %low = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %high = "tf.Const"() {value = dense<510.0> : tensor<f32>} : () -> tensor<f32>
  %q:3 = "tf.QuantizeV2"(%x, %low, %high) : (tensor<2xf32>, tensor<f32>, tensor<f32>) -> (tensor<2x!tf_type.quint8>, tensor<f32>, tensor<f32>)
  %0 = "tf.Dequantize"(%q#0, %q#1, %q#2) : (tensor<2x!tf_type.quint8>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}
