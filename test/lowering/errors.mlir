// RUN: tf-opt %s -tf-to-stablehlo -split-input-file -verify-diagnostics

// Every op that is left is listed, but not one that nothing needs, nor one that only follows from another.
func.func @main(%x: tensor<3xf32>, %n: tensor<1xi32>) -> (tensor<3xf32>, tensor<*xf32>, tensor<3xi64>) {
  %unused = "tf.AsString"(%x) : (tensor<3xf32>) -> tensor<3x!tf_type.string>
  // expected-error @+1 {{'tf.MyOp' op cannot be lowered: it is not an op of TensorFlow's}}
  %0 = "tf.MyOp"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  // expected-error @+1 {{'tf.Tile' op cannot be lowered: an operand of type 'tensor<1xi32>' must be a constant}}
  %1 = "tf.Tile"(%0, %n) : (tensor<3xf32>, tensor<1xi32>) -> tensor<*xf32>
  %2 = "tf.Tanh"(%1) : (tensor<*xf32>) -> tensor<*xf32>
  // expected-error @+1 {{'tf.AsString' op cannot be lowered: StableHLO has no values of type '!tf_type.string'}}
  %3 = "tf.AsString"(%x) : (tensor<3xf32>) -> tensor<3x!tf_type.string>
  // expected-error @+1 {{'tf.StringToHashBucketFast' op cannot be lowered: StableHLO has no values of type}}
  %4 = "tf.StringToHashBucketFast"(%3) {num_buckets = 4} : (tensor<3x!tf_type.string>) -> tensor<3xi64>
  return %0, %2, %4 : tensor<3xf32>, tensor<*xf32>, tensor<3xi64>
}

// -----

// expected-error @+2 {{input 'images' has the type 'tensor<?x8xf32>', and StableHLO has no open dimensions}}
// expected-note @+1 {{give the sizes: --input-shapes images=N,8}}
func.func @main(%x: tensor<?x8xf32>) -> tensor<?x8xf32> attributes {tf.entry_function = {inputs = "images", outputs = "out"}} {
  return %x : tensor<?x8xf32>
}

// -----

func.func @main(%x: tensor<3xf32>) {
  // expected-error @+1 {{'tf.XlaSendToHost' op cannot be lowered: it has state, and no lowering}}
  "tf.XlaSendToHost"(%x) {key = "k"} : (tensor<3xf32>) -> ()
  return
}

// -----

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{@main is recursive}}
  %0 = func.call @main(%x) : (tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

// -----

func.func @main(%p: tensor<i1>, %x: tensor<2xf32>, %y: tensor<3xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{its branches give 'tensor<2xf32>' and 'tensor<3xf32>', but shapes must be static}}
  %0 = "tf.IfRegion"(%p) ({
    "tf.Yield"(%x) : (tensor<2xf32>) -> ()
  }, {
    "tf.Yield"(%y) : (tensor<3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @main(%n: tensor<i32>, %x: tensor<1xf32>) -> tensor<?xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{a loop variable goes from 'tensor<1xf32>' to 'tensor<2xf32>' in each step}}
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%grown: tensor<?xf32>):
    %size = "tf.Size"(%grown) : (tensor<?xf32>) -> tensor<i32>
    %p = "tf.Less"(%size, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%grown: tensor<?xf32>):
    %more = "tf.ConcatV2"(%grown, %x, %zero) : (tensor<?xf32>, tensor<1xf32>, tensor<i32>) -> tensor<?xf32>
    "tf.Yield"(%more) : (tensor<?xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<1xf32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}

// -----

func.func @main(%x: tensor<3xi1>) -> tensor<?x1xi64> {
  // expected-error @+1 {{'tf.Where' op cannot be lowered: the size of an output depends on how much it finds}}
  %0 = "tf.Where"(%x) : (tensor<3xi1>) -> tensor<?x1xi64>
  // expected-note @+1 {{pad the output to a fixed size}}
  return %0 : tensor<?x1xi64>
}

// -----

func.func @main(%v: tensor<!tf_type.resource>) -> tensor<*xf32> {
  // expected-error @+1 {{the variable 'arg0' does not hold numbers of a static shape}}
  %0 = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// -----

func.func @main(%x: tensor<f32>, %p: tensor<i1>) -> tensor<f32> {
  %0 = tf_executor.graph {
    // expected-error @+1 {{run -tf-functionalize-control-flow first}}
    %no, %yes, %c = tf_executor.Switch %x, %p : tensor<f32>
    %y, %which, %d = tf_executor.Merge %no, %yes : tensor<f32>
    tf_executor.fetch %y : tensor<f32>
  }
  return %0 : tensor<f32>
}
