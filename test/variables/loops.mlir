// RUN: tf-opt %s -tf-hoist-loop-invariant --check-semantics | filecheck %s --check-prefix=HOIST
// RUN: tf-opt %s -tf-remove-unused-while-results --check-semantics | filecheck %s --check-prefix=TRIM

!i = tensor<i32>
!v = tensor<!tf_type.resource<!i>>

// The division could fail though the loop never runs, and @w changes.
// HOIST:      "tf.ReadVariableOp"(%0)
// HOIST-NEXT: "tf.Mul"
// HOIST-NEXT: "tf.WhileRegion"
// HOIST:        "tf.FloorDiv"
// HOIST-NEXT:   "tf.ReadVariableOp"(%1)

// Only the counter is left: one variable never changes, and nothing uses the other.
// TRIM:     "tf.WhileRegion"(%arg0)
// TRIM:       "tf.Less"(%arg2, %arg1)
// TRIM-NOT:   "tf.Neg"
func.func @main(%start: !i, %end: !i) -> !i {
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v"} : () -> !v
  %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !v
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %r:3 = "tf.WhileRegion"(%start, %end, %one) ({
  ^bb0(%n: !i, %limit: !i, %sign: !i):
    %go = "tf.Less"(%n, %limit) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%n: !i, %limit: !i, %sign: !i):
    %0 = "tf.ReadVariableOp"(%v) : (!v) -> !i
    %1 = "tf.Mul"(%0, %end) : (!i, !i) -> !i
    %2 = "tf.FloorDiv"(%1, %end) : (!i, !i) -> !i
    %3 = "tf.ReadVariableOp"(%w) : (!v) -> !i
    %4 = "tf.AddV2"(%2, %3) : (!i, !i) -> !i
    "tf.AssignVariableOp"(%w, %4) : (!v, !i) -> ()
    %flipped = "tf.Neg"(%sign) : (!i) -> !i
    %next = "tf.AddV2"(%n, %one) : (!i, !i) -> !i
    "tf.Yield"(%next, %limit, %flipped) : (!i, !i, !i) -> ()
  }) {is_stateless = false} : (!i, !i, !i) -> (!i, !i, !i)
  return %r#0 : !i
}
