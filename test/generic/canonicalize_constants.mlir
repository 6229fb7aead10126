// RUN: tf-opt %s -canonicalize=test-convergence --check-semantics | filecheck %s

// CHECK-LABEL: func @chain(
// CHECK-NEXT: dense<[22, 32]> : tensor<2xi32>}> : () -> tensor<*xi32>
// CHECK-NEXT: return
func.func @chain() -> tensor<*xi32> {
  %a = "tf.Const"() {value = dense<[[1, 2], [3, 4]]> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.MatMul"(%a, %a) : (tensor<2x2xi32>, tensor<2x2xi32>) -> tensor<2x2xi32>
  %1 = "tf.Sum"(%0, %axis) : (tensor<2x2xi32>, tensor<i32>) -> tensor<*xi32>
  return %1 : tensor<*xi32>
}

// CHECK-LABEL: func @merged(
// CHECK: return %cst, %cst_0, %cst, %cst_1
func.func @merged() -> (tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %a = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %b = "tf.Const"() {value = dense<-0.0> : tensor<f32>} : () -> tensor<f32>
  %c = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %d = "tf.Const"() {value = dense<0.0> : tensor<f32>, device = "/GPU:1"} : () -> tensor<f32>
  return %a, %b, %c, %d : tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// CHECK-LABEL: func @not_random(
// CHECK: "tf.RandomUniform"
// CHECK-NEXT: "tf.StatelessRandomUniform"
func.func @not_random() -> (tensor<2xf32>, tensor<2xf32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %seed = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> tensor<2xf32>
  %1 = "tf.StatelessRandomUniform"(%shape, %seed) : (tensor<1xi32>, tensor<2xi32>) -> tensor<2xf32>
  return %0, %1 : tensor<2xf32>, tensor<2xf32>
}

// CHECK-LABEL: func @not_a_feed(
// CHECK: "tf.PlaceholderWithDefault"
func.func @not_a_feed() -> tensor<i32> {
  %a = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.PlaceholderWithDefault"(%a) {shape = #tf_type.shape<>} : (tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func @not_a_failure(
// CHECK: "tf.FloorDiv"
func.func @not_a_failure() -> tensor<i32> {
  %a = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.FloorDiv"(%a, %zero) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// CHECK-LABEL: func @huge_splat(
// CHECK-NEXT: dense<2.000000e+00> : tensor<1000000x1000000xf32>
// CHECK-NEXT: "tf.Exp"
func.func @huge_splat() -> tensor<*xf32> {
  %dims = "tf.Const"() {value = dense<[1000000, 1000000]> : tensor<2xi32>} : () -> tensor<2xi32>
  %a = "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Fill"(%dims, %a) : (tensor<2xi32>, tensor<f32>) -> tensor<*xf32>
  %1 = "tf.Exp"(%0) : (tensor<*xf32>) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}

// The types do not show how large the results are.
// CHECK-LABEL: func @not_much_larger(
// CHECK: "tf.Range"
// CHECK-NEXT: "tf.Tile"
func.func @not_much_larger() -> (tensor<*xi64>, tensor<?xi8>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i64>} : () -> tensor<i64>
  %one = "tf.Const"() {value = dense<1> : tensor<i64>} : () -> tensor<i64>
  %many = "tf.Const"() {value = dense<2000000000> : tensor<i64>} : () -> tensor<i64>
  %pair = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi8>} : () -> tensor<2xi8>
  %times = "tf.Const"() {value = dense<2000000000> : tensor<1xi64>} : () -> tensor<1xi64>
  %0 = "tf.Range"(%zero, %many, %one) : (tensor<i64>, tensor<i64>, tensor<i64>) -> tensor<*xi64>
  %1 = "tf.Tile"(%pair, %times) : (tensor<2xi8>, tensor<1xi64>) -> tensor<?xi8>
  return %0, %1 : tensor<*xi64>, tensor<?xi8>
}
