// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-stack-ops-decomposition -tf-tensor-array-ops-decomposition | filecheck %s

// The shape comes from a push inside the loop, which uses the variables where they are.
// CHECK-LABEL: func @main
// CHECK: %[[BUFFER:.*]] = "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<6x2xf32>>>
// CHECK: %[[SIZE:.*]] = "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<1xi32>>>
// CHECK: "tf.WhileRegion"
// CHECK: "tf.AssignVariableOp"(%[[BUFFER]]
// CHECK: "tf.AssignVariableOp"(%[[SIZE]]
// CHECK-NOT: tf.Stack
func.func @main(%x: tensor<2xf32>, %p: tensor<i1>) -> tensor<2xf32> {
  %most = "tf.Const"() {value = dense<6> : tensor<i32>} : () -> tensor<i32>
  %stack = "tf.StackV2"(%most) {elem_type = f32} : (tensor<i32>) -> tensor<!tf_type.resource>
  %q = "tf.WhileRegion"(%p) ({
  ^bb0(%b: tensor<i1>):
    "tf.Yield"(%b) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b: tensor<i1>):
    %same = "tf.StackPushV2"(%stack, %x) : (tensor<!tf_type.resource>, tensor<2xf32>) -> tensor<2xf32>
    %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
    "tf.Yield"(%no) : (tensor<i1>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<i1>
  %top = "tf.StackPopV2"(%stack) : (tensor<!tf_type.resource>) -> tensor<2xf32>
  return %top : tensor<2xf32>
}

// -----

// An index that comes twice adds up. A gradient that is read later is made before the loop.
// CHECK-LABEL: func @main
// CHECK: "tf.MlirLocalVarOp"
// CHECK: %[[GRADIENT:.*]] = "tf.MlirLocalVarOp"
// CHECK: "tf.WhileRegion"
// CHECK-COUNT-2: "tf.XlaDynamicUpdateSlice"
// CHECK: "tf.AssignVariableOp"(%[[GRADIENT]]
// CHECK: %[[ALL:.*]] = "tf.ReadVariableOp"(%[[GRADIENT]])
// CHECK: "tf.GatherV2"(%[[ALL]]
func.func @main(%x: tensor<2x3xf32>, %p: tensor<i1>) -> tensor<2x3xf32> {
  %size = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %at = "tf.Const"() {value = dense<[2, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %array, %flow = "tf.TensorArrayV3"(%size) {dtype = f32, element_shape = #tf_type.shape<3>} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %q = "tf.WhileRegion"(%p) ({
  ^bb0(%b: tensor<i1>):
    "tf.Yield"(%b) : (tensor<i1>) -> ()
  }, {
  ^bb0(%b: tensor<i1>):
    %inner, %f = "tf.TensorArrayGradV3"(%array, %flow) {source = "g"} : (tensor<!tf_type.resource>, tensor<f32>) -> (tensor<!tf_type.resource>, tensor<f32>)
    %g = "tf.TensorArrayScatterV3"(%inner, %at, %x, %f) : (tensor<!tf_type.resource>, tensor<2xi32>, tensor<2x3xf32>, tensor<f32>) -> tensor<f32>
    %no = "tf.Const"() {value = dense<false> : tensor<i1>} : () -> tensor<i1>
    "tf.Yield"(%no) : (tensor<i1>) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> tensor<i1>
  %gradient, %h = "tf.TensorArrayGradV3"(%array, %flow) {source = "g"} : (tensor<!tf_type.resource>, tensor<f32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %rows = "tf.TensorArrayGatherV3"(%gradient, %at, %h) : (tensor<!tf_type.resource>, tensor<2xi32>, tensor<f32>) -> tensor<2x3xf32>
  return %rows : tensor<2x3xf32>
}

// -----

// CHECK-LABEL: func @main
// CHECK: "tf.MlirLocalVarOp"() : () -> tensor<!tf_type.resource<tensor<2x3x5xf32>>>
func.func @main(%x: tensor<6x5xf32>) {
  %size = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %lengths = "tf.Const"() {value = dense<3> : tensor<2xi64>} : () -> tensor<2xi64>
  %array, %flow = "tf.TensorArrayV3"(%size) {dtype = f32} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  %split = "tf.TensorArraySplitV3"(%array, %x, %lengths, %flow) : (tensor<!tf_type.resource>, tensor<6x5xf32>, tensor<2xi64>, tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @main() {
  %most = "tf.Const"() {value = dense<6> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{cannot infer element shape of stack}}
  %stack = "tf.StackV2"(%most) {elem_type = f32} : (tensor<i32>) -> tensor<!tf_type.resource>
  return
}

// -----

func.func @main() {
  %size = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{unknown element shape}}
  %array, %flow = "tf.TensorArrayV3"(%size) {dtype = f32} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  return
}

// -----

func.func @main() {
  %size = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  // expected-error @+1 {{dynamic tensor array size is unsupported}}
  %array, %flow = "tf.TensorArrayV3"(%size) {dtype = f32, dynamic_size = true} : (tensor<i32>) -> (tensor<!tf_type.resource>, tensor<f32>)
  return
}
