// RUN: tf-opt %s -split-input-file -verify-diagnostics

func.func @f(%a0: tensor<4x4x2xf32>, %a1: tensor<1x1x2x2xf32>) {
  // expected-error @+1 {{requires operands to be 4D tensor}}
  %r = "tf.Conv2D"(%a0, %a1) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<4x4x2xf32>, tensor<1x1x2x2xf32>) -> (tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<1x1x3x2xf32>) {
  // expected-error @+1 {{divisible by the number of filter input channels; found 2 and 3}}
  %r = "tf.Conv2D"(%a0, %a1) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<1x4x4x2xf32>, tensor<1x1x3x2xf32>) -> (tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<1x1x2x2xf32>) {
  // expected-error @+1 {{requires positive strides}}
  %r = "tf.Conv2D"(%a0, %a1) {strides = [1, 1, 0, 1], padding = "SAME"} : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> (tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<1x1x2x2xf32>) {
  // expected-error @+1 {{requires attribute 'explicit_paddings'}}
  %r = "tf.Conv2D"(%a0, %a1) {strides = [1, 1, 1, 1], padding = "EXPLICIT"} : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> (tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<1x1x2x2xf32>) {
  // expected-error @+1 {{requires non negative explicit paddings}}
  %r = "tf.Conv2D"(%a0, %a1) {strides = [1, 1, 1, 1], padding = "EXPLICIT", explicit_paddings = [0, 0, -1, 0, 0, 0, 0, 0]} : (tensor<1x4x4x2xf32>, tensor<1x1x2x2xf32>) -> (tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x2x4x4xf32>, %a1: tensor<1x1x2x5xf32>) {
  // expected-error @+2 {{inferred type(s) 'tensor<1x5x4x4xf32>' are incompatible}}
  // expected-error @+1 {{failed to infer returned types}}
  %r = "tf.Conv2D"(%a0, %a1) {strides = [1, 1, 1, 1], padding = "SAME", data_format = "NCHW"} : (tensor<1x2x4x4xf32>, tensor<1x1x2x5xf32>) -> (tensor<1x4x4x5xf32>)
  return
}

// -----

func.func @f(%a0: tensor<4xi32>, %a1: tensor<1x1x2x2xf32>, %a2: tensor<1x4x4x2xf32>) {
  // expected-error @+1 {{requires result to be 4D tensor}}
  %r = "tf.Conv2DBackpropInput"(%a0, %a1, %a2) {strides = [1, 1, 1, 1], padding = "SAME"} : (tensor<4xi32>, tensor<1x1x2x2xf32>, tensor<1x4x4x2xf32>) -> (tensor<4x4xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<1x4x4x2xf32>, %a2: tensor<4xf32>) {
  // expected-error @+1 {{requires grad to be rank 4}}
  %r = "tf.MaxPoolGrad"(%a0, %a1, %a2) {strides = [1, 1, 1, 1], padding = "SAME", ksize = [1, 1, 1, 1]} : (tensor<1x4x4x2xf32>, tensor<1x4x4x2xf32>, tensor<4xf32>) -> (tensor<1x4x4x2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<3xf32>, %a1: tensor<3xf32>) {
  // expected-error @+1 {{requires value operand to have rank at least two}}
  %r = "tf.BiasAdd"(%a0, %a1) : (tensor<3xf32>, tensor<3xf32>) -> (tensor<3xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<2xf32>) {
  // expected-error @+1 {{found 4 and 2, respectively}}
  %r = "tf.BiasAdd"(%a0, %a1) {data_format = "NCHW"} : (tensor<1x4x4x2xf32>, tensor<2xf32>) -> (tensor<1x4x4x2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<2x2xf32>) {
  // expected-error @+1 {{rank at least three}}
  %r = "tf.BiasAddGrad"(%a0) {data_format = "NCHW"} : (tensor<2x2xf32>) -> (tensor<2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<1x4x4x2xf32>, %a1: tensor<2xf32>, %a2: tensor<2xf32>, %a3: tensor<2x1xf32>, %a4: tensor<2xf32>) {
  // expected-error @+1 {{requires mean to be a 1D float tensor}}
  %r:5 = "tf.FusedBatchNorm"(%a0, %a1, %a2, %a3, %a4) : (tensor<1x4x4x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2x1xf32>, tensor<2xf32>) -> (tensor<1x4x4x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<f32>) {
  // expected-error @+1 {{requires operand to have rank at least 1}}
  %r = "tf.Softmax"(%a0) : (tensor<f32>) -> (tensor<f32>)
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>, %a1: tensor<2x4xf32>) {
  // expected-error @+1 {{broadcast compatible to rank two}}
  %r:2 = "tf.SoftmaxCrossEntropyWithLogits"(%a0, %a1) : (tensor<2x3xf32>, tensor<2x4xf32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<2x3xf32>, %a1: tensor<3xi32>) {
  // expected-error @+1 {{with matching first dimension}}
  %r:2 = "tf.SparseSoftmaxCrossEntropyWithLogits"(%a0, %a1) : (tensor<2x3xf32>, tensor<3xi32>) -> (tensor<*xf32>, tensor<*xf32>)
  return
}

// -----

func.func @f(%a0: tensor<3xi32>) {
  // expected-error @+1 {{requires 1D input of size 4 or size 2}}
  %r = "tf.DataFormatVecPermute"(%a0) : (tensor<3xi32>) -> (tensor<3xi32>)
  return
}

// -----

func.func @f(%a0: tensor<2xf32>) {
  // expected-error @+1 {{range is invalid: [1.500000,1.000000]}}
  %r = "tf.FakeQuantWithMinMaxArgs"(%a0) {min = 1.5 : f32, max = 1.0 : f32} : (tensor<2xf32>) -> (tensor<2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<2xf32>, %a1: tensor<f32>, %a2: tensor<f32>) {
  // expected-error @+1 {{requires num_bits to be between 2 and 16}}
  %r = "tf.FakeQuantWithMinMaxVars"(%a0, %a1, %a2) {num_bits = 17} : (tensor<2xf32>, tensor<f32>, tensor<f32>) -> (tensor<2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<2xf32>, %a1: tensor<2xf32>, %a2: tensor<3xf32>) {
  // expected-error @+1 {{same size as last dimension of inputs}}
  %r = "tf.FakeQuantWithMinMaxVarsPerChannel"(%a0, %a1, %a2) : (tensor<2xf32>, tensor<2xf32>, tensor<3xf32>) -> (tensor<2xf32>)
  return
}

// -----

func.func @f(%a0: tensor<2xf32>, %a1: tensor<f32>, %a2: tensor<2xi32>) {
  // expected-error @+1 {{quantization_axis is not -1, scales must have 1 rank.}}
  %r = "tf.UniformQuantize"(%a0, %a1, %a2) {quantization_min_val = -128, quantization_max_val = 127, quantization_axis = 0} : (tensor<2xf32>, tensor<f32>, tensor<2xi32>) -> (tensor<2x!tf_type.qint8>)
  return
}
