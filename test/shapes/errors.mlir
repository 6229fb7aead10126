// RUN: tf-opt %s -split-input-file -tf-shape-inference -tf-drop-while-shape-invariant -verify-diagnostics

func.func @operands(%x: tensor<2x3xf32>) {
  %a = "tf.Neg"(%x) : (tensor<2x3xf32>) -> tensor<*xf32>
  // expected-error@+1 {{'tf.MatMul' op cannot multiply matrices of shapes [2,3] and [2,3]}}
  %b = "tf.MatMul"(%a, %a) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  // expected-error@+1 {{gives shape [2,3] for result #0, of type 'tensor<7xf32>'}}
  %c = "tf.Relu"(%a) : (tensor<*xf32>) -> tensor<7xf32>
  // expected-error@+1 {{passes a tensor of shape [2,3] for an argument of type 'tensor<4xf32>'}}
  "tf.PartitionedCall"(%a) {f = @callee} : (tensor<*xf32>) -> ()
  return
}
func.func private @callee(%x: tensor<4xf32>) {
  return
}

// -----

func.func @changes_shape(%x: tensor<2xf32>, %p: tensor<i1>) {
  // expected-error@+1 {{needs 'shape_invariant': variable #0 goes from 'tensor<2xf32>' to 'tensor<3xf32>'}}
  %r = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<?xf32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<?xf32>):
    %b = "tf.Grow"(%a) : (tensor<?xf32>) -> tensor<?xf32>
    "tf.Yield"(%b) : (tensor<?xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<3xf32>
  return
}
