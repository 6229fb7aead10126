// RUN: tf-opt %s -tf-simplify-loops --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-unroll-loops=max-trips=2 --check-semantics | filecheck %s --check-prefix=UNROLL

// The constant moves in, the two copies of %y become one, and the pair that only feed each other go.
// CHECK-LABEL: func @variables
// CHECK: %[[LOOP:.*]]:3 = "tf.While"(%{{.*}}, %arg0, %arg1)
// CHECK: return %[[LOOP]]#1, %arg1
// CHECK: func private @more(%arg0: tensor<i32>, %arg1: tensor<f32>, %arg2: tensor<f32>)
// CHECK-NEXT: dense<9>
// UNROLL-LABEL: func @variables
// UNROLL: "tf.While"
func.func @variables(%x: tensor<f32>, %y: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %nine = "tf.Const"() {value = dense<9> : tensor<i32>} : () -> tensor<i32>
  %i, %n, %sum, %a, %b, %c, %d = "tf.While"(%zero, %nine, %x, %y, %y, %x, %y) {cond = @more, body = @step, is_stateless = true} : (tensor<i32>, tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) -> (tensor<i32>, tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>)
  return %sum, %b : tensor<f32>, tensor<f32>
}
func.func private @more(%i: tensor<i32>, %n: tensor<i32>, %sum: tensor<f32>, %a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>, %d: tensor<f32>) -> tensor<i1> {
  %less = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %less : tensor<i1>
}
func.func private @step(%i: tensor<i32>, %n: tensor<i32>, %sum: tensor<f32>, %a: tensor<f32>, %b: tensor<f32>, %c: tensor<f32>, %d: tensor<f32>) -> (tensor<i32>, tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %product = "tf.Mul"(%a, %b) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %more = "tf.AddV2"(%sum, %product) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %negated = "tf.Neg"(%d) : (tensor<f32>) -> tensor<f32>
  return %next, %n, %more, %a, %b, %negated, %c : tensor<i32>, tensor<i32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>, tensor<f32>
}

// It counts down from 2 by 2.
// CHECK-LABEL: func @once
// CHECK-NEXT: "tf.Tanh"(%arg0)
// CHECK-NEXT: return
func.func @once(%x: tensor<f32>) -> tensor<f32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %count, %last = "tf.WhileRegion"(%two, %x) ({
  ^bb0(%i: tensor<i32>, %y: tensor<f32>):
    %more = "tf.Greater"(%i, %zero) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %y: tensor<f32>):
    %z = "tf.Tanh"(%y) : (tensor<f32>) -> tensor<f32>
    %next = "tf.Sub"(%i, %two) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %z) : (tensor<i32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return %last : tensor<f32>
}

// CHECK-LABEL: func @early_exit
// CHECK: "tf.WhileRegion"
// UNROLL-LABEL: func @early_exit
// UNROLL-NOT: While
// UNROLL-COUNT-2: "tf.IfRegion"
// UNROLL-NOT: "tf.IfRegion"
func.func @early_exit(%x: tensor<f32>, %limit: tensor<f32>) -> tensor<f32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %count, %last = "tf.WhileRegion"(%zero, %x) ({
  ^bb0(%i: tensor<i32>, %y: tensor<f32>):
    %more = "tf.LessEqual"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %small = "tf.Less"(%y, %limit) : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %both = "tf.LogicalAnd"(%more, %small) : (tensor<i1>, tensor<i1>) -> tensor<i1>
    "tf.Yield"(%both) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %y: tensor<f32>):
    %z = "tf.Exp"(%y) : (tensor<f32>) -> tensor<f32>
    %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %z) : (tensor<i32>, tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<f32>) -> (tensor<i32>, tensor<f32>)
  return %last : tensor<f32>
}

// Two copies would draw the same numbers.
// UNROLL-LABEL: func @seeded
// UNROLL: "tf.WhileRegion"
func.func @seeded(%x: tensor<1xf32>) -> tensor<1xf32> {
  %zero = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %count, %last = "tf.WhileRegion"(%zero, %x) ({
  ^bb0(%i: tensor<i32>, %y: tensor<1xf32>):
    %more = "tf.LessEqual"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %y: tensor<1xf32>):
    %noise = "tf.RandomUniform"(%shape) {seed = 1, seed2 = 2} : (tensor<1xi32>) -> tensor<1xf32>
    %z = "tf.AddV2"(%y, %noise) : (tensor<1xf32>, tensor<1xf32>) -> tensor<1xf32>
    %next = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    "tf.Yield"(%next, %z) : (tensor<i32>, tensor<1xf32>) -> ()
  }) {is_stateless = false} : (tensor<i32>, tensor<1xf32>) -> (tensor<i32>, tensor<1xf32>)
  return %last : tensor<1xf32>
}
