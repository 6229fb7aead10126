// RUN: tf-opt %s -tf-remove-dropout -tf-remove-dead-ops --check-semantics | filecheck %s

// CHECK-LABEL: func @by_floor(
// CHECK-NEXT: return %arg0
func.func @by_floor(%x: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %keep = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %shape = "tf.Shape"(%x) : (tensor<?x3xf32>) -> tensor<2xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<2xi32>) -> tensor<?x3xf32>
  %0 = "tf.Add"(%keep, %noise) : (tensor<f32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %mask = "tf.Floor"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.RealDiv"(%x, %keep) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  %2 = "tf.Mul"(%1, %mask) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %2 : tensor<?x3xf32>
}

// CHECK-LABEL: func @by_comparison(
// CHECK-NEXT: return %arg0, %arg0
func.func @by_comparison(%x: tensor<?x3xf32>) -> (tensor<?x3xf32>, tensor<?x3xf32>) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %shape = "tf.Shape"(%x) : (tensor<?x3xf32>) -> tensor<2xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<2xi32>) -> tensor<?x3xf32>
  %kept = "tf.GreaterEqual"(%noise, %zero) : (tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xi1>
  %mask = "tf.Cast"(%kept) : (tensor<?x3xi1>) -> tensor<?x3xf32>
  %0 = "tf.Mul"(%x, %mask) : (tensor<?x3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.SelectV2"(%kept, %x, %zero) : (tensor<?x3xi1>, tensor<?x3xf32>, tensor<f32>) -> tensor<?x3xf32>
  return %0, %1 : tensor<?x3xf32>, tensor<?x3xf32>
}

// CHECK-LABEL: func @drops_some(
// CHECK: "tf.RandomUniform"
// CHECK: "tf.Floor"
func.func @drops_some(%x: tensor<3xf32>) -> tensor<3xf32> {
  %keep = "tf.Const"() {value = dense<0.9> : tensor<f32>} : () -> tensor<f32>
  %shape = "tf.Shape"(%x) : (tensor<3xf32>) -> tensor<1xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<3xf32>
  %0 = "tf.Add"(%keep, %noise) : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
  %mask = "tf.Floor"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Mul"(%x, %mask) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// The mask is ones, but it makes the result larger.
// CHECK-LABEL: func @broadcasts(
// CHECK-NOT: RandomUniform
// CHECK: "tf.Mul"
func.func @broadcasts(%x: tensor<3xf32>, %y: tensor<?x3xf32>) -> tensor<?x3xf32> {
  %keep = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %shape = "tf.Shape"(%y) : (tensor<?x3xf32>) -> tensor<2xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<2xi32>) -> tensor<?x3xf32>
  %0 = "tf.Add"(%keep, %noise) : (tensor<f32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  %mask = "tf.Floor"(%0) : (tensor<?x3xf32>) -> tensor<?x3xf32>
  %1 = "tf.Mul"(%x, %mask) : (tensor<3xf32>, tensor<?x3xf32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}
