// RUN: tf-opt %s -canonicalize | filecheck %s

!f = tensor<f32>
!i = tensor<1xi32>
!s = tensor<!tf_type.string>

// CHECK-LABEL: func @no_elements
// CHECK-NEXT:  dense<> : tensor<0x2xf32>
func.func @no_elements(%x: tensor<0x2xf32>) -> tensor<0x2xf32> {
  %0 = "tf.Sin"(%x) : (tensor<0x2xf32>) -> tensor<0x2xf32>
  return %0 : tensor<0x2xf32>
}

// CHECK-LABEL: func @stated_shapes
// CHECK-NEXT:  "tf.If"(%arg0, %arg1) <{else_branch = @first, is_stateless = true, then_branch = @first}> :
func.func @stated_shapes(%p: tensor<i1>, %x: !f) -> !f {
  %0 = "tf.If"(%p, %x) {then_branch = @first, else_branch = @first, is_stateless = true, output_shapes = [#tf_type.shape<>]} : (tensor<i1>, !f) -> !f
  return %0 : !f
}
func.func private @first(%x: !f) -> !f {
  return %x : !f
}

// CHECK-LABEL: func @same_in_both
// CHECK:       return %arg1
func.func @same_in_both(%p: tensor<i1>, %x: !f) -> !f {
  %0 = "tf.IfRegion"(%p) ({
    "tf.A"() : () -> ()
    "tf.Yield"(%x) : (!f) -> ()
  }, {
    "tf.Yield"(%x) : (!f) -> ()
  }) {is_stateless = false} : (tensor<i1>) -> !f
  return %0 : !f
}

// CHECK-LABEL: func @loop_operand
// CHECK-NEXT:  %[[CAST:.*]] = "tf.Cast"(%arg0){{.*}} -> tensor<*xf32>
// CHECK-NEXT:  "tf.WhileRegion"(%[[CAST]])
func.func @loop_operand(%x: !f) -> tensor<*xf32> {
  %0 = "tf.WhileRegion"(%x) ({
  ^bb0(%a: tensor<*xf32>):
    %go = "tf.A"(%a) : (tensor<*xf32>) -> tensor<i1>
    "tf.Yield"(%go) : (tensor<i1>) -> ()
  }, {
  ^bb0(%a: tensor<*xf32>):
    %next = "tf.B"(%a) : (tensor<*xf32>) -> tensor<*xf32>
    "tf.Yield"(%next) : (tensor<*xf32>) -> ()
  }) {is_stateless = false} : (!f) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// CHECK-LABEL: func @true_assertion
// CHECK-NEXT:  return
func.func @true_assertion(%x: !f) {
  %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  "tf.Assert"(%yes, %x) : (tensor<i1>, !f) -> ()
  return
}

// CHECK-LABEL: func @old_variable
// CHECK-NEXT:  "tf.VariableV2"(){{.*}}shape = #tf_type.shape<*>
func.func @old_variable() -> tensor<*x!tf_type.f32ref> {
  %0 = "tf.Variable"() {container = "", shared_name = "v", shape = #tf_type.shape<>} : () -> tensor<*x!tf_type.f32ref>
  return %0 : tensor<*x!tf_type.f32ref>
}

// CHECK-LABEL: func @variable_shape
// CHECK-NEXT:  dense<3> : tensor<1xi32>
func.func @variable_shape(%v: tensor<!tf_type.resource<tensor<3xf32>>>) -> !i {
  %0 = "tf.VariableShape"(%v) : (tensor<!tf_type.resource<tensor<3xf32>>>) -> !i
  return %0 : !i
}

// CHECK-LABEL: func @xla_versions
// CHECK-NEXT:  "tf.XlaConvV2"{{.*}}batch_group_count = 1
// CHECK-NEXT:  "tf.XlaVariadicReduceV2"
func.func @xla_versions(%x: tensor<*xf32>, %n: !i, %pads: tensor<1x2xi32>, %groups: tensor<i32>, %zero: !f) -> tensor<*xf32> {
  %0 = "tf.XlaConv"(%x, %x, %n, %pads, %n, %n, %groups) {dimension_numbers = "", precision_config = ""} : (tensor<*xf32>, tensor<*xf32>, !i, tensor<1x2xi32>, !i, !i, tensor<i32>) -> tensor<*xf32>
  %1 = "tf.XlaReduce"(%0, %zero) {dimensions_to_reduce = [0], reducer = @sum} : (tensor<*xf32>, !f) -> tensor<*xf32>
  return %1 : tensor<*xf32>
}
func.func private @sum(%x: !f, %y: !f) -> !f {
  %0 = "tf.AddV2"(%x, %y) : (!f, !f) -> !f
  return %0 : !f
}

// CHECK-LABEL: func @string_beside_cluster
// CHECK:       return %arg0, %{{.*}} :
func.func @string_beside_cluster(%text: !s) -> (!s, !f) {
  %0:2 = "tf_device.cluster"() ({
    %1 = "tf.A"() : () -> !f
    tf_device.return %text, %1 : !s, !f
  }) : () -> (!s, !f)
  return %0#0, %0#1 : !s, !f
}
