// RUN: tf-opt %s -tf-split-subscripts --check-semantics | filecheck %s

!bounds = tensor<3xi32>

// x[..., None, -1]
// CHECK-LABEL: func @open(
// CHECK: %[[WIDER:.*]] = "tf.ExpandDims"(%arg0,
// CHECK: "tf.GatherV2"(%[[WIDER]], {{.*}} -> tensor<?x1xf32>
// CHECK-NEXT: return
func.func @open(%x: tensor<?x3xf32>) -> tensor<?x1xf32> {
  %begin = "tf.Const"() {value = dense<[0, 0, -1]> : !bounds} : () -> !bounds
  %ones = "tf.Const"() {value = dense<1> : !bounds} : () -> !bounds
  %0 = "tf.StridedSlice"(%x, %begin, %ones, %ones) {ellipsis_mask = 1, new_axis_mask = 2, shrink_axis_mask = 4} : (tensor<?x3xf32>, !bounds, !bounds, !bounds) -> tensor<?x1xf32>
  return %0 : tensor<?x1xf32>
}

// x[..., None, 0:1]
// CHECK-LABEL: func @part(
// CHECK: "tf.StridedSlice"
func.func @part(%x: tensor<?x3xf32>) -> tensor<?x1x1xf32> {
  %begin = "tf.Const"() {value = dense<0> : !bounds} : () -> !bounds
  %ones = "tf.Const"() {value = dense<1> : !bounds} : () -> !bounds
  %0 = "tf.StridedSlice"(%x, %begin, %ones, %ones) {ellipsis_mask = 1, new_axis_mask = 2} : (tensor<?x3xf32>, !bounds, !bounds, !bounds) -> tensor<?x1x1xf32>
  return %0 : tensor<?x1x1xf32>
}
