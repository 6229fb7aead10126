// RUN: tf-opt %s -tf-to-stablehlo | filecheck %s

// The shape changes in each step, and constants say when the loop ends.
// CHECK-LABEL: func.func @main(%arg0: tensor<1xf32>) -> tensor<4xf32>
// CHECK-NOT: stablehlo.while
// CHECK-COUNT-2: "stablehlo.concatenate"
// CHECK-NEXT: return
func.func @growing(%x: tensor<1xf32>) -> tensor<?xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.WhileRegion"(%zero, %x) ({
  ^bb0(%i: tensor<i32>, %grown: tensor<?xf32>):
    %p = "tf.Less"(%i, %two) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %grown: tensor<?xf32>):
    %j = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %more = "tf.ConcatV2"(%grown, %grown, %zero) : (tensor<?xf32>, tensor<?xf32>, tensor<i32>) -> tensor<?xf32>
    "tf.Yield"(%j, %more) : (tensor<i32>, tensor<?xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<i32>, tensor<1xf32>) -> (tensor<i32>, tensor<?xf32>)
  return %0#1 : tensor<?xf32>
}
