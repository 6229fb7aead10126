// RUN: tf-opt %s -split-input-file -tf-resource-op-lifting --check-semantics | filecheck %s

!v = tensor<!tf_type.resource<tensor<2xf32>>>
!t = tensor<2xf32>

// A read after a write sees the written value, and only the last write leaves the cluster.
// CHECK-LABEL: func @straight
// CHECK-NEXT:  %[[OLD:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT:  %[[OUT:.*]]:2 = "tf_device.cluster"
// CHECK-NEXT:    %[[SIN:.*]] = "tf.Sin"(%[[OLD]])
// CHECK-NEXT:    %[[COS:.*]] = "tf.Cos"(%[[SIN]])
// CHECK-NEXT:    tf_device.return %[[SIN]], %[[COS]]
// CHECK:       "tf.AssignVariableOp"(%arg0, %[[OUT]]#1)
func.func @straight(%v: !v) -> !t {
  %out = "tf_device.cluster"() ({
    %same = "tf.Identity"(%v) : (!v) -> !v
    %a = "tf.ReadVariableOp"(%same) : (!v) -> !t
    %sin = "tf.Sin"(%a) : (!t) -> !t
    "tf.AssignVariableOp"(%v, %sin) : (!v, !t) -> ()
    %b = "tf.ReadVariableOp"(%v) : (!v) -> !t
    %cos = "tf.Cos"(%b) : (!t) -> !t
    "tf.AssignVariableOp"(%same, %cos) : (!v, !t) -> ()
    tf_device.return %b : !t
  }) : () -> !t
  return %out : !t
}

// A branch that does not write gives the old value back. The loop carries only what it writes.
// CHECK-LABEL: func @regions
// CHECK-DAG:   %[[STEP:.*]] = "tf.ReadVariableOp"(%arg1)
// CHECK-DAG:   %[[SUM:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK:       "tf_device.cluster"
// CHECK-NOT:   VariableOp
// CHECK:       "tf.WhileRegion"(%{{[a-z_0-9]*}}, %[[SUM]])
// CHECK-NOT:   VariableOp
// CHECK:       tf_device.return
// CHECK:       "tf.AssignVariableOp"(%arg0
// CHECK-NEXT:  return
func.func @regions(%sum: !v, %step: !v, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    %three = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
    %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %loop:2 = "tf.WhileRegion"(%three, %sum) ({
    ^bb0(%i: tensor<i32>, %carried: !v):
      %go = "tf.Greater"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "tf.Yield"(%go) : (tensor<i1>) -> ()
    }, {
    ^bb0(%i: tensor<i32>, %carried: !v):
      "tf.IfRegion"(%p) ({
        %a = "tf.ReadVariableOp"(%carried) : (!v) -> !t
        %b = "tf.ReadVariableOp"(%step) : (!v) -> !t
        %c = "tf.AddV2"(%a, %b) : (!t, !t) -> !t
        "tf.AssignVariableOp"(%carried, %c) : (!v, !t) -> ()
        "tf.Yield"() : () -> ()
      }, {
        "tf.Yield"() : () -> ()
      }) {is_stateless = false} : (tensor<i1>) -> ()
      %next = "tf.Sub"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "tf.Yield"(%next, %carried) : (tensor<i32>, !v) -> ()
    }) {is_stateless = false} : (tensor<i32>, !v) -> (tensor<i32>, !v)
    tf_device.return
  }) : () -> ()
  return
}

// Two handles of one variable: moving the read ahead of the write would change the result.
// CHECK-LABEL: func @two_handles
// CHECK:       "tf_device.cluster"
// CHECK-NEXT:    "tf.AssignVariableOp"
// CHECK-NEXT:    "tf.ReadVariableOp"
func.func @two_handles(%x: !t) -> !t {
  %first = "tf.VarHandleOp"() {shared_name = "w"} : () -> !v
  %second = "tf.VarHandleOp"() {shared_name = "w"} : () -> !v
  %out = "tf_device.cluster"() ({
    "tf.AssignVariableOp"(%first, %x) : (!v, !t) -> ()
    %read = "tf.ReadVariableOp"(%second) : (!v) -> !t
    tf_device.return %read : !t
  }) : () -> !t
  return %out : !t
}

// -----

!v = tensor<!tf_type.resource<tensor<2xf32>>>
!t = tensor<2xf32>

// The host calls @negate too, so the branch is a copy. The unused handle is dropped.
// CHECK-LABEL: func @functions
// CHECK:       "tf.StatefulPartitionedCall"(%arg0, %arg1) <{{.*}}f = @negate}>
// CHECK-NEXT:  %[[OLD:.*]] = "tf.ReadVariableOp"(%arg0)
// CHECK-NEXT:  "tf_device.cluster"
// CHECK-NEXT:    %[[IF:.*]] = "tf.If"(%arg2, %[[OLD]]) <{else_branch = @keep, is_stateless = false, then_branch = @negate_lifted}>
// CHECK-NEXT:    "tf.StatefulPartitionedCall"(%[[IF]]) <{{.*}}f = @negate_resource_lifted}>
// CHECK:       func private @negate(%arg0: tensor<!tf_type.resource
// CHECK:       func private @keep(%arg0: tensor<2xf32>) -> tensor<2xf32>
// CHECK-NEXT:    return %arg0
func.func @functions(%v: !v, %unused: !v, %p: tensor<i1>) {
  %0 = "tf.StatefulPartitionedCall"(%v, %unused) {f = @negate} : (!v, !v) -> !v
  "tf_device.cluster"() ({
    %same = "tf.If"(%p, %v, %unused) {then_branch = @negate, else_branch = @keep, is_stateless = false} : (tensor<i1>, !v, !v) -> !v
    %1 = "tf.StatefulPartitionedCall"(%same, %unused) {f = @negate} : (!v, !v) -> !v
    tf_device.return
  }) : () -> ()
  return
}
func.func private @negate(%v: !v, %unused: !v) -> !v {
  %old = "tf.ReadVariableOp"(%v) : (!v) -> !t
  %new = "tf.Neg"(%old) : (!t) -> !t
  "tf.AssignVariableOp"(%v, %new) : (!v, !t) -> ()
  return %v : !v
}
func.func private @keep(%v: !v, %unused: !v) -> !v {
  return %v : !v
}
