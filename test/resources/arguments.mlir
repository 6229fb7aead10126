// RUN: tf-opt %s -tf-promote-resources-to-args | filecheck %s --check-prefix=VALUES
// RUN: tf-opt %s -tf-promote-var-handles-to-args | filecheck %s --check-prefix=HANDLES
// RUN: not tf-opt %s -tf-promote-resources-to-args=functions=total 2>&1 | filecheck %s --check-prefix=CALLED

!t = tensor<f32>
!v = tensor<!tf_type.resource<!t>>

// VALUES-LABEL: func @main(%arg0: tensor<f32>, %arg1: tensor<f32> {tf.aliasing_output = 0 : i64, tf.resource_name = "sum"})
// VALUES-SAME:  -> (tensor<f32>, tensor<f32> {tf.resource_name = "last"})
// VALUES-NEXT:  %[[SUM:.*]] = "tf.StatefulPartitionedCall"
// VALUES-NEXT:  return %[[SUM]], %arg0
func.func @main(%x: !t) {
  %sum = "tf.VarHandleOp"() {container = "", shared_name = "sum"} : () -> !v
  %last = "tf.VarHandleOp"() {container = "", shared_name = "last"} : () -> !v
  "tf.StatefulPartitionedCall"(%sum, %x) {config = "", config_proto = "", executor_type = "", f = @add} : (!v, !t) -> ()
  "tf.AssignVariableOp"(%last, %x) : (!v, !t) -> ()
  return
}

func.func private @add(%v: !v, %x: !t) {
  %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
  %1 = "tf.AddV2"(%0, %x) : (!t, !t) -> !t
  "tf.AssignVariableOp"(%v, %1) : (!v, !t) -> ()
  return
}

// HANDLES-LABEL: func @report(%arg0: tensor<!tf_type.resource<tensor<f32>>> {tf.resource_name = "sum"})
// HANDLES-NEXT:  call @total(%arg0)
func.func @report() -> !t {
  %0 = call @total() : () -> !t
  return %0 : !t
}

// CALLED: cannot change the signature of 'total', which is called
func.func private @total() -> !t {
  %sum = "tf.VarHandleOp"() {container = "", shared_name = "sum"} : () -> !v
  %0 = "tf.ReadVariableOp"(%sum) : (!v) -> !t
  return %0 : !t
}
