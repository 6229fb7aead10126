// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-lower-tensor-arrays --check-semantics | filecheck %s

// The list goes round the loop in place of the handle and the flow.
// CHECK-LABEL: func @main
// CHECK: %[[LIST:.*]] = "tf.TensorListReserve"
// CHECK: %[[LOOP:.*]]:3 = "tf.While"(%{{.*}}, %arg0, %[[LIST]])
// CHECK: "tf.TensorListStack"(%[[LOOP]]#2
// CHECK: func private @step
// CHECK: "tf.TensorListSetItem"(%arg2, %arg0, %arg1) <{resize_if_index_out_of_bounds = true}>
func.func @main(%x: tensor<2xf32>) -> tensor<?x2xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %array, %flow = "tf.TensorArrayV3"(%zero) {dtype = f32, dynamic_size = true} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %i, %same, %last, %y = "tf.While"(%zero, %array, %flow, %x) {cond = @more, body = @step, is_stateless = false} : (tensor<i32>, tensor<!tf_type.resource>, tensor<f32>, tensor<2xf32>) -> (tensor<i32>, tensor<!tf_type.resource>, tensor<f32>, tensor<2xf32>)
  %size = "tf.TensorArraySizeV3"(%same, %last) : (tensor<!tf_type.resource>, tensor<f32>) -> tensor<i32>
  %all = "tf.Range"(%zero, %size, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  %rows = "tf.TensorArrayGatherV3"(%array, %all, %last) : (tensor<!tf_type.resource>, tensor<?xi32>, tensor<f32>) -> tensor<?x2xf32>
  return %rows : tensor<?x2xf32>
}
func.func private @more(%i: tensor<i32>, %array: tensor<!tf_type.resource>, %flow: tensor<f32>, %x: tensor<2xf32>) -> tensor<i1> {
  %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %less = "tf.Less"(%i, %three) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %less : tensor<i1>
}
func.func private @step(%i: tensor<i32>, %array: tensor<!tf_type.resource>, %flow: tensor<f32>, %x: tensor<2xf32>) -> (tensor<i32>, tensor<!tf_type.resource>, tensor<f32>, tensor<2xf32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %written = "tf.TensorArrayWriteV3"(%array, %i, %x, %flow) : (tensor<!tf_type.resource>, tensor<i32>, tensor<2xf32>, tensor<f32>) -> tensor<f32>
  %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  return %next, %array, %written, %x : tensor<i32>, tensor<!tf_type.resource>, tensor<f32>, tensor<2xf32>
}

// -----

// A call and a region push, and writes to a gradient add up.
// CHECK-LABEL: func @main
// CHECK: %[[EMPTY:.*]] = "tf.EmptyTensorList"
// CHECK: %[[CALL:.*]] = "tf.StatefulPartitionedCall"(%arg0, %[[EMPTY]])
// CHECK: %[[IF:.*]] = "tf.IfRegion"
// CHECK: "tf.TensorListPushBack"(%[[CALL]]
// CHECK: "tf.Yield"(%[[CALL]])
// CHECK: "tf.TensorListPopBack"(%[[IF]]
// CHECK: "tf.ZerosLike"
// CHECK-COUNT-2: "tf.AddV2"
func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) -> tensor<2xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %stack = "tf.StackV2"(%two) {elem_type = f32} : (tensor<i32>) -> tensor<!tf_type.resource>
  "tf.StatefulPartitionedCall"(%stack, %x) {f = @push} : (tensor<!tf_type.resource>, tensor<2xf32>) -> ()
  "tf.IfRegion"(%p) ({
    %negated = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    %same = "tf.StackPushV2"(%stack, %negated) : (tensor<!tf_type.resource>, tensor<2xf32>) -> tensor<2xf32>
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  %top = "tf.StackPopV2"(%stack) : (tensor<!tf_type.resource>) -> tensor<2xf32>
  %array, %flow = "tf.TensorArrayV3"(%two) {dtype = f32, element_shape = #tf_type.shape<2>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %gradient, %a = "tf.TensorArrayGradV3"(%array, %flow) {source = "g"} : (tensor<!tf_type.resource>, tensor<f32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %b = "tf.TensorArrayWriteV3"(%gradient, %zero, %top, %a) : (tensor<!tf_type.resource>, tensor<i32>, tensor<2xf32>, tensor<f32>) -> tensor<f32>
  %c = "tf.TensorArrayWriteV3"(%gradient, %zero, %top, %b) : (tensor<!tf_type.resource>, tensor<i32>, tensor<2xf32>, tensor<f32>) -> tensor<f32>
  %sum = "tf.TensorArrayReadV3"(%gradient, %zero, %c) : (tensor<!tf_type.resource>, tensor<i32>, tensor<f32>) -> tensor<2xf32>
  return %sum : tensor<2xf32>
}
func.func private @push(%stack: tensor<!tf_type.resource>, %x: tensor<2xf32>) {
  %same = "tf.StackPushV2"(%stack, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @main(%p: tensor<i1>) -> tensor<i32> {
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %a, %flow = "tf.TensorArrayV3"(%two) {dtype = f32} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %b, %other = "tf.TensorArrayV3"(%two) {dtype = f32} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  // expected-error @+1 {{its result #0 may be the handle of more than one array}}
  %either = "tf.IfRegion"(%p) ({
    "tf.Yield"(%a) : (tensor<!tf_type.resource>) -> ()
  }, {
    "tf.Yield"(%b) : (tensor<!tf_type.resource>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<!tf_type.resource>
  %size = "tf.TensorArraySizeV3"(%either, %flow) : (tensor<!tf_type.resource>, tensor<f32>) -> tensor<i32>
  return %size : tensor<i32>
}

// -----

func.func @main(%array: tensor<!tf_type.resource>, %flow: tensor<f32>) -> tensor<i32> {
  // expected-error @+1 {{it is not known which op makes its handle}}
  %size = "tf.TensorArraySizeV3"(%array, %flow) : (tensor<!tf_type.resource>, tensor<f32>) -> tensor<i32>
  return %size : tensor<i32>
}

// -----

func.func @main(%n: tensor<i32>) -> tensor<!tf_type.resource> {
  // expected-error @+1 {{its handle is used by a 'func.return'}}
  %array, %flow = "tf.TensorArrayV3"(%n) {dtype = f32} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  return %array : tensor<!tf_type.resource>
}
