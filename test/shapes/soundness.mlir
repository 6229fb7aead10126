// RUN: tf-opt %s -split-input-file -tf-shape-inference --check-semantics | filecheck %s

// A v1 loop keeps the dimension that it does not grow.
// CHECK-LABEL: func.func @growing_loop
// CHECK-SAME: -> tensor<?x3xf32>
func.func @growing_loop(%x: tensor<1x3xf32>, %p: tensor<i1>) -> tensor<*xf32> {
  %r = tf_executor.graph {
    %next:3 = tf_executor.NextIteration.Source : tensor<*xf32>
    %enter:2 = tf_executor.Enter %x frame "f" : (tensor<1x3xf32>) -> (tensor<*xf32>, !tf_executor.control)
    %merge:3 = tf_executor.Merge %enter#0, %next#0 : tensor<*xf32>
    %switch:3 = tf_executor.Switch %merge#0, %p : tensor<*xf32>
    %by:2 = tf_executor.island wraps "tf.Const"() {value = dense<[2, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
    %more:2 = tf_executor.island wraps "tf.Tile"(%switch#1, %by#0) : (tensor<*xf32>, tensor<2xi32>) -> tensor<*xf32>
    tf_executor.NextIteration.Sink[%next#1] %more#0 : tensor<*xf32>
    %exit:2 = tf_executor.Exit %switch#0 : tensor<*xf32>
    tf_executor.fetch %exit#0 : tensor<*xf32>
  }
  return %r : tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func @reshaped_variable
// CHECK-SAME: -> tensor<?xf32>
func.func @reshaped_variable(%x: tensor<5xf32>) -> tensor<*xf32> {
  %v = "tf.VariableV2"() {shape = #tf_type.shape<2>} : () -> tensor<2x!tf_type.f32ref>
  %a = "tf.Assign"(%v, %x) {validate_shape = false} : (tensor<2x!tf_type.f32ref>, tensor<5xf32>) -> tensor<*x!tf_type.f32ref>
  %r = "tf.Identity"(%v) : (tensor<2x!tf_type.f32ref>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// CHECK-LABEL: func.func @reassigned_resource
// CHECK-SAME: -> tensor<?xf32>
func.func @reassigned_resource(%x: tensor<5xf32>, %y: tensor<6xf32>) -> tensor<*xf32> {
  %v = "tf.VarHandleOp"() {shared_name = "v"} : () -> tensor<!tf_type.resource<tensor<*xf32>>>
  "tf.AssignVariableOp"(%v, %x) : (tensor<!tf_type.resource<tensor<*xf32>>>, tensor<5xf32>) -> ()
  "tf.AssignVariableOp"(%v, %y) : (tensor<!tf_type.resource<tensor<*xf32>>>, tensor<6xf32>) -> ()
  %r = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<*xf32>>>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// CHECK-LABEL: func.func @default_may_be_fed
// CHECK-SAME: -> tensor<*xf32>
func.func @default_may_be_fed(%x: tensor<5xf32>) -> tensor<*xf32> {
  %r = "tf.PlaceholderWithDefault"(%x) : (tensor<5xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

// CHECK-LABEL: func.func @two_callers
// CHECK: "tf.Cast"({{.*}}) {{.*}} -> tensor<?x3xf32>
// CHECK: call @recursive({{.*}}) : (tensor<?x3xf32>) -> tensor<*xf32>
func.func @two_callers(%x: tensor<1x3xf32>, %y: tensor<2x3xf32>) {
  %a = "tf.Identity"(%x) : (tensor<1x3xf32>) -> tensor<*xf32>
  %b = "tf.PartitionedCall"(%y) {f = @recursive} : (tensor<2x3xf32>) -> tensor<*xf32>
  %c = call @recursive(%a) : (tensor<*xf32>) -> tensor<*xf32>
  return
}
func.func private @recursive(%x: tensor<*xf32>) -> tensor<*xf32> {
  %r = call @recursive(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %x : tensor<*xf32>
}

// -----

// The branch may never run, so its contradiction is no error.
// CHECK-LABEL: func.func @guarded
// CHECK: "tf.AddV2"{{.*}} (tensor<*xf32>, tensor<3xf32>) -> tensor<*xf32>
func.func @guarded(%p: tensor<i1>, %x: tensor<2xf32>, %y: tensor<3xf32>) {
  %a = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  "tf.IfRegion"(%p) ({
    %b = "tf.AddV2"(%a, %y) : (tensor<*xf32>, tensor<3xf32>) -> tensor<*xf32>
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = true} : (tensor<i1>) -> ()
  return
}

// CHECK-LABEL: func.func @replicated
// CHECK-SAME: -> tensor<2xf32>
func.func @replicated(%x: tensor<2xf32>) -> tensor<*xf32> {
  %a = "tf.Neg"(%x) : (tensor<2xf32>) -> tensor<*xf32>
  %r:2 = tf_device.replicate([%a, %a] as %each: tensor<*xf32>) {n = 2 : i32} {
    %b = "tf.Neg"(%each) : (tensor<*xf32>) -> tensor<*xf32>
    tf_device.return %b : tensor<*xf32>
  }
  return %r#1 : tensor<*xf32>
}

// CHECK-LABEL: func.func @several_blocks
// CHECK-SAME: -> tensor<?xf32>
func.func @several_blocks(%x: tensor<?xf32>) -> tensor<*xf32> {
  cf.br ^next
^next:
  %r = "tf.Identity"(%x) : (tensor<?xf32>) -> tensor<*xf32>
  return %r : tensor<*xf32>
}

// -----

// A broadcast with an unranked operand verifies only if the result fits the other operand.
// CHECK-LABEL: func.func @unranked_broadcast
// CHECK: "tf.Sub"{{.*}} (tensor<*xf32>, tensor<*xf32>) -> tensor<9xf32>
// CHECK: "tf.AddV2"{{.*}} (tensor<*xf32>, tensor<1xf32>) -> tensor<*xf32>
// CHECK: "tf.Neg"{{.*}} -> tensor<9xf32>
func.func @unranked_broadcast(%x: tensor<9xf32>, %y: tensor<1xf32>, %any: tensor<*xf32>, %p: tensor<i1>) {
  %one = "tf.Identity"(%y) : (tensor<1xf32>) -> tensor<*xf32>
  %stated = "tf.Sub"(%any, %one) : (tensor<*xf32>, tensor<*xf32>) -> tensor<9xf32>
  %wide = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<*xf32>):
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<*xf32>):
    "tf.Yield"(%a) : (tensor<*xf32>) -> ()
  }) {is_stateless = true, shape_invariant} : (tensor<9xf32>) -> tensor<*xf32>
  %sum = "tf.AddV2"(%wide, %y) : (tensor<*xf32>, tensor<1xf32>) -> tensor<*xf32>
  %after = "tf.Neg"(%sum) : (tensor<*xf32>) -> tensor<*xf32>
  return
}
