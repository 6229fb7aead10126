// RUN: tf-opt %s -tf-lower-lists='dynamic uniform strict' -verify-diagnostics --check-semantics | filecheck %s
// RUN: not tf-opt %s -tf-lower-lists='dynamic strict' 2>&1 | filecheck %s --check-prefix=UNPROVEN

!list = tensor<!tf_type.variant<tensor<?x2xf32>>>
!item = tensor<?x2xf32>
!n = tensor<i32>

// CHECK-NOT: TensorList
// CHECK: "tf.While"
// CHECK-NOT: TensorList
// UNPROVEN: its elements, of shape [?,2], may differ from each other
func.func @main(%x: !item) -> !item {
  %shape = "tf.Const"() {value = dense<[-1, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %two = "tf.Const"() {value = dense<2> : !n} : () -> !n
  %three = "tf.Const"() {value = dense<3> : !n} : () -> !n
  // expected-warning@+1 {{its elements are taken to have one shape}}
  %blank = "tf.TensorListReserve"(%shape, %three) : (tensor<2xi32>, !n) -> !list
  %0:3 = "tf.While"(%three, %x, %blank) {cond = @cond, body = @body, is_stateless = true} : (!n, !item, !list) -> (!n, !item, !list)
  %1 = "tf.TensorListGetItem"(%0#2, %two, %shape) : (!list, !n, tensor<2xi32>) -> !item
  return %1 : !item
}
func.func private @cond(%left: !n, %x: !item, %list: !list) -> !n {
  return %left : !n
}
func.func private @body(%left: !n, %x: !item, %list: !list) -> (!n, !item, !list) {
  %one = "tf.Const"() {value = dense<1> : !n} : () -> !n
  %index = "tf.Sub"(%left, %one) : (!n, !n) -> !n
  %y = "tf.Tanh"(%x) : (!item) -> !item
  %0 = "tf.TensorListSetItem"(%list, %index, %y) : (!list, !n, !item) -> !list
  return %index, %y, %0 : !n, !item, !list
}
