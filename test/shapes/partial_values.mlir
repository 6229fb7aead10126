// RUN: tf-opt %s -tf-shape-inference --check-semantics | filecheck %s
// RUN: tf-opt %s --input-shapes image=5,?,? -tf-shape-inference | filecheck %s --check-prefix=FIXED
// RUN: tf-opt %s '-tf-shape-inference=input-arg-shapes=5,?,4' | filecheck %s --check-prefix=FIXED
// RUN: not tf-opt %s --input-shapes imag=5 2>&1 | filecheck %s --check-prefix=NAME
// RUN: not tf-opt %s --input-shapes image=5,9,4 2>&1 | filecheck %s --check-prefix=MISFIT
// RUN: not tf-opt %s --input-shapes image=5,x 2>&1 | filecheck %s --check-prefix=SIZE

// CHECK: -> tensor<?x12xf32>
// FIXED: (%arg0: tensor<5x3x4xf32>) -> tensor<5x12xf32>
// NAME: no input is named 'imag'; did you mean 'image'?
// MISFIT: shape [5,9,4] does not fit the input, of type 'tensor<?x3x4xf32>'
// SIZE: bad size 'x'
func.func @main(%x: tensor<?x3x4xf32>) -> tensor<*xf32> attributes {tf.entry_function = {inputs = "image:0", outputs = "flat"}} {
  %shape = "tf.Shape"(%x) : (tensor<?x3x4xf32>) -> tensor<*xi32>
  %size:3 = "tf.Unpack"(%shape) : (tensor<*xi32>) -> (tensor<*xi32>, tensor<*xi32>, tensor<*xi32>)
  %area = "tf.Mul"(%size#1, %size#2) : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  %flat = "tf.Pack"(%size#0, %area) : (tensor<*xi32>, tensor<*xi32>) -> tensor<*xi32>
  %r = "tf.Reshape"(%x, %flat) : (tensor<?x3x4xf32>, tensor<*xi32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}
