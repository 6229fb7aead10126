// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-lower-lists=strict=true --check-semantics | filecheck %s

// The shape comes from the write, and the bound from the counter behind a LogicalAnd and a Minimum.
// CHECK-LABEL: func @decoder
// CHECK: %[[ZEROS:.*]] = "tf.Fill"{{.*}} -> tensor<5x2xf32>
// CHECK: %[[LOOP:.*]]:4 = "tf.WhileRegion"(%{{.*}}, %arg0, %[[ZEROS]], %{{.*}})
// CHECK: "tf.TensorScatterUpdate"
// CHECK: %[[SIZES:.*]] = "tf.Pack"(%[[LOOP]]#3
// CHECK: "tf.Slice"(%[[LOOP]]#2, %{{.*}}, %[[SIZES]]) {{.*}} -> tensor<?x2xf32>
func.func @decoder(%x: tensor<2xf32>, %n: tensor<i32>, %p: tensor<i1>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %five = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> tensor<i32>
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %limit = "tf.Minimum"(%n, %five) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %empty = "tf.TensorListReserve"(%any, %zero) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %count, %last, %full = "tf.WhileRegion"(%zero, %x, %empty) ({
  ^bb0(%i: tensor<i32>, %y: tensor<2xf32>, %list: tensor<!tf_type.variant<tensor<*xf32>>>):
    %less = "tf.Less"(%i, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %both = "tf.LogicalAnd"(%less, %p) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    "tf.Yield"(%both) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %y: tensor<2xf32>, %list: tensor<!tf_type.variant<tensor<*xf32>>>):
    %z = "tf.Tanh"(%y) : (tensor<2xf32>) -> tensor<2xf32>
    %longer = "tf.TensorListSetItem"(%list, %i, %z) {resize_if_index_out_of_bounds = true} : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
    %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %z, %longer) : (tensor<i32>, tensor<2xf32>, tensor<!tf_type.variant<tensor<*xf32>>>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<2xf32>, tensor<!tf_type.variant<tensor<*xf32>>>) -> (tensor<i32>, tensor<2xf32>, tensor<!tf_type.variant<tensor<*xf32>>>)
  %rows = "tf.TensorListStack"(%full, %two) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<1xi32>) -> tensor<*xf32>
  return %rows : tensor<*xf32>
}

// -----

// As in dynamic_decode, a flag that the body computes ends the loop. A push in a branch may not happen.
// CHECK-LABEL: func @flagged
// CHECK: "tf.Fill"{{.*}} -> tensor<3xi32>
func.func @flagged(%p: tensor<i1>) -> tensor<*xi32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %scalar = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
  %empty = "tf.EmptyTensorList"(%scalar, %any) : (tensor<0xi32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xi32>>>
  %count, %ended, %full = "tf.WhileRegion"(%zero, %no, %empty) ({
  ^bb0(%i: tensor<i32>, %done: tensor<i1>, %list: tensor<!tf_type.variant<tensor<*xi32>>>):
    %more = "tf.LogicalNot"(%done) : (tensor<i1>) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %done: tensor<i1>, %list: tensor<!tf_type.variant<tensor<*xi32>>>):
    %maybe = "tf.IfRegion"(%p) ({
      %longer = "tf.TensorListPushBack"(%list, %i) : (tensor<!tf_type.variant<tensor<*xi32>>>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xi32>>>
      "tf.Yield"(%longer) : (tensor<!tf_type.variant<tensor<*xi32>>>) -> ()
    }, {
      "tf.Yield"(%list) : (tensor<!tf_type.variant<tensor<*xi32>>>) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> tensor<!tf_type.variant<tensor<*xi32>>>
    %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %late = "tf.GreaterEqual"(%next, %three) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %finished = "tf.LogicalOr"(%done, %late) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    "tf.Yield"(%next, %finished, %maybe) : (tensor<i32>, tensor<i1>, tensor<!tf_type.variant<tensor<*xi32>>>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<i1>, tensor<!tf_type.variant<tensor<*xi32>>>) -> (tensor<i32>, tensor<i1>, tensor<!tf_type.variant<tensor<*xi32>>>)
  %rows = "tf.TensorListStack"(%full, %any) : (tensor<!tf_type.variant<tensor<*xi32>>>, tensor<i32>) -> tensor<*xi32>
  return %rows : tensor<*xi32>
}

// -----

// CHECK-LABEL: func @in_sight
// CHECK-NEXT: "tf.Const"
// CHECK-NEXT: "tf.ConcatV2"(%arg0, %arg1
func.func @in_sight(%x: tensor<?x2xf32>, %y: tensor<3x2xf32>) -> tensor<?x2xf32> {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %none = "tf.Const"() {value = dense<> : tensor<0xi64>} : () -> tensor<0xi64>
  %empty = "tf.EmptyTensorList"(%any, %any) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %a = "tf.TensorListPushBack"(%empty, %x) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %b = "tf.TensorListPushBack"(%a, %y) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<3x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %joined, %lengths = "tf.TensorListConcatV2"(%b, %any, %none) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<0xi64>) -> (tensor<?x2xf32>, tensor<?xi64>)
  return %joined : tensor<?x2xf32>
}

// -----

// Padding up to a size gives the elements that size.
// CHECK-LABEL: func @padded
// CHECK: "tf.Fill"{{.*}} -> tensor<2x9xf32>
func.func @padded(%x: tensor<?xf32>, %i: tensor<i32>) -> tensor<*xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %nine = "tf.Const"() {value = dense<9> : tensor<i32>} : () -> tensor<i32>
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %begin = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %end = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %shape = "tf.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi32>
  %size = "tf.StridedSlice"(%shape, %begin, %end, %end) {shrink_axis_mask = 1} : (tensor<1xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %spare = "tf.Sub"(%nine, %size) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %pair = "tf.Pack"(%zero, %spare) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %paddings = "tf.Pack"(%pair) : (tensor<2xi32>) -> tensor<1x2xi32>
  %row = "tf.Pad"(%x, %paddings) : (tensor<?xf32>, tensor<1x2xi32>) -> tensor<?xf32>
  %empty = "tf.TensorListReserve"(%any, %two) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %set = "tf.TensorListSetItem"(%empty, %i, %row) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %rows = "tf.TensorListStack"(%set, %any) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<*xf32>
  return %rows : tensor<*xf32>
}

// -----

func.func @unbounded(%x: tensor<2xf32>, %n: tensor<i32>) -> tensor<*xf32> {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{cannot become a tensor: no bound on its length is known}}
  %empty = "tf.TensorListReserve"(%any, %n) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %set = "tf.TensorListSetItem"(%empty, %n, %x) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %rows = "tf.TensorListStack"(%set, %any) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<*xf32>
  return %rows : tensor<*xf32>
}

// -----

func.func @open(%x: tensor<?x2xf32>, %i: tensor<i32>) -> tensor<*xf32> {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{the shape of its elements is [?,2]}}
  %empty = "tf.TensorListReserve"(%any, %two) : (tensor<i32>, tensor<i32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %set = "tf.TensorListSetItem"(%empty, %i, %x) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>, tensor<?x2xf32>) -> tensor<!tf_type.variant<tensor<*xf32>>>
  %rows = "tf.TensorListStack"(%set, %any) : (tensor<!tf_type.variant<tensor<*xf32>>>, tensor<i32>) -> tensor<*xf32>
  return %rows : tensor<*xf32>
}
