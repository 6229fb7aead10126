// RUN: tf-opt %s -tf-fold-weights --check-semantics -mlir-elide-elementsattrs-if-larger=8 | filecheck %s

// CHECK-LABEL: func @quantized(
// CHECK-NEXT: "tf.Const"() <{value = dense<[0.000000e+00, 1.000000e+00, 2.550000e+02]> : tensor<3xf32>}>
// CHECK-NEXT: return
func.func @quantized() -> tensor<3xf32> {
  %q = "tf.Const"() {value = dense<[0, 1, 255]> : tensor<3xui8>} : () -> tensor<3xui8>
  %w = "tf.Bitcast"(%q) : (tensor<3xui8>) -> tensor<3x!tf_type.quint8>
  %low = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %high = "tf.Const"() {value = dense<255.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Dequantize"(%w, %low, %high) : (tensor<3x!tf_type.quint8>, tensor<f32>, tensor<f32>) -> tensor<3xf32>
  return %0 : tensor<3xf32>
}

// CHECK-LABEL: func @grows(
// CHECK: "tf.Range"{{.*}}tensor<300000xi32>
func.func @grows() -> (tensor<5000xi32>, tensor<300000xi32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %few = "tf.Const"() {value = dense<5001> : tensor<i32>} : () -> tensor<i32>
  %many = "tf.Const"() {value = dense<300001> : tensor<i32>} : () -> tensor<i32>
  %1 = "tf.Range"(%one, %many, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<300000xi32>
  // CHECK-NOT: "tf.Range"
  %0 = "tf.Range"(%one, %few, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<5000xi32>
  return %0, %1 : tensor<5000xi32>, tensor<300000xi32>
}
