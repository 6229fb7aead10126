// RUN: tf-opt %s -canonicalize=test-convergence --check-semantics | filecheck %s

// CHECK-LABEL: func @neutral(
// CHECK-NEXT: return %arg0
func.func @neutral(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %one = "tf.Const"() {value = dense<1.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = "tf.Add"(%zero, %x) : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Mul"(%one, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.RealDiv"(%1, %one) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %3 = "tf.Pow"(%2, %one) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %3 : tensor<3xf32>
}

// x may have one element.
// CHECK-LABEL: func @neutral_that_broadcasts(
// CHECK: "tf.AddV2"
func.func @neutral_that_broadcasts(%x: tensor<?xf32>) -> tensor<?xf32> {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = "tf.AddV2"(%x, %zero) : (tensor<?xf32>, tensor<3xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// CHECK-LABEL: func @keeps_placement(
// CHECK-NEXT: "tf.AddV2"(%arg0, %arg1) {_xla_outside_compilation = "0", device = "/CPU:0"}
func.func @keeps_placement(%x: tensor<3xf32>, %y: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Neg"(%y) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Sub"(%x, %0) {device = "/CPU:0", _xla_outside_compilation = "0"} : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func @leaves_host_op_on_host(
// CHECK-NEXT: "tf.Softmax"
// CHECK-NEXT: "tf.Log"
func.func @leaves_host_op_on_host(%x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Softmax"(%x) {_xla_outside_compilation = "0"} : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Log"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

// CHECK-LABEL: func @reads_ref_in_place(
// CHECK-NEXT: "tf.Neg"(%arg0)
// CHECK-NEXT: "tf.Assign"
// CHECK-NEXT: "tf.Sub"
func.func @reads_ref_in_place(%v: tensor<3x!tf_type.f32ref>, %x: tensor<3xf32>) -> tensor<3xf32> {
  %0 = "tf.Neg"(%v) : (tensor<3x!tf_type.f32ref>) -> tensor<3xf32>
  %1 = "tf.Assign"(%v, %x) : (tensor<3x!tf_type.f32ref>, tensor<3xf32>) -> tensor<3x!tf_type.f32ref>
  %2 = "tf.Sub"(%x, %0) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %2 : tensor<3xf32>
}

// Only a power of two has an exact reciprocal.
// CHECK-LABEL: func @divisors(
// CHECK: dense<2.500000e-01>
// CHECK: "tf.Mul"(%arg0
// CHECK-NEXT: "tf.RealDiv"(%arg0
func.func @divisors(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %four = "tf.Const"() {value = dense<4.0> : tensor<f32>} : () -> tensor<f32>
  %odd = "tf.Const"() {value = dense<41.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.RealDiv"(%x, %four) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  %1 = "tf.RealDiv"(%x, %odd) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: func @no_nan(
// CHECK: dense<0.000000e+00> : tensor<3xf32>
// CHECK-NOT: tf.MulNoNan
// CHECK: "tf.DivNoNan"
// CHECK-NEXT: "tf.Div"
func.func @no_nan(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %some = "tf.Const"() {value = dense<[1.0, 0.0, 2.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %none = "tf.Const"() {value = dense<[1.0, 3.0, 2.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = "tf.MulNoNan"(%x, %zero) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  %1 = "tf.DivNoNan"(%x, %some) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.DivNoNan"(%x, %none) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  return %0, %1, %2 : tensor<3xf32>, tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: func @relu(
// CHECK: "tf.Relu6"(%arg0)
// CHECK-NEXT: "tf.Maximum"(%arg1
func.func @relu(%x: tensor<3xf32>, %s: tensor<f32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %zero = "tf.Const"() {value = dense<0.0> : tensor<3xf32>} : () -> tensor<3xf32>
  %six = "tf.Const"() {value = dense<6.0> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Minimum"(%x, %six) : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  %1 = "tf.Maximum"(%0, %zero) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
  %2 = "tf.Maximum"(%s, %zero) : (tensor<f32>, tensor<3xf32>) -> tensor<3xf32>
  return %1, %2 : tensor<3xf32>, tensor<3xf32>
}

// SquaredDifference conjugates, and a transpose does not.
// CHECK-LABEL: func @complex(
// CHECK: "tf.Square"
// CHECK-NEXT: "tf.BatchMatMulV2"
func.func @complex(%x: tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>> {
  %0 = "tf.Sub"(%x, %x) : (tensor<2x2xcomplex<f32>>, tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  %1 = "tf.Square"(%0) : (tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  %2 = "tf.BatchMatMulV2"(%1, %x) {adj_x = true} : (tensor<2x2xcomplex<f32>>, tensor<2x2xcomplex<f32>>) -> tensor<2x2xcomplex<f32>>
  return %2 : tensor<2x2xcomplex<f32>>
}

// CHECK-LABEL: func @to_bool(
// CHECK-DAG: %[[YES:.*]] = "tf.Const"() <{value = dense<true>
// CHECK-DAG: %[[NO:.*]] = "tf.Const"() <{value = dense<false>
// CHECK: "tf.ToBool"(%arg2)
// CHECK-NEXT: "tf.NotEqual"(%arg3
// CHECK-NEXT: return %[[YES]], %[[NO]]
func.func @to_bool(%a: tensor<2x3xf32>, %b: tensor<?x0xf32>, %c: tensor<?xf32>, %d: tensor<f32>) -> (tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>) {
  %0 = "tf.ToBool"(%a) : (tensor<2x3xf32>) -> tensor<i1>
  %1 = "tf.ToBool"(%b) : (tensor<?x0xf32>) -> tensor<i1>
  %2 = "tf.ToBool"(%c) : (tensor<?xf32>) -> tensor<i1>
  %3 = "tf.ToBool"(%d) : (tensor<f32>) -> tensor<i1>
  return %0, %1, %2, %3 : tensor<i1>, tensor<i1>, tensor<i1>, tensor<i1>
}

// CHECK-LABEL: func @traits(
// CHECK-NEXT: %0 = "tf.Sign"(%arg0)
// CHECK-NEXT: return %0
func.func @traits(%x: tensor<3xi32>) -> tensor<3xi32> {
  %0 = "tf.Invert"(%x) : (tensor<3xi32>) -> tensor<3xi32>
  %1 = "tf.Invert"(%0) : (tensor<3xi32>) -> tensor<3xi32>
  %2 = "tf.Sign"(%1) : (tensor<3xi32>) -> tensor<3xi32>
  %3 = "tf.Sign"(%2) : (tensor<3xi32>) -> tensor<3xi32>
  return %3 : tensor<3xi32>
}
