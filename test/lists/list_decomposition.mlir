// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-tensor-list-ops-decomposition | filecheck %s

// The size goes at the end of each signature.
// CHECK-LABEL: func @main
// CHECK: %[[LOOP:.*]]:3 = "tf.While"
// CHECK-SAME: -> (tensor<4x2xf32>, tensor<i32>, tensor<1xi32>)
// CHECK: %[[CASE:.*]]:2 = "tf.Case"(%arg0, %[[LOOP]]#0, %[[LOOP]]#2)
// A list that is not full is stacked without its spare rows.
// CHECK: %[[SIZES:.*]] = "tf.ConcatV2"(%[[CASE]]#1
// CHECK: "tf.Slice"(%[[CASE]]#0, %{{.*}}, %[[SIZES]])
func.func @main(%n: tensor<i32>) -> tensor<?x2xf32> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %most = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %empty = "tf.EmptyTensorList"(%shape, %most) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %full, %left = "tf.While"(%empty, %n) {cond = @more, body = @push, is_stateless = true} : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>) -> (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>)
  %chosen = "tf.Case"(%n, %full) {branches = [@keep, @pop], is_stateless = true} : (tensor<i32>, tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %all = "tf.TensorListStack"(%chosen, %shape) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<1xi32>) -> tensor<?x2xf32>
  return %all : tensor<?x2xf32>
}
// CHECK: func @more(%arg0: tensor<4x2xf32>, %arg1: tensor<i32>, %arg2: tensor<1xi32>) -> tensor<i32>
func.func @more(%list: tensor<!tf_type.variant<tensor<2xf32>>>, %n: tensor<i32>) -> tensor<i32> {
  return %n : tensor<i32>
}
// CHECK: func @push
// CHECK: %[[BUFFER:.*]] = "tf.XlaDynamicUpdateSlice"(%arg0
// CHECK: %[[SIZE:.*]] = "tf.AddV2"(%arg2
// CHECK: return %[[BUFFER]], %{{.*}}, %[[SIZE]]
func.func @push(%list: tensor<!tf_type.variant<tensor<2xf32>>>, %n: tensor<i32>) -> (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>) {
  %item = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %longer = "tf.TensorListPushBack"(%list, %item) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %left = "tf.Sub"(%n, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %longer, %left : tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>
}
// CHECK: func @keep(%arg0: tensor<4x2xf32>, %arg1: tensor<1xi32>) -> (tensor<4x2xf32>, tensor<1xi32>)
func.func @keep(%list: tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<!tf_type.variant<tensor<2xf32>>> {
  return %list : tensor<!tf_type.variant<tensor<2xf32>>>
}
func.func @pop(%list: tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<!tf_type.variant<tensor<2xf32>>> {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %rest, %item = "tf.TensorListPopBack"(%list, %shape) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<1xi32>) -> (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<2xf32>)
  return %rest : tensor<!tf_type.variant<tensor<2xf32>>>
}

// -----

// CHECK-LABEL: func @main
// CHECK: %[[LOOP:.*]]:3 = "tf.WhileRegion"
// CHECK: ^bb0(%{{.*}}: tensor<3x2xf32>, %{{.*}}: tensor<i1>, %{{.*}}: tensor<1xi32>)
// CHECK: %[[SHAPE:.*]] = "tf.Const"() <{value = dense<2> : tensor<1xi64>}>
// CHECK: return %[[LOOP]]#0, %[[SHAPE]]
func.func @main(%x: tensor<3x2xf32>, %p: tensor<i1>, %i: tensor<i32>) -> (tensor<3x2xf32>, tensor<1xi64>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %list = "tf.TensorListFromTensor"(%x, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %last, %q = "tf.WhileRegion"(%list, %p) ({
  ^bb0(%a: tensor<!tf_type.variant<tensor<2xf32>>>, %b: tensor<i1>):
    "tf.Yield"(%b) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<!tf_type.variant<tensor<2xf32>>>, %b: tensor<i1>):
    %item = "tf.Const"() {value = dense<1.0> : tensor<2xf32>} : () -> tensor<2xf32>
    %set = "tf.TensorListSetItem"(%a, %i, %item) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
    %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
    "tf.Yield"(%set, %no) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i1>) -> ()
  }) {is_stateless = true} : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i1>) -> (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i1>)
  %all = "tf.TensorListStack"(%last, %shape) : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<1xi32>) -> tensor<3x2xf32>
  %sizes = "tf.TensorListElementShape"(%last) : (tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<1xi64>
  return %all, %sizes : tensor<3x2xf32>, tensor<1xi64>
}

// -----

// Lists of two sizes need two callees.
// CHECK-LABEL: func @main
// CHECK-DAG: func private @{{.*}}(%arg0: tensor<3x2xf32>, %arg1: tensor<1xi32>) -> tensor<i32>
// CHECK-DAG: func private @{{.*}}(%arg0: tensor<5x2xf32>, %arg1: tensor<1xi32>) -> tensor<i32>
func.func @main(%x: tensor<3x2xf32>, %y: tensor<5x2xf32>) -> (tensor<i32>, tensor<i32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %a = "tf.TensorListFromTensor"(%x, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %b = "tf.TensorListFromTensor"(%y, %shape) : (tensor<5x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  %m = "tf.PartitionedCall"(%a) {f = @length} : (tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<i32>
  %n = "tf.PartitionedCall"(%b) {f = @length} : (tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<i32>
  return %m, %n : tensor<i32>, tensor<i32>
}
func.func private @length(%list: tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<i32> {
  %n = "tf.TensorListLength"(%list) : (tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<i32>
  return %n : tensor<i32>
}

// -----

func.func @main(%n: tensor<i32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  // expected-error @+1 {{unknown max element count}}
  %list = "tf.TensorListReserve"(%shape, %n) : (tensor<1xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  return
}

// -----

func.func @main(%x: tensor<3x2xf32>, %i: tensor<i32>, %item: tensor<2xf32>) {
  %shape = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %list = "tf.TensorListFromTensor"(%x, %shape) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  // expected-error @+1 {{may make its list longer}}
  %set = "tf.TensorListSetItem"(%list, %i, %item) {resize_if_index_out_of_bounds = true} : (tensor<!tf_type.variant<tensor<2xf32>>>, tensor<i32>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<2xf32>>>
  return
}

// -----

func.func @main(%list: tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<i32> {
  // expected-error @+1 {{found operation on unknown tensor list}}
  %n = "tf.TensorListLength"(%list) : (tensor<!tf_type.variant<tensor<2xf32>>>) -> tensor<i32>
  return %n : tensor<i32>
}
