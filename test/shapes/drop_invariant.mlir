// RUN: tf-opt %s -tf-shape-inference --check-semantics | filecheck %s --check-prefix=STATED
// RUN: tf-opt %s -tf-drop-while-shape-invariant-in-device-cluster -tf-shape-inference --check-semantics | filecheck %s --check-prefix=STATED
// RUN: tf-opt %s -tf-drop-while-shape-invariant -tf-shape-inference --check-semantics | filecheck %s

// STATED: @main({{.*}}) -> (tensor<*xf32>, tensor<2xf32>)
// CHECK: @main({{.*}}) -> (tensor<2xf32>, tensor<2xf32>)
func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) -> (tensor<*xf32>, tensor<*xf32>) {
  %r = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<*xf32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<*xf32>):
    "tf.Yield"(%a) : (tensor<*xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<2xf32>) -> tensor<*xf32>
  %after = "tf.Neg"(%r) : (tensor<*xf32>) -> tensor<*xf32>
  return %r, %after : tensor<*xf32>, tensor<*xf32>
}
