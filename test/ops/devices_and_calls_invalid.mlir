// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @f(%a: tensor<2xf32>, %b: tensor<3xf32>, %i: tensor<i32>) {
  // expected-error@+1 {{input[1] has shape [3] different than the shape of input[0]: 2}}
  %0:2 = "tf.XlaVariadicSort"(%a, %b, %i) {comparator = @f, is_stable = true} : (tensor<2xf32>, tensor<3xf32>, tensor<i32>) -> (tensor<2xf32>, tensor<3xf32>)
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error@+1 {{init_values[0] must be a scalar but got [2]}}
  %0 = "tf.XlaVariadicReduceV2"(%a, %a) {dimensions_to_reduce = [0], reducer = @f, operandSegmentSizes = array<i32: 1, 1>} : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<2xf32>, %z: tensor<f32>, %p: tensor<1x2xi32>) {
  %c = "tf.Const"() {value = dense<1> : tensor<3xi32>} : () -> tensor<3xi32>
  // expected-error@+1 {{size of window_dimensions to be equal to the input rank (3 vs. 1)}}
  %0 = "tf.XlaReduceWindow"(%a, %z, %c, %c, %c, %c, %p) {computation = @f} : (tensor<2xf32>, tensor<f32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>, tensor<1x2xi32>) -> tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2x2xf32>, %b: tensor<2xf32>) {
  %c = "tf.Const"() {value = dense<5> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error@+1 {{out of range broadcast dim 5}}
  %0:2 = "tf.XlaBroadcastHelper"(%a, %b, %c) : (tensor<2x2xf32>, tensor<2xf32>, tensor<1xi32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a: tensor<2xf32>) {
  // expected-error@+1 {{expected 4 inputs, got 1}}
  %0 = "tf.TPUPartitionedInputV2"(%a) {partition_dims = [4]} : (tensor<2xf32>) -> tensor<8xf32>
  return
}

// -----

func.func @f(%a: tensor<f32>) {
  // expected-error@+1 {{'host_func' has 0. Number of operands/inputs should be the same}}
  "tf._XlaHostComputeMlir"(%a) {send_key = "", recv_key = "", host_mlir_module = "func.func @host_func() { return }"} : (tensor<f32>) -> ()
  return
}

// -----

func.func @f(%a: tensor<f32>) {
  // expected-error@+1 {{mismatch between the number of arguments and their names (1 vs. 0)}}
  "tf.PwStreamResults"(%a) {names = []} : (tensor<f32>) -> ()
  return
}

// -----

func.func @f(%p: tensor<i1>) {
  // expected-error@+1 {{'then_branch' inputs (size = 1) should have the same number of values as inputs (size = 0)}}
  "tf.If"(%p) {then_branch = @f, else_branch = @f, is_stateless = true} : (tensor<i1>) -> ()
  return
}

// -----

func.func @f(%p: tensor<i1>) {
  // expected-error@+1 {{cond refers to an undefined function : gone}}
  %0 = "tf.While"(%p) {cond = @gone, body = @f, is_stateless = true} : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error@+1 {{'args' has 0 arguments, but '@f' expects 1}}
  "tf.TPUPartitionedCall"(%i) {f = @f} : (tensor<i32>) -> ()
  return
}
