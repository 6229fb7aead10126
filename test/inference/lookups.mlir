// RUN: tf-opt %s -tf-join-sharded-lookups -tf-remove-dead-ops --check-semantics | filecheck %s

!ids = tensor<4xi32>
!part = tensor<?xi32>
!rows = tensor<?x2xf32>

// CHECK-LABEL: func @two_shards(
// CHECK-NOT: Dynamic
// CHECK: %[[TABLE:.*]] = "tf.ConcatV2"(%arg0, %arg1,
// CHECK: "tf.GatherV2"(%[[TABLE]],
// CHECK-NEXT: return
func.func @two_shards(%even: tensor<3x2xf32>, %odd: tensor<2x2xf32>) -> !rows {
  %places = "tf.Const"() {value = dense<[0, 1, 2, 3]> : !ids} : () -> !ids
  %shards = "tf.Const"() {value = dense<[1, 0, 0, 1]> : !ids} : () -> !ids
  %ids = "tf.Const"() {value = dense<[1, 2, 0, 0]> : !ids} : () -> !ids
  %p:2 = "tf.DynamicPartition"(%places, %shards) : (!ids, !ids) -> (!part, !part)
  %i:2 = "tf.DynamicPartition"(%ids, %shards) : (!ids, !ids) -> (!part, !part)
  %0 = "tf.Gather"(%even, %i#0) : (tensor<3x2xf32>, !part) -> !rows
  %1 = "tf.Gather"(%odd, %i#1) : (tensor<2x2xf32>, !part) -> !rows
  %2 = "tf.DynamicStitch"(%p#0, %p#1, %0, %1) : (!part, !part, !rows, !rows) -> !rows
  return %2 : !rows
}

// CHECK-LABEL: func @reordered(
// CHECK: "tf.DynamicStitch"
func.func @reordered(%even: tensor<3x2xf32>, %odd: tensor<2x2xf32>) -> !rows {
  %places = "tf.Const"() {value = dense<[3, 2, 1, 0]> : !ids} : () -> !ids
  %shards = "tf.Const"() {value = dense<[1, 0, 0, 1]> : !ids} : () -> !ids
  %p:2 = "tf.DynamicPartition"(%places, %shards) : (!ids, !ids) -> (!part, !part)
  %i:2 = "tf.DynamicPartition"(%shards, %shards) : (!ids, !ids) -> (!part, !part)
  %0 = "tf.Gather"(%even, %i#0) : (tensor<3x2xf32>, !part) -> !rows
  %1 = "tf.Gather"(%odd, %i#1) : (tensor<2x2xf32>, !part) -> !rows
  %2 = "tf.DynamicStitch"(%p#0, %p#1, %0, %1) : (!part, !part, !rows, !rows) -> !rows
  return %2 : !rows
}
