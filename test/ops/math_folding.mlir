// RUN: tf-opt %s -canonicalize=exact | filecheck %s
// What arithmetic on constants gives, and where it is left to TensorFlow.

// CHECK-LABEL: func @empty_segment(
// CHECK-NEXT: dense<[2.000000e+00, -6.550400e+04]>
func.func @empty_segment() -> tensor<2xf16> {
  %x = "tf.Const"() {value = dense<[1.0, 2.0]> : tensor<2xf16>} : () -> tensor<2xf16>
  %ids = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %count = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.UnsortedSegmentMax"(%x, %ids, %count) : (tensor<2xf16>, tensor<2xi32>, tensor<i32>) -> tensor<2xf16>
  return %0 : tensor<2xf16>
}

// CHECK-LABEL: func @no_gradient_at_a_pole(
// CHECK-NEXT: dense<[0.000000e+00, 5.000000e-01]>
func.func @no_gradient_at_a_pole() -> tensor<2xf32> {
  %x = "tf.Const"() {value = dense<[0.0, 3.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.SqrtGrad"(%x, %x) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @truncation(
// CHECK-NEXT: dense<[6.550400e+04, 0x7C00]>
func.func @truncation() -> tensor<2xf16> {
  %x = "tf.Const"() {value = dense<[65535.0, 1.0e5]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.Cast"(%x) {Truncate = true} : (tensor<2xf32>) -> tensor<2xf16>
  return %0 : tensor<2xf16>
}

// CHECK-LABEL: func @casts(
// CHECK: dense<-128> : tensor<i8>
// CHECK: "tf.Cast"({{.*}} -> tensor<ui8>
func.func @casts() -> (tensor<i8>, tensor<ui8>) {
  %x = "tf.Const"() {value = dense<-128.5> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Cast"(%x) : (tensor<f32>) -> tensor<i8>
  %1 = "tf.Cast"(%x) : (tensor<f32>) -> tensor<ui8>
  return %0, %1 : tensor<i8>, tensor<ui8>
}

// CHECK-LABEL: func @long_half_sums(
// CHECK: "tf.Sum"
// CHECK-NEXT: "tf.MatMul"
// CHECK-NEXT: "tf.Einsum"
// CHECK-NEXT: return
func.func @long_half_sums() -> (tensor<1xf16>, tensor<1x1xf16>, tensor<1xf16>, tensor<4096xf16>) {
  %x = "tf.Const"() {value = dense<0.1> : tensor<1x4096xf16>} : () -> tensor<1x4096xf16>
  %long = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %short = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Sum"(%x, %long) : (tensor<1x4096xf16>, tensor<i32>) -> tensor<1xf16>
  %1 = "tf.MatMul"(%x, %x) {transpose_b = true} : (tensor<1x4096xf16>, tensor<1x4096xf16>) -> tensor<1x1xf16>
  %2 = "tf.Einsum"(%x) {equation = "ab->a"} : (tensor<1x4096xf16>) -> tensor<1xf16>
  %3 = "tf.Sum"(%x, %short) : (tensor<1x4096xf16>, tensor<i32>) -> tensor<4096xf16>
  return %0, %1, %2, %3 : tensor<1xf16>, tensor<1x1xf16>, tensor<1xf16>, tensor<4096xf16>
}

// CHECK-LABEL: func @unspecified(
// CHECK: "tf.Mean"
// CHECK-NEXT: "tf.TopKV2"
// CHECK-NEXT: "tf.LeftShift"
// CHECK-NEXT: "tf.Round"
func.func @unspecified() -> (tensor<i32>, tensor<2xi32>, tensor<3xi32>, tensor<3xi32>) {
  %x = "tf.Const"() {value = dense<[2000000000, 5, 2000000000]> : tensor<3xi32>} : () -> tensor<3xi32>
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Mean"(%x, %zero) : (tensor<3xi32>, tensor<i32>) -> tensor<i32>
  %1:2 = "tf.TopKV2"(%x, %two) {sorted = false} : (tensor<3xi32>, tensor<i32>) -> (tensor<2xi32>, tensor<2xi32>)
  %2 = "tf.LeftShift"(%x, %x) : (tensor<3xi32>, tensor<3xi32>) -> tensor<3xi32>
  %3 = "tf.Round"(%x) : (tensor<3xi32>) -> tensor<3xi32>
  return %0, %1#0, %2, %3 : tensor<i32>, tensor<2xi32>, tensor<3xi32>, tensor<3xi32>
}

// CHECK-LABEL: func @too_much_work(
// CHECK: "tf.MatMul"
func.func @too_much_work() -> tensor<600x600xi32> {
  %x = "tf.Const"() {value = dense<3> : tensor<600x600xi32>} : () -> tensor<600x600xi32>
  %0 = "tf.MatMul"(%x, %x) : (tensor<600x600xi32>, tensor<600x600xi32>) -> tensor<600x600xi32>
  return %0 : tensor<600x600xi32>
}

// At 0, Maximum passes the gradient on and Relu does not.
// CHECK-LABEL: func @keeps_the_gradient(
// CHECK: "tf.Maximum"
func.func @keeps_the_gradient(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Maximum"(%x, %zero) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}
