// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-narrow-doubles | filecheck %s

// CHECK: func @main(%arg0: tensor<2xf64>) -> tensor<2xf64>
// CHECK-NEXT: "tf.Cast"(%arg0) {{.*}} -> tensor<2xf32>
// CHECK-NEXT: "tf.PartitionedCall"{{.*}} (tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: "tf.Cast"{{.*}} -> tensor<2xf64>
// CHECK: @half(%arg0: tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT: dense<5.000000e-01> : tensor<f32>
func.func @main(%x: tensor<2xf64>) -> tensor<2xf64> {
  // expected-warning@+1 {{float64 is computed as float32}}
  %0 = "tf.PartitionedCall"(%x) {f = @half} : (tensor<2xf64>) -> tensor<2xf64>
  return %0 : tensor<2xf64>
}
func.func private @half(%x: tensor<2xf64>) -> tensor<2xf64> {
  %half = "tf.Const"() {value = dense<0.5> : tensor<f64>} : () -> tensor<f64>
  %0 = "tf.Mul"(%x, %half) : (tensor<2xf64>, tensor<f64>) -> tensor<2xf64>
  return %0 : tensor<2xf64>
}

// -----

func.func @main(%x: tensor<2xf64>) -> tensor<2xi64> {
  // expected-error@+1 {{needs the bits of a float64}}
  %0 = "tf.Bitcast"(%x) : (tensor<2xf64>) -> tensor<2xi64>
  return %0 : tensor<2xi64>
}
