// RUN: tf-opt %s -loop-invariant-code-motion --check-semantics | filecheck %s
// RUN: tf-opt %s -convert-tf-control-flow-to-scf -loop-invariant-code-motion | filecheck %s

// The division may fail, and the loop may not run.
// CHECK:      "tf.Square"
// CHECK-NEXT: "tf.Neg"
// CHECK-NEXT: {{tf.WhileRegion|scf.while}}
// CHECK:      "tf.FloorDiv"
!i = tensor<i32>
func.func @main(%n: !i, %d: !i) -> !i {
  %0 = "tf.WhileRegion"(%d) ({
  ^bb0(%i: !i):
    %end = "tf.Square"(%n) : (!i) -> !i
    %go = "tf.Greater"(%i, %end) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i):
    %down = "tf.Neg"(%d) : (!i) -> !i
    %step = "tf.FloorDiv"(%down, %d) : (!i, !i) -> !i
    %next = "tf.AddV2"(%i, %step) : (!i, !i) -> !i
    "tf.Yield"(%next) : (!i) -> ()
  }) {is_stateless = true} : (!i) -> !i
  return %0 : !i
}
