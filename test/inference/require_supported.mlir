// RUN: not tf-opt %s -tf-require-supported-ops=converter=tflite 2>&1 | filecheck %s
// RUN: not tf-opt %s -tf-require-supported-ops 2>&1 | filecheck %s --check-prefix=TODAY

// CHECK: error: tflite cannot take Cholesky, PyFunc
// CHECK-NEXT: 'first'{{.*}} its op is Cholesky
// CHECK: 'third'{{.*}} its op is Cholesky, as is that of 1 more
// CHECK: 'python'{{.*}} its op is PyFunc

// TODAY: error: TensorFlow cannot take PyFunc
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %0 = "tf.Cholesky"(%x) : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("first")
  %1 = "tf.Cholesky"(%0) : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("second")
  %2 = "tf.Cholesky"(%1) : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("third")
  %3 = "tf.Cholesky"(%2) : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("fourth")
  %4 = "tf.PyFunc"(%3) {token = "pyfunc_0"} : (tensor<2x2xf32>) -> tensor<2x2xf32> loc("python")
  return %4 : tensor<2x2xf32>
}
