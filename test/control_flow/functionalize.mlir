// RUN: tf-opt %s -split-input-file --check-semantics -tf-functionalize-control-flow | filecheck %s

// Negated predicates are one cond. The If takes its marks from the Merge and the predicate.
// CHECK-LABEL: func @negated
// CHECK: "tf.If"
// CHECK-SAME: else_branch = @cond_else, is_stateless = true, then_branch = @cond_then
// CHECK-SAME: _xla_outside_compilation = "host", device = "/CPU:0"
// CHECK-NOT: Switch
// CHECK: func private @cond_else
// CHECK: "tf.Sin"
// CHECK: func private @cond_then
// CHECK-NOT: _class
// CHECK: return
func.func @negated(%x: tensor<f32>, %y: tensor<i32>) -> tensor<f32> {
  %result = tf_executor.graph {
    %p:2 = tf_executor.island wraps "tf.Cast"(%y) {_xla_outside_compilation = "host"} : (tensor<i32>) -> tensor<i1>
    %not:2 = tf_executor.island wraps "tf.LogicalNot"(%p#0) : (tensor<i1>) -> tensor<i1>
    %a:3 = tf_executor.Switch %x, %p#0 : tensor<f32> loc("cond/Switch")
    %b:3 = tf_executor.Switch %x, %not#0 : tensor<f32>
    %neg:2 = tf_executor.island wraps "tf.Neg"(%a#1) {_class = ["loc:@cond/Switch"]} : (tensor<f32>) -> tensor<f32>
    %sin:2 = tf_executor.island wraps "tf.Sin"(%b#1) : (tensor<f32>) -> tensor<f32>
    %m:3 = tf_executor.Merge %neg#0, %sin#0 : tensor<f32> {device = "/CPU:0"} loc("cond/Merge")
    tf_executor.fetch %m#0 : tensor<f32>
  }
  func.return %result : tensor<f32>
}

// -----

// CHECK-LABEL: func @countdown
// CHECK: "tf.While"
// CHECK-SAME: body = @loop_body, cond = @loop_cond, is_stateless = true, parallel_iterations = 4
// CHECK: func private @loop_cond
// CHECK: "tf.Greater"
// CHECK: func private @loop_body
// CHECK: "tf.Sub"
func.func @countdown(%n: tensor<i32>) -> tensor<i32> {
  %result = tf_executor.graph {
    %one:2 = tf_executor.island wraps "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %next:3 = tf_executor.NextIteration.Source : tensor<i32>
    %start:2 = tf_executor.Enter %n frame "f" parallel_iterations 4 : tensor<i32>
    %step:2 = tf_executor.Enter %one#0 frame "f" parallel_iterations 4 constant : tensor<i32>
    %i:3 = tf_executor.Merge %start#0, %next#0 : tensor<i32>
    %more:2 = tf_executor.island wraps "tf.Greater"(%i#0, %step#0) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %go:2 = tf_executor.LoopCond %more#0 : tensor<i1> loc("loop/LoopCond")
    %s:3 = tf_executor.Switch %i#0, %go#0 : tensor<i32>
    %less:2 = tf_executor.island wraps "tf.Sub"(%s#1, %step#0) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    tf_executor.NextIteration.Sink[%next#1] %less#0 : tensor<i32>
    %exit:2 = tf_executor.Exit %s#0 : tensor<i32>
    tf_executor.fetch %exit#0 : tensor<i32>
  }
  func.return %result : tensor<i32>
}
