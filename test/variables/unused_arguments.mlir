// RUN: tf-opt %s -tf-remove-unused-arguments --check-semantics | filecheck %s

!t = tensor<f32>

// CHECK-LABEL: func @main
// CHECK-NEXT: %[[R:.*]] = call @outer(%arg1)
// CHECK-NEXT: "tf.If"(%arg2, %arg0, %[[R]])
func.func @main(%a: !t, %b: !t, %p: tensor<i1>) -> !t {
  %0:2 = call @outer(%a, %b) : (!t, !t) -> (!t, !t)
  %1 = "tf.If"(%p, %0#0, %0#1) {then_branch = @branch, else_branch = @branch, is_stateless = true} : (tensor<i1>, !t, !t) -> !t
  return %1 : !t
}

// CHECK-LABEL: func private @outer(%arg0: tensor<f32>) -> tensor<f32>
func.func private @outer(%a: !t, %b: !t) -> (!t, !t) {
  %0 = "tf.LegacyCall"(%a, %b) {f = @inner} : (!t, !t) -> !t
  return %a, %0 : !t, !t
}

// CHECK-LABEL: func private @inner(%arg0: tensor<f32> {tf.arg_name = "b"})
func.func private @inner(%a: !t {tf.arg_name = "a"}, %b: !t {tf.arg_name = "b"}) -> !t {
  %0 = "tf.Neg"(%b) : (!t) -> !t
  return %0 : !t
}

// CHECK-LABEL: func private @branch(%arg0: tensor<f32>, %arg1: tensor<f32>)
func.func private @branch(%a: !t, %b: !t) -> !t {
  return %b : !t
}
