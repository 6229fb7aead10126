// RUN: tf-opt %s -sccp --check-semantics | filecheck %s

!i = tensor<i32>

// CHECK-LABEL: func @through_call
// CHECK:       %[[SIX:.*]] = "tf.Const"() <{value = dense<6>
// CHECK:       "tf.AddV2"(%[[SIX]], %arg0)
func.func @through_call(%x: !i) -> !i {
  %three = "tf.Const"() {value = dense<3> : !i} : () -> !i
  %0 = func.call @twice(%three) : (!i) -> !i
  %1 = "tf.AddV2"(%0, %x) : (!i, !i) -> !i
  return %1 : !i
}
// CHECK-LABEL: func private @twice
// CHECK-NEXT:  dense<6>
// CHECK-NEXT:  return
func.func private @twice(%x: !i) -> !i {
  %0 = "tf.AddV2"(%x, %x) : (!i, !i) -> !i
  return %0 : !i
}

// Two callers disagree, and anyone may call a public function.
// CHECK-LABEL: func @two_callers
// CHECK-LABEL: func private @negated
// CHECK-NEXT:  "tf.Neg"(%arg0)
// CHECK-LABEL: func @open
// CHECK-NEXT:  "tf.Neg"(%arg0)
func.func @two_callers() -> (!i, !i, !i) {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %two = "tf.Const"() {value = dense<2> : !i} : () -> !i
  %0 = func.call @negated(%one) : (!i) -> !i
  %1 = func.call @negated(%two) : (!i) -> !i
  %2 = func.call @open(%two) : (!i) -> !i
  return %0, %1, %2 : !i, !i, !i
}
func.func private @negated(%x: !i) -> !i {
  %0 = "tf.Neg"(%x) : (!i) -> !i
  return %0 : !i
}
func.func @open(%x: !i) -> !i {
  %0 = "tf.Neg"(%x) : (!i) -> !i
  return %0 : !i
}

// The second variable stays 1 only because the branch that would change it is never taken. The counter varies.
// CHECK-LABEL: func @loop
// CHECK:       %[[ONE:.*]] = "tf.Const"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>{{[[:space:]]+}}%[[LOOP:.*]]:2 = "tf.WhileRegion"
// CHECK:       return %[[LOOP]]#0, %[[ONE]]
func.func @loop(%n: !i) -> (!i, !i) {
  %one = "tf.Const"() {value = dense<1> : !i} : () -> !i
  %0:2 = "tf.WhileRegion"(%one, %one) ({
  ^bb0(%i: !i, %k: !i):
    %go = "tf.Less"(%i, %n) : (!i, !i) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !i, %k: !i):
    %same = "tf.Equal"(%k, %one) : (!i, !i) -> tensor<i1>
    %kept = "tf.IfRegion"(%same) ({
      "tf.Yield"(%k) : (!i) -> ()
    }, {
      "tf.Yield"(%i) : (!i) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !i
    %next = "tf.AddV2"(%i, %kept) : (!i, !i) -> !i
    "tf.Yield"(%next, %kept) : (!i, !i) -> ()
  }) {is_stateless = true} : (!i, !i) -> (!i, !i)
  return %0#0, %0#1 : !i, !i
}
