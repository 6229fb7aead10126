// RUN: tf-opt %s -split-input-file -verify-diagnostics | filecheck %s

// CHECK-LABEL: func @attributes
// CHECK: comparison_direction = #stablehlo<comparison_direction LT>
// CHECK: #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>
// CHECK: #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>
// CHECK: #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, f, 0]>
func.func @attributes(%m: tensor<3x3xf32>, %i: tensor<2xi32>, %x: tensor<1x8x2xf32>, %k: tensor<3x2x5xf32>) {
  %0 = "stablehlo.compare"(%m, %m) {comparison_direction = #stablehlo<comparison_direction LT>} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xi1>
  %1 = "stablehlo.dot_general"(%m, %m) {dot_dimension_numbers = #stablehlo.dot<rhs_contracting_dimensions = [0], lhs_contracting_dimensions = [1]>} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3x3xf32>
  %2 = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [1], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>, slice_sizes = array<i64: 1, 3>} : (tensor<3x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %3 = "stablehlo.convolution"(%x, %k) {dimension_numbers = #stablehlo.conv<[b, 0, f]x[0, i, o]->[b, f, 0]>, window_strides = array<i64: 2>, padding = dense<[[1, 0]]> : tensor<1x2xi64>, feature_group_count = 1, batch_group_count = 1} : (tensor<1x8x2xf32>, tensor<3x2x5xf32>) -> tensor<1x5x4xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>, %v: tensor<3xf32>) {
  // expected-error @+1 {{needs the same type for all operands}}
  %0 = "stablehlo.add"(%m, %v) : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot take 1 operands}}
  %0 = "stablehlo.add"(%m) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error @+1 {{needs float or complex elements}}
  %0 = "stablehlo.sqrt"(%i) : (tensor<i32>) -> tensor<i32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{has result types that differ from the inferred 'tensor<2x3xf32>'}}
  %0 = "stablehlo.abs"(%m) : (tensor<2x3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs ranked tensors of numbers}}
  %0 = "stablehlo.negate"(%m) : (tensor<2x3xf32>) -> tensor<*xf32>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error @+1 {{needs float elements}}
  %0 = "stablehlo.compare"(%i, %i) {comparison_direction = #stablehlo<comparison_direction EQ>, compare_type = #stablehlo<comparison_type TOTALORDER>} : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return
}

// -----

func.func @f(%i: tensor<i32>) {
  // expected-error @+1 {{needs attribute 'comparison_direction' to be a #stablehlo.comparison_direction}}
  %0 = "stablehlo.compare"(%i, %i) {comparison_direction = "EQ"} : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return
}

// -----

func.func @f(%s: tensor<f32>, %m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs boolean elements}}
  %0 = "stablehlo.select"(%s, %m, %m) : (tensor<f32>, tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>) {
  // expected-error @+1 {{needs a last dimension of 2}}
  %0 = "stablehlo.bitcast_convert"(%v) : (tensor<3xf32>) -> tensor<f64>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs the same number of elements, but gets 6 and 3}}
  %0 = "stablehlo.reshape"(%m) : (tensor<2x3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{requires attribute 'permutation'}}
  %0 = "stablehlo.transpose"(%m) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{has permutation [0, 0] with a repeated dimension}}
  %0 = "stablehlo.transpose"(%m) {permutation = array<i64: 0, 0>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs attribute 'permutation' to be an array<i64>}}
  %0 = "stablehlo.transpose"(%m) {permutation = [1, 0]} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast shape [3] to [2, 3]}}
  %0 = "stablehlo.broadcast_in_dim"(%v) {broadcast_dimensions = array<i64: 0>} : (tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>) {
  // expected-error @+1 {{has limit_indices [4] outside the operand's shape [3]}}
  %0 = "stablehlo.slice"(%v) {start_indices = array<i64: 0>, limit_indices = array<i64: 4>, strides = array<i64: 1>} : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>, %i: tensor<i32>) {
  // expected-error @+1 {{needs one start index for each dimension}}
  %0 = "stablehlo.dynamic_slice"(%m, %i) {slice_sizes = array<i64: 2, 3>} : (tensor<2x3xf32>, tensor<i32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{would have the shape [-1]}}
  %0 = "stablehlo.pad"(%v, %s) {edge_padding_low = array<i64: -4>, edge_padding_high = array<i64: 0>, interior_padding = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>, %v: tensor<3xf32>) {
  // expected-error @+1 {{needs the same rank for all operands}}
  %0 = "stablehlo.concatenate"(%m, %v) {dimension = 0} : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{has iota_dimension [1] out of range for rank 1}}
  %0 = "stablehlo.iota"() {iota_dimension = 1} : () -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>, %i: tensor<i32>) {
  // expected-error @+1 {{cannot collapse a slice of more than one element}}
  %0 = "stablehlo.gather"(%m, %i) {dimension_numbers = #stablehlo.gather<offset_dims = [0], collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 0>, slice_sizes = array<i64: 2, 3>} : (tensor<2x3xf32>, tensor<i32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs the same batch and contracted sizes on both sides}}
  %0 = "stablehlo.dot_general"(%m, %m) {dot_dimension_numbers = #stablehlo.dot<lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [0]>} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs the same input features in the kernel and a group}}
  %0 = "stablehlo.convolution"(%m, %m) {dimension_numbers = #stablehlo.conv<[b, f]x[i, o]->[b, f]>, feature_group_count = 1, batch_group_count = 1} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>) {
  // expected-error @+1 {{needs square matrices}}
  %0 = "stablehlo.cholesky"(%m) : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>) {
  // expected-error @+1 {{needs the same sizes as fft_length}}
  %0 = "stablehlo.fft"(%v) {fft_type = #stablehlo<fft_type RFFT>, fft_length = array<i64: 4>} : (tensor<3xf32>) -> tensor<3xcomplex<f32>>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{needs its body to have the type (tensor<f32>, tensor<f32>) -> (tensor<f32>)}}
  %0 = "stablehlo.reduce"(%m, %s) ({
  ^bb0(%a0: tensor<f32>):
    "stablehlo.return"(%a0) : (tensor<f32>) -> ()
  }) {dimensions = array<i64: 0>} : (tensor<2x3xf32>, tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>, %s: tensor<f32>) {
  // expected-error @+1 {{needs positive strides and dilations}}
  %0 = "stablehlo.reduce_window"(%v, %s) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    "stablehlo.return"(%a0) : (tensor<f32>) -> ()
  }) {window_dimensions = array<i64: 2>, window_strides = array<i64: 0>} : (tensor<3xf32>, tensor<f32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%m: tensor<2x3xf32>, %i: tensor<i32>) {
  // expected-error @+1 {{has updates of shape [2, 3], which do not fit}}
  %0 = "stablehlo.scatter"(%m, %i, %m) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    "stablehlo.return"(%a0) : (tensor<f32>) -> ()
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 0>} : (tensor<2x3xf32>, tensor<i32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%v: tensor<3xf32>) {
  // expected-error @+1 {{needs its comparator to have the type}}
  %0 = "stablehlo.sort"(%v) ({
  ^bb0(%a0: tensor<f32>, %a1: tensor<f32>):
    "stablehlo.return"(%a0) : (tensor<f32>) -> ()
  }) : (tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @f(%p: tensor<i1>) {
  // expected-error @+1 {{needs 2 regions, but has 1}}
  %0 = "stablehlo.if"(%p) ({
    "stablehlo.return"(%p) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @f(%p: tensor<i1>) {
  // expected-error @+1 {{needs a 'tensor<i32>' to choose by}}
  %0 = "stablehlo.case"(%p) ({
    "stablehlo.return"(%p) : (tensor<i1>) -> ()
  }) : (tensor<i1>) -> tensor<i1>
  return
}

// -----

func.func @f(%s: tensor<f32>) {
  // expected-error @+1 {{needs its cond to have the type}}
  %0 = "stablehlo.while"(%s) ({
  ^bb0(%a0: tensor<f32>):
    "stablehlo.return"(%a0) : (tensor<f32>) -> ()
  }, {
  ^bb0(%a0: tensor<f32>):
    "stablehlo.return"(%a0) : (tensor<f32>) -> ()
  }) : (tensor<f32>) -> tensor<f32>
  return
}
