// RUN: tf-opt %s -split-input-file -verify-diagnostics | filecheck %s

// A type that the op does not take.
func.func @f(%s: tensor<!tf_type.string>) {
  // expected-error@+1 {{operand #0 must be tensor of bfloat16 or 16-bit float}}
  %0 = "tf.Relu"(%s) : (tensor<!tf_type.string>) -> tensor<!tf_type.string>
  return
}

// -----

// Types that must agree.
func.func @f(%a: tensor<*xf32>, %b: tensor<*xf16>) {
  // expected-error@+1 {{same element type for operand #0 and operand #1, but got DT_FLOAT and DT_HALF}}
  %0 = "tf.Conv2D"(%a, %b) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<*xf32>, tensor<*xf16>) -> tensor<*xf32>
  return
}

// -----

// An enumeration.
func.func @f(%a: tensor<*xf32>) {
  // expected-error@+1 {{'padding' failed to satisfy constraint: string attribute whose value is SAME, or VALID}}
  %0 = "tf.Conv2D"(%a, %a) {strides = [1, 1, 1, 1], padding = "same"} : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

// An op that only a signature describes: its counts.
func.func @f(%a: tensor<*xf32>) {
  // expected-error@+1 {{expected 2 operands, but found 1}}
  %0 = "tf.Mfcc"(%a) : (tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

// Its types.
func.func @f(%a: tensor<*xf32>) {
  // expected-error@+1 {{operand #1 must be tensor of 32-bit integer values, but got 'tensor<*xf32>'}}
  %0 = "tf.Mfcc"(%a, %a) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return
}

// -----

// Its minimums.
func.func @f(%s: tensor<!tf_type.string>) {
  // expected-error@+1 {{integer attribute whose minimum value is 1}}
  %0 = "tf.StringToHashBucket"(%s) {num_buckets = 0} : (tensor<!tf_type.string>) -> tensor<i64>
  return
}

// -----

// Its enumerations.
func.func @f(%s: tensor<!tf_type.string>) {
  // expected-error@+1 {{string attribute whose value is BYTE, or UTF8_CHAR}}
  %0 = "tf.StringLength"(%s) {unit = "byte"} : (tensor<!tf_type.string>) -> tensor<i32>
  return
}

// -----

// The least length of its lists.
func.func @f() {
  // expected-error@+1 {{requires at least 1 of 'inputs', but has 0}}
  %0 = "tf.AccumulateNV2"() {shape = #tf_type.shape<0>} : () -> tensor<0xf32>
  return
}

// -----

// A handle says what it holds.
func.func @f() {
  // expected-error@+1 {{must have exactly one subtype}}
  %0 = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource>
  return
}

// -----

// A function that an op names.
func.func @f(%a: tensor<2xf32>, %i: tensor<i32>) {
  // expected-error@+1 {{No comparator}}
  %0 = "tf.XlaVariadicSort"(%a, %i) {comparator = @gone, is_stable = true} : (tensor<2xf32>, tensor<i32>) -> tensor<2xf32>
  return
}

// -----

// The variables of a TPU program.
func.func @f(%r: tensor<!tf_type.resource>, %k: tensor<3x!tf_type.string>) {
  // expected-error@+1 {{'device_var_reads_indices' to contain values of at least 0, but got -1 at index 0}}
  "tf.TPUExecuteAndUpdateVariables"(%r, %k) {device_var_reads_indices = [-1], device_var_updates_indices = [-1]} : (tensor<!tf_type.resource>, tensor<3x!tf_type.string>) -> ()
  return
}

// -----

// A graph may have what TensorFlow takes and its dialect does not.
// CHECK: "tf.VarHandleOp"
module attributes {tf.versions = {producer = 27 : i32}} {
  func.func @main(%x: tensor<*xcomplex<f32>>, %i: tensor<i32>) {
    %0 = "tf.Prod"(%x, %i) : (tensor<*xcomplex<f32>>, tensor<i32>) -> tensor<*xcomplex<f32>>
    %1 = "tf.VarHandleOp"() : () -> tensor<!tf_type.resource>
    return
  }
}

// -----

// But not what TensorFlow refuses too.
module attributes {tf.versions = {producer = 27 : i32}} {
  func.func @main(%s: tensor<!tf_type.string>) {
    // expected-error@+1 {{requires attribute 'num_buckets'}}
    %0 = "tf.StringToHashBucket"(%s) : (tensor<!tf_type.string>) -> tensor<i64>
    return
  }
}
