// RUN: tf-opt %s -cse --check-semantics | filecheck %s

!t = tensor<f32>
!r = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: func @commutative
// CHECK-NEXT: %[[SUM:.*]] = "tf.AddV2"
// CHECK-NEXT: "tf.Sub"(%[[SUM]], %[[SUM]])
func.func @commutative(%a: !t, %b: !t) -> !t {
  %0 = "tf.AddV2"(%a, %b) : (!t, !t) -> !t
  %1 = "tf.AddV2"(%b, %a) : (!t, !t) -> !t
  %unused = "tf.Neg"(%a) : (!t) -> !t
  %2 = "tf.Sub"(%0, %1) : (!t, !t) -> !t
  return %2 : !t
}

// CHECK-LABEL: func @reads_merge_until_a_callee_writes
// CHECK-NEXT: %[[OLD:.*]] = "tf.ReadVariableOp"
// CHECK-NEXT: "tf.PartitionedCall"
// CHECK-NEXT: %[[NEW:.*]] = "tf.ReadVariableOp"
// CHECK-NEXT: return %[[OLD]], %[[OLD]], %[[NEW]]
func.func @reads_merge_until_a_callee_writes(%v: !r, %x: !t) -> (!t, !t, !t) {
  %0 = "tf.ReadVariableOp"(%v) : (!r) -> !t
  %1 = "tf.ReadVariableOp"(%v) : (!r) -> !t
  "tf.PartitionedCall"(%v, %x) {f = @write} : (!r, !t) -> ()
  %2 = "tf.ReadVariableOp"(%v) : (!r) -> !t
  return %0, %1, %2 : !t, !t, !t
}

func.func private @write(%v: !r, %x: !t) {
  "tf.AssignAddVariableOp"(%v, %x) : (!r, !t) -> ()
  return
}

// CHECK-LABEL: func @distinct
// CHECK: return %0, %1, %2, %3
func.func @distinct(%x: !t) -> (!t, !t, !t, !t) {
  %0 = "tf.Placeholder"() : () -> !t
  %1 = "tf.Placeholder"() : () -> !t
  %2 = "tf.LeakyRelu"(%x) {alpha = 0.0 : f32} : (!t) -> !t
  %3 = "tf.LeakyRelu"(%x) {alpha = -0.0 : f32} : (!t) -> !t
  return %0, %1, %2, %3 : !t, !t, !t, !t
}
