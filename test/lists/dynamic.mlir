// RUN: tf-opt %s -tf-lists-pipeline=dynamic=true --check-semantics | filecheck %s

// One list is stacked, and takes its elements' size from the first write. The other is the concat so far.
// CHECK-LABEL: func @open
// CHECK-NOT: TensorList
// CHECK: "tf.WhileRegion"
// CHECK: "tf.BroadcastTo"
// CHECK: "tf.SelectV2"
// CHECK: "tf.ConcatV2"({{.*}} : (tensor<?x2xf32>, tensor<?x2xf32>, tensor<i32>)
// CHECK-NOT: TensorList
func.func @open(%x: tensor<?x2xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %none = "tf.Const"() {value = dense<> : tensor<0xi64>} : () -> tensor<0xi64>
  %reserved = "tf.TensorListReserve"(%any, %three) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %empty = "tf.TensorListReserve"(%any, %zero) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %count, %a, %b = "tf.WhileRegion"(%zero, %reserved, %empty) ({
  ^bb0(%i: tensor<i32>, %first: tensor<!tf_type.variant<tensor<*xf32>>>, %second: tensor<!tf_type.variant<tensor<*xf32>>>):
    %less = "tf.Less"(%i, %three) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%less) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %first: tensor<!tf_type.variant<tensor<*xf32>>>, %second: tensor<!tf_type.variant<tensor<*xf32>>>):
    %set = "tf.TensorListSetItem"(%first, %i, %x) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
    %longer = "tf.TensorListSetItem"(%second, %i, %x) {resize_if_index_out_of_bounds = true} : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
    %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %set, %longer) : (tensor<i32>, tensor<!tf_type.variant<tensor<*xf32>>>, tensor<!tf_type.variant<tensor<*xf32>>>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<!tf_type.variant<tensor<*xf32>>>, tensor<!tf_type.variant<tensor<*xf32>>>) -> (tensor<i32>, tensor<!tf_type.variant<tensor<*xf32>>>, tensor<!tf_type.variant<tensor<*xf32>>>)
  %stacked = "tf.TensorListStack"(%a, %any) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<*xf32>
  %joined, %lengths = "tf.TensorListConcatV2"(%b, %any, %none) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<0xi64>) -> (tensor<*xf32>, tensor<?xi64>)
  return %stacked, %joined : tensor<*xf32>, tensor<*xf32>
}

// Its elements may differ, so it stays, and says what they share.
// CHECK-LABEL: func @stays
// CHECK: %[[SHAPE:.*]] = "tf.Const"() <{value = dense<[-1, 2]>
// CHECK: "tf.TensorListReserve"(%[[SHAPE]]
func.func @stays(%x: tensor<?x2xf32>, %y: tensor<?x2xf32>, %p: tensor<i1>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %i = "tf.Cast"(%p) : (tensor<i1>) -> tensor<i32>
  %empty = "tf.TensorListReserve"(%any, %two) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %a = "tf.TensorListSetItem"(%empty, %zero, %x) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %b = "tf.TensorListSetItem"(%a, %i, %y) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %item = "tf.TensorListGetItem"(%b, %zero, %any) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<i32>) -> tensor<*xf32>
  return %item : tensor<*xf32>
}
