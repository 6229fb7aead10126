// RUN: tf-opt %s -tf-xla-bridge --check-semantics | filecheck %s

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CHECK-LABEL: func @main
// CHECK:       %[[OLD:[a-z_0-9]+]], %{{.*}} "tf.ReadVariableOp"(%arg1)
// CHECK-NEXT:  "tf.XlaLaunch"(%[[OLD]], %arg0)
// CHECK-NEXT:  "tf.AssignVariableOp"(%arg1,
// CHECK-LABEL: func private
// CHECK:       "tf.AddV2"
// CHECK-NOT:   Variable
func.func @main(%x: !t, %v: !v) -> !t {
  %0 = "tf.StatefulPartitionedCall"(%v, %x) {f = @add, config = "", config_proto = "", executor_type = "", _XlaMustCompile = true} : (!v, !t) -> !t
  return %0 : !t
}

func.func private @add(%v: !v, %x: !t) -> !t {
  "tf.AssignAddVariableOp"(%v, %x) : (!v, !t) -> ()
  %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
  return %0 : !t
}
