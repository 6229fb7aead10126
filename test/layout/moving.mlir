// RUN: tf-opt %s -tf-move-transposes=direction=begin --check-semantics | filecheck %s --check-prefix=BEGIN
// RUN: tf-opt %s -tf-move-transposes=direction=end --check-semantics | filecheck %s --check-prefix=END

!t = tensor<2x2x2xf32>

// BEGIN-LABEL: func @far
// BEGIN:         "tf.Transpose"(%arg0
// BEGIN-NOT:     "tf.Transpose"
// BEGIN:         return
func.func @far(%x: !t) -> !t {
  %order = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.Sin"(%x) : (!t) -> !t
  %1 = "tf.Sin"(%0) : (!t) -> !t
  %2 = "tf.Sin"(%1) : (!t) -> !t
  %3 = "tf.Sin"(%2) : (!t) -> !t
  %4 = "tf.Sin"(%3) : (!t) -> !t
  %5 = "tf.Sin"(%4) : (!t) -> !t
  %6 = "tf.Sin"(%5) : (!t) -> !t
  %7 = "tf.Sin"(%6) : (!t) -> !t
  %8 = "tf.Sin"(%7) : (!t) -> !t
  %9 = "tf.Sin"(%8) : (!t) -> !t
  %10 = "tf.Sin"(%9) : (!t) -> !t
  %11 = "tf.Sin"(%10) : (!t) -> !t
  %y = "tf.Transpose"(%11, %order) : (!t, tensor<3xi32>) -> !t
  return %y : !t
}

// No two of these undo each other, and at most two are left.
// END-LABEL: func @several
// END:         "tf.Sin"(%arg0)
// END:         "tf.Cos"
// END-COUNT-2: "tf.Transpose"
// END-NEXT:    return
func.func @several(%x: !t) -> !t {
  %turn = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %swap = "tf.Const"() {value = dense<[1, 0, 2]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%x, %turn) : (!t, tensor<3xi32>) -> !t
  %1 = "tf.Sin"(%0) : (!t) -> !t
  %2 = "tf.Transpose"(%1, %swap) : (!t, tensor<3xi32>) -> !t
  %3 = "tf.Transpose"(%2, %turn) : (!t, tensor<3xi32>) -> !t
  %4 = "tf.Cos"(%3) : (!t) -> !t
  return %4 : !t
}
