// RUN: tf-opt %s -tf-to-stablehlo | tf-opt | filecheck %s

!value = tensor<3xf32>
!handle = tensor<!tf_type.resource<tensor<3xf32>>>
!ref = tensor<3x!tf_type.f32ref>

// A variable that is only read is not a result.
// CHECK-LABEL: func @read_only
// CHECK-SAME: %arg0: tensor<3xf32> {tf.resource_name = "arg0"}, %arg1: tensor<i32>) -> (tensor<f32>, tensor<f32>, tensor<1xi32>, tensor<i1>) {
func.func @read_only(%v: !handle, %i: tensor<i32>) -> (tensor<f32>, tensor<f32>, tensor<1xi32>, tensor<i1>) {
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %last = "tf.Const"() {value = dense<2> : tensor<1xi32>} : () -> tensor<1xi32>
  %at = "tf.Minimum"(%i, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  "tf.DisableCopyOnRead"(%v) : (!handle) -> ()
  %0 = "tf.ResourceGather"(%v, %at) : (!handle, tensor<i32>) -> tensor<f32>
  %1 = "tf.ResourceGatherNd"(%v, %last) : (!handle, tensor<1xi32>) -> tensor<f32>
  %2 = "tf.VariableShape"(%v) : (!handle) -> tensor<1xi32>
  %3 = "tf.VarIsInitializedOp"(%v) : (!handle) -> tensor<i1>
  return %0, %1, %2, %3 : tensor<f32>, tensor<f32>, tensor<1xi32>, tensor<i1>
}

// The loop carries the variable that it writes, and not the one that it reads.
// CHECK-LABEL: func @in_a_loop
// CHECK-SAME: -> (tensor<3xf32>, tensor<3xf32> {tf.resource_name = "arg1"})
// CHECK: "stablehlo.while"(%arg0, %arg1)
// CHECK: "stablehlo.if"
func.func @in_a_loop(%n: tensor<i32>, %sum: !handle, %step: !handle, %p: tensor<i1>) -> !value {
  %0:4 = "tf.While"(%n, %sum, %step, %p) {cond = @nonzero, body = @count_down, is_stateless = false} : (tensor<i32>, !handle, !handle, tensor<i1>) -> (tensor<i32>, !handle, !handle, tensor<i1>)
  %1 = "tf.ReadVariableOp"(%0#1) : (!handle) -> !value
  return %1 : !value
}

// CHECK-LABEL: func @named
// CHECK-SAME: (%arg0: tensor<3xf32>, %arg1: tensor<3xf32> {tf.resource_name = "w"})
// CHECK-SAME: -> (tensor<3xf32>, tensor<3xf32> {tf.resource_name = "w"})
// CHECK-NEXT: return %arg0, %arg0
func.func @named(%x: !value) -> !value {
  %w = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !handle
  %again = "tf.VarHandleOp"() {container = "", shared_name = "w"} : () -> !handle
  %local = "tf.MlirLocalVarOp"() : () -> !handle
  "tf.AssignVariableOp"(%w, %x) : (!handle, !value) -> ()
  %0 = "tf.ReadVariableOp"(%again) : (!handle) -> !value
  "tf.AssignVariableOp"(%local, %0) : (!handle, !value) -> ()
  %1 = "tf.ReadVariableOp"(%local) : (!handle) -> !value
  return %1 : !value
}

// CHECK-LABEL: func @refs
// CHECK-SAME: {tf.resource_name = "new"}
// CHECK-SAME: {tf.resource_name = "old"}
func.func @refs(%x: !value) -> (!value, tensor<i1>) {
  %new = "tf.VariableV2"() {shape = #tf_type.shape<3>, shared_name = "new"} : () -> !ref
  %old = "tf.Variable"() {shape = #tf_type.shape<3>, shared_name = "old"} : () -> !ref
  %temporary = "tf.TemporaryVariable"() {shape = #tf_type.shape<3>, var_name = "t"} : () -> !ref
  %0 = "tf.Assign"(%new, %x) : (!ref, !value) -> !ref
  %1 = "tf.Assign"(%old, %0) : (!ref, !ref) -> !ref
  %2 = "tf.RefIdentity"(%1) : (!ref) -> !ref
  %3 = "tf.AssignAdd"(%2, %x) : (!ref, !value) -> !ref
  %4 = "tf.Mul"(%3, %new) : (!ref, !ref) -> !value
  %5 = "tf.Assign"(%temporary, %4) : (!ref, !value) -> !ref
  %6 = "tf.DestroyTemporaryVariable"(%5) {var_name = "t"} : (!ref) -> !value
  %7 = "tf.IsVariableInitialized"(%3) : (!ref) -> tensor<i1>
  return %6, %7 : !value, tensor<i1>
}

func.func private @nonzero(%n: tensor<i32>, %sum: !handle, %step: !handle, %p: tensor<i1>) -> tensor<i32> {
  return %n : tensor<i32>
}

func.func private @count_down(%n: tensor<i32>, %sum: !handle, %step: !handle, %p: tensor<i1>) -> (tensor<i32>, !handle, !handle, tensor<i1>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Sub"(%n, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  "tf.IfRegion"(%p) ({
    %1 = "tf.ReadVariableOp"(%step) : (!handle) -> !value
    "tf.AssignAddVariableOp"(%sum, %1) : (!handle, !value) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  return %0, %sum, %step, %p : tensor<i32>, !handle, !handle, tensor<i1>
}
