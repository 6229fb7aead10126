// RUN: tf-opt %s -tf-remove-checks -verify-diagnostics | filecheck %s

!t = tensor<2xf32>

// CHECK-LABEL: func @main
// CHECK-NEXT:    %[[Y:.*]] = "tf.Neg"(%arg0)
// CHECK-NEXT:    return %[[Y]]
func.func @main(%x: !t, %p: tensor<i1>) -> !t {
  // expected-warning @+1 {{this Assert is removed, with 2 more checks and prints}}
  "tf.Assert"(%p, %x) : (tensor<i1>, !t) -> ()
  %0 = "tf.CheckNumerics"(%x) {message = "x"} : (!t) -> !t
  %1 = "tf.Print"(%0, %x) : (!t, !t) -> !t
  %2 = "tf.Neg"(%1) : (!t) -> !t
  return %2 : !t
}
