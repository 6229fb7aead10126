// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-resource-op-lifting

!v = tensor<!tf_type.resource<tensor<i1>>>
func.func @either(%a: !v, %b: !v, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    // expected-error@+1 {{result #0 is not tied to the same argument across all branches}}
    %0 = "tf.If"(%p, %a, %b) {then_branch = @first, else_branch = @second, is_stateless = false} : (tensor<i1>, !v, !v) -> !v
    %1 = "tf.ReadVariableOp"(%0) : (!v) -> tensor<i1>
    tf_device.return
  }) : () -> ()
  return
}
func.func @first(%a: !v, %b: !v) -> !v { return %a : !v }
func.func @second(%a: !v, %b: !v) -> !v { return %b : !v }

// -----

!v = tensor<!tf_type.resource<tensor<i1>>>
func.func @either_region(%a: !v, %b: !v, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    // expected-error@+1 {{Result #0 not tied to the same capture across all regions}}
    %0 = "tf.IfRegion"(%p) ({ "tf.Yield"(%a) : (!v) -> () }, { "tf.Yield"(%b) : (!v) -> () }) {is_stateless = false} : (tensor<i1>) -> !v
    %1 = "tf.ReadVariableOp"(%0) : (!v) -> tensor<i1>
    tf_device.return
  }) : () -> ()
  return
}

// -----

!v = tensor<!tf_type.resource<tensor<i1>>>
func.func @swapping(%a: !v, %b: !v) {
  "tf_device.cluster"() ({
    // expected-error@+1 {{Result #0 is tied to argument #1}}
    %0:2 = "tf.While"(%a, %b) {cond = @test, body = @swap, is_stateless = false} : (!v, !v) -> (!v, !v)
    tf_device.return
  }) : () -> ()
  return
}
func.func @swap(%a: !v, %b: !v) -> (!v, !v) { return %b, %a : !v, !v }
func.func @test(%a: !v, %b: !v) -> tensor<i1> {
  %go = "tf.ReadVariableOp"(%a) : (!v) -> tensor<i1>
  return %go : tensor<i1>
}

// -----

!v = tensor<!tf_type.resource<tensor<i1>>>
func.func @writing_condition(%v: !v, %p: tensor<i1>) {
  "tf_device.cluster"() ({
    // expected-error@+1 {{found resource write in loop condition}}
    "tf.WhileRegion"() ({
      "tf.AssignVariableOp"(%v, %p) : (!v, tensor<i1>) -> ()
      "tf.Yield"(%p) : (tensor<i1>) -> ()
    }, { "tf.Yield"() : () -> () }) {is_stateless = false} : () -> ()
    tf_device.return
  }) : () -> ()
  return
}
