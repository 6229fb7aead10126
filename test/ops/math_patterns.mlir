// RUN: tf-opt %s -canonicalize=test-convergence | filecheck %s
// The patterns of arithmetic, logic and matrix ops that test/generic does not show.

!v = tensor<3xf32>
!i = tensor<3xi32>
!b = tensor<3xi1>
!m = tensor<2x2xf32>

// CHECK-LABEL: func @negated_terms(
// CHECK-NEXT: "tf.Sub"(%arg1, %arg0)
// CHECK-NEXT: "tf.SquaredDifference"(%arg1, %arg0)
func.func @negated_terms(%x: !v, %y: !v) -> (!v, !v) {
  %0 = "tf.Neg"(%x) : (!v) -> !v
  %1 = "tf.AddV2"(%0, %y) : (!v, !v) -> !v
  %2 = "tf.Square"(%1) : (!v) -> !v
  return %1, %2 : !v, !v
}

// CHECK-LABEL: func @logarithms(
// CHECK-NEXT: "tf.LogSoftmax"(%arg0)
// CHECK-NEXT: "tf.Log1p"(%arg0)
func.func @logarithms(%x: !v) -> (!v, !v) {
  %one = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Softmax"(%x) : (!v) -> !v
  %1 = "tf.Log"(%0) : (!v) -> !v
  %2 = "tf.AddV2"(%x, %one) : (!v, tensor<f32>) -> !v
  %3 = "tf.Log"(%2) : (!v) -> !v
  return %1, %3 : !v, !v
}

// CHECK-LABEL: func @root_divisors(
// CHECK-NEXT: "tf.Rsqrt"(%arg1)
// CHECK-NEXT: "tf.Mul"(%arg0
// CHECK-NEXT: "tf.Rsqrt"(%arg1)
// CHECK-NEXT: "tf.Mul"(%arg0
// CHECK-NEXT: %[[FACTOR:.*]] = "tf.Rsqrt"(%arg1)
// CHECK-NEXT: "tf.MulNoNan"(%[[FACTOR]], %arg0)
func.func @root_divisors(%x: !v, %y: !v) -> (!v, !v, !v) {
  %root = "tf.Sqrt"(%y) : (!v) -> !v
  %0 = "tf.RealDiv"(%x, %root) : (!v, !v) -> !v
  %1 = "tf.TruncateDiv"(%x, %root) : (!v, !v) -> !v
  %2 = "tf.Xdivy"(%x, %root) : (!v, !v) -> !v
  return %0, %1, %2 : !v, !v, !v
}

// CHECK-LABEL: func @nothing_to_do(
// CHECK-NEXT: %[[ONES:.*]] = "tf.Const"() <{value = dense<1.000000e+00> : tensor<3xf32>
// CHECK-NEXT: return %arg0, %[[ONES]]
func.func @nothing_to_do(%x: !v, %no_axes: tensor<0xi32>) -> (!v, !v) {
  %zeros = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> !v
  %0 = "tf.AddN"(%zeros, %x, %zeros) : (!v, !v, !v) -> !v
  %1 = "tf.LeakyRelu"(%0) {alpha = 1.0 : f32} : (!v) -> !v
  %2 = "tf.Cast"(%1) : (!v) -> !v
  %3 = "tf.Sum"(%2, %no_axes) : (!v, tensor<0xi32>) -> !v
  %4 = "tf.Pow"(%x, %zeros) : (!v, !v) -> !v
  return %3, %4 : !v, !v
}

// CHECK-LABEL: func @negated_tests(
// CHECK-NEXT: %[[NO:.*]] = "tf.Const"() <{value = dense<false>
// CHECK-NEXT: "tf.NotEqual"(%arg0, %arg1) <{incompatible_shape_error = true}>
// CHECK-NEXT: "tf.GreaterEqual"(%arg0, %arg1)
// CHECK-NEXT: "tf.LessEqual"(%arg2, %arg3)
// CHECK-NEXT: return {{.*}}, %[[NO]] :
func.func @negated_tests(%i: !i, %j: !i, %x: !v, %y: !v) -> (!b, !b, !b, !b) {
  %no = "tf.Const"() {value = dense<false> : tensor<3xi1>} : () -> !b
  %0 = "tf.Equal"(%i, %j) {incompatible_shape_error = false} : (!i, !i) -> !b
  %1 = "tf.LogicalNot"(%0) : (!b) -> !b
  %2 = "tf.Less"(%i, %j) : (!i, !i) -> !b
  %3 = "tf.LogicalNot"(%2) : (!b) -> !b
  %4 = "tf.Greater"(%x, %y) : (!v, !v) -> !b
  %5 = "tf.LogicalNot"(%4) : (!b) -> !b
  %6 = "tf.LogicalAnd"(%5, %no) : (!b, !b) -> !b
  return %1, %3, %5, %6 : !b, !b, !b, !b
}

// CHECK-LABEL: func @casts(
// CHECK-NEXT: "tf.Bitcast"(%arg0) : (tensor<3xf32>) -> tensor<3xui32>
// CHECK-NEXT: "tf.ReadVariableOp"(%arg1)
func.func @casts(%x: !v, %handle: tensor<!tf_type.resource<!v>>) -> (tensor<3xui32>, !v) {
  %0 = "tf.Bitcast"(%x) : (!v) -> !i
  %1 = "tf.Bitcast"(%0) : (!i) -> tensor<3xui32>
  %2 = "tf.Cast"(%handle) : (tensor<!tf_type.resource<!v>>) -> tensor<*x!tf_type.resource>
  %3 = "tf.ReadVariableOp"(%2) : (tensor<*x!tf_type.resource>) -> !v
  return %1, %3 : tensor<3xui32>, !v
}

// CHECK-LABEL: func @products(
// CHECK-NEXT: "tf.MatMul"(%arg0, %arg0) {{.*}}transpose_a = false, transpose_b = true
// CHECK-NEXT: "tf.BatchMatMulV2"(%arg1, %arg1) <{adj_x = true
func.func @products(%m: !m, %batch: tensor<4x2x2xf32>) -> (!m, tensor<4x2x2xf32>) {
  %0 = "tf.BatchMatMulV2"(%m, %m) {adj_y = true} : (!m, !m) -> !m
  %1 = "tf.BatchMatMul"(%batch, %batch) {adj_x = true} : (tensor<4x2x2xf32>, tensor<4x2x2xf32>) -> tensor<4x2x2xf32>
  return %0, %1 : !m, tensor<4x2x2xf32>
}

// CHECK-LABEL: func @diagonals(
// CHECK: "tf.MatrixDiagV3"(%arg0
// CHECK-NEXT: "tf.MatrixSetDiagV3"({{.*}} <{align = "RIGHT_LEFT"}>
// CHECK-NEXT: "tf.MatrixSetDiagV3"({{.*}}, %arg1) <{align = "LEFT_LEFT"}>
func.func @diagonals(%d: tensor<2xf32>, %k: tensor<i32>) -> !m {
  %0 = "tf.MatrixDiag"(%d) : (tensor<2xf32>) -> !m
  %1 = "tf.MatrixSetDiag"(%0, %d) : (!m, tensor<2xf32>) -> !m
  %2 = "tf.MatrixSetDiagV2"(%1, %d, %k) : (!m, tensor<2xf32>, tensor<i32>) -> !m
  return %2 : !m
}
