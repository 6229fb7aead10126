// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @six_into_five(%x: tensor<2x3xf32>, %shape: tensor<1xi32>) {
  // expected-error @+1 {{number of elements to match 'tensor' number of elements, but got 5 and 6}}
  %0 = "tf.Reshape"(%x, %shape) : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<5xf32>
  return
}

func.func @rows_of_four(%x: tensor<2x3xf32>) {
  %shape = "tf.Const"() {value = dense<[-1, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{be a multiple of 4, but got 6}}
  %0 = "tf.Reshape"(%x, %shape) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<?x4xf32>
  return
}

func.func @not_turned(%x: tensor<2x3xf32>) {
  %order = "tf.Const"() {value = dense<[-1, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{requires y.shape[0] (2) to be equal to x.shape[perm[1]] (3)}}
  %0 = "tf.Transpose"(%x, %order) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return
}

func.func @differ_on_two_axes(%x: tensor<2x3xf32>, %y: tensor<4x5xf32>, %axis: tensor<i32>) {
  // expected-error @+1 {{expected dimension at index 1: 3}}
  %0 = "tf.ConcatV2"(%x, %y, %axis) : (tensor<2x3xf32>, tensor<4x5xf32>, tensor<i32>) -> tensor<*xf32>
  return
}

func.func @parts_too_short(%x: tensor<7xf32>) {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %sizes = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  // expected-error @+1 {{split sizes must sum up to the dimension size along split dimension, found 5 vs 7}}
  %0:2 = "tf.SplitV"(%x, %sizes, %axis) : (tensor<7xf32>, tensor<2xi32>, tensor<i32>) -> (tensor<2xf32>, tensor<3xf32>)
  return
}

func.func @past_the_end(%x: tensor<3xf32>) {
  %two = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{requires 0 <= begin[i] <= begin[i] + size[i] <= Di}}
  %0 = "tf.Slice"(%x, %two, %two) : (tensor<3xf32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xf32>
  return
}

func.func @two_ellipses(%x: tensor<3xf32>, %at: tensor<3xi32>) {
  // expected-error @+1 {{cannot have multiple ellipses}}
  %0 = "tf.StridedSlice"(%x, %at, %at, %at) {ellipsis_mask = 5} : (tensor<3xf32>, tensor<3xi32>, tensor<3xi32>, tensor<3xi32>) -> tensor<*xf32>
  return
}

func.func @batch_kept(%x: tensor<8x1x1x1xf32>, %crops: tensor<2x2xi32>) {
  // expected-error @+1 {{but got output batch 8, input batch 8, and block_size 2}}
  %0 = "tf.BatchToSpace"(%x, %crops) {block_size = 2} : (tensor<8x1x1x1xf32>, tensor<2x2xi32>) -> tensor<8x2x2x1xf32>
  return
}

func.func @axis_inside_the_batch(%x: tensor<2x3xf32>, %indices: tensor<2x1xi32>) {
  %axis = "tf.Const"() {value = dense<-2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{requires axis (0) to be greater than or equal to batch_dims (1)}}
  %0 = "tf.GatherV2"(%x, %indices, %axis) {batch_dims = 1} : (tensor<2x3xf32>, tensor<2x1xi32>, tensor<i32>) -> tensor<*xf32>
  return
}

func.func @gap(%x: tensor<f32>) {
  %row = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{missing index 0}}
  %0 = "tf.DynamicStitch"(%row, %x) : (tensor<i32>, tensor<f32>) -> tensor<4xf32>
  return
}

// -----

// TensorFlow runs the gap, and loads a branch that is meant for another shape.
module attributes {tf.versions = {}} {
  func.func @main(%x: tensor<f32>, %y: tensor<2x3xf32>) {
    %row = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %0 = "tf.DynamicStitch"(%row, %x) : (tensor<i32>, tensor<f32>) -> tensor<4xf32>
    return
  }
  func.func private @branch(%x: tensor<2x3xf32>) {
    %0 = "tf.Squeeze"(%x) {squeeze_dims = [3]} : (tensor<2x3xf32>) -> tensor<*xf32>
    return
  }
  func.func @always_runs(%x: tensor<2x3xf32>) {
    // expected-error @+1 {{squeeze dimension 3 not in [-2, 2)}}
    %0 = "tf.Squeeze"(%x) {squeeze_dims = [3]} : (tensor<2x3xf32>) -> tensor<*xf32>
    return
  }
}
