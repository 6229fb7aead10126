// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @f(%a: tensor<4xi1>, %b: tensor<1x1xi32>) {
  // expected-error @+1 {{dimensions can only be 0D or 1D tensor}}
  %0 = "tf.Any"(%a, %b) : (tensor<4xi1>, tensor<1x1xi32>) -> tensor<*xi1>
  return
}

// -----

func.func @f(%a: tensor<4xi1>) {
  %b = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{0-th dimension should be in the range of [-1, 1)}}
  %0 = "tf.All"(%a, %b) : (tensor<4xi1>, tensor<i32>) -> tensor<*xi1>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<1xi32>) {
  // expected-error @+1 {{requires scalar axis operand}}
  %0 = "tf.Cumsum"(%a, %b) : (tensor<4xf32>, tensor<1xi32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  %b = "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{axis operand should be within range [-1, 1); actual value: -2}}
  %0 = "tf.CumulativeLogsumexp"(%a, %b) : (tensor<4xf32>, tensor<i32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{operands don't have broadcast-compatible shapes}}
  %0 = "tf.NotEqual"(%a, %b) : (tensor<2xf32>, tensor<3xf32>) -> tensor<*xi1>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<f32>) {
  // expected-error @+1 {{not broadcast compatible}}
  %0 = "tf.Equal"(%a, %b) : (tensor<3xf32>, tensor<f32>) -> tensor<4xi1>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+2 {{failed to infer returned types}}
  // expected-error @+1 {{are incompatible with return type(s)}}
  %0 = "tf.ToBool"(%a) : (tensor<3xf32>) -> tensor<3xi1>
  return
}

// -----

func.func @f(%a: tensor<i1>, %b: tensor<2xf32>, %c: tensor<3xf32>) {
  // expected-error @+1 {{requires t and e have compatible shapes}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<i1>, tensor<2xf32>, tensor<3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<2xi1>, %b: tensor<f32>, %c: tensor<f32>) {
  // expected-error @+1 {{nonscalar when pred is a vector}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<2xi1>, tensor<f32>, tensor<f32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<3xi1>, %b: tensor<2x3xf32>, %c: tensor<*xf32>) {
  // expected-error @+1 {{matches the first dimension of t and e}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<3xi1>, tensor<2x3xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xi1>, %b: tensor<2x3x4xf32>, %c: tensor<*xf32>) {
  // expected-error @+1 {{pred is a scalar OR has the same rank}}
  %0 = "tf.Select"(%a, %b, %c) : (tensor<2x3xi1>, tensor<2x3x4xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+1 {{shape shall be equal to input tensor shape}}
  %0 = "tf.Bitcast"(%a) : (tensor<3xf32>) -> tensor<4xi32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+1 {{is expected to be 2, instead of 1}}
  %0 = "tf.Bitcast"(%a) : (tensor<3xf32>) -> tensor<12xi8>
  return
}

// -----

func.func @f(%a: tensor<3x2xi8>) {
  // expected-error @+1 {{the last dimension of input is expected to be 4}}
  %0 = "tf.Bitcast"(%a) : (tensor<3x2xi8>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+1 {{the 0th dim of output tensor is 5}}
  %0 = "tf.Bitcast"(%a) : (tensor<3xf32>) -> tensor<5x4xi8>
  return
}

// -----

func.func @f(%a: tensor<f32>, %b: tensor<i32>) {
  // expected-error @+1 {{at least 1 dimension}}
  %0:2 = "tf.TopKV2"(%a, %b) : (tensor<f32>, tensor<i32>) -> (tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<1xi32>) {
  // expected-error @+1 {{requires k operand to be 0D tensor}}
  %0:2 = "tf.TopKV2"(%a, %b) : (tensor<3xf32>, tensor<1xi32>) -> (tensor<*xf32>, tensor<*xi32>)
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<3xi32>, %c: tensor<1xi32>) {
  // expected-error @+1 {{number of segments should be a 0-D tensor}}
  %0 = "tf.UnsortedSegmentProd"(%a, %b, %c) : (tensor<3xf32>, tensor<3xi32>, tensor<1xi32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<3x1xi32>, %c: tensor<i32>) {
  // expected-error @+1 {{less than or equal to data's rank}}
  %0 = "tf.UnsortedSegmentMin"(%a, %b, %c) : (tensor<3xf32>, tensor<3x1xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<3x2xf32>, %b: tensor<4xi32>, %c: tensor<i32>) {
  // expected-error @+1 {{dimension #0 differs: 4 vs. 3}}
  %0 = "tf.UnsortedSegmentMax"(%a, %b, %c) : (tensor<3x2xf32>, tensor<4xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<3xi32>) {
  %c = "tf.Const"() {value = dense<-4> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{num of segments cannot be negative}}
  %0 = "tf.UnsortedSegmentSum"(%a, %b, %c) : (tensor<3xf32>, tensor<3xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>, %b: tensor<2xf32>) {
  // expected-error @+1 {{requires rhs operand to have rank at least two}}
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x2xf32>, %b: tensor<3x2x2xf32>) {
  // expected-error @+1 {{found mismatching batch dimensions}}
  %0 = "tf.BatchMatMul"(%a, %b) : (tensor<1x2x2xf32>, tensor<3x2x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<4x2x2xf32>, %b: tensor<3x2x2xf32>) {
  // expected-error @+1 {{found incompatible broadcast batch dimensions}}
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<4x2x2xf32>, tensor<3x2x2xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%a: tensor<4x2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{found invalid output rank, expected 3 but got 2}}
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<4x2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<4x2x2xf32>, %b: tensor<2x2xf32>) {
  // expected-error @+1 {{input batch dimension 4 and output batch dimension 3}}
  %0 = "tf.BatchMatMulV2"(%a, %b) : (tensor<4x2x2xf32>, tensor<2x2xf32>) -> tensor<3x2x2xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<2x5xf32>) {
  // expected-error @+1 {{dimension on row, expected 3 but got 2}}
  %0 = "tf.BatchMatMulV2"(%a, %b) {adj_x = true} : (tensor<2x3xf32>, tensor<2x5xf32>) -> tensor<2x5xf32>
  return
}

// -----

func.func @f(%a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>) {
  // expected-error @+1 {{must have 1 or 2 operands}}
  %0 = "tf.Einsum"(%a, %b, %c) {equation = ",,->"} : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>) {
  // expected-error @+1 {{to be of rank 2 or more}}
  %0:2 = "tf.Qr"(%a) : (tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a: tensor<3x3xf32>, %b: tensor<i32>, %c: tensor<i32>) {
  // expected-error @+1 {{have dynamically equal types}}
  %0 = "tf.MatrixBandPart"(%a, %b, %c) : (tensor<3x3xf32>, tensor<i32>, tensor<i32>) -> tensor<3x4xf32>
  return
}

// -----

func.func @f(%a: tensor<3xf32>, %b: tensor<i32>, %c: tensor<i32>) {
  // expected-error @+1 {{requires `input` to have rank of at least 2}}
  %0 = "tf.MatrixBandPart"(%a, %b, %c) : (tensor<3xf32>, tensor<i32>, tensor<i32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<3x3xf32>, %b: tensor<i32>, %c: tensor<1xi32>) {
  // expected-error @+1 {{requires `num_upper` to have 0 dimensions}}
  %0 = "tf.MatrixBandPart"(%a, %b, %c) : (tensor<3x3xf32>, tensor<i32>, tensor<1xi32>) -> tensor<3x3xf32>
  return
}
