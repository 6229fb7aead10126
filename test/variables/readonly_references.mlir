// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-readonly-references-to-resources | filecheck %s

!ref = tensor<!tf_type.int32ref>

// A slot is placed with its variable, but is not that variable.
// CHECK: "tf.VarHandleOp"() <{container = "", shared_name = "w/Adam"}>
// CHECK: "tf.ReadVariableOp"
func.func @slot() -> tensor<i32> {
  %v = "tf.VariableV2"() {_class = ["loc:@w"], container = "", shared_name = "", shape = #tf_type.shape<>} : () -> !ref loc("w/Adam")
  %0 = "tf.Identity"(%v) : (!ref) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----

!ref = tensor<!tf_type.int32ref>

func.func @written(%x: tensor<i32>) {
  // expected-error @+1 {{expects all users to be 'tf.Identity', but got user tf.AssignSub}}
  %v = "tf.VariableV2"() {container = "", shared_name = "v", shape = #tf_type.shape<>} : () -> !ref
  %0 = "tf.AssignSub"(%v, %x) : (!ref, tensor<i32>) -> !ref
  return
}
