// RUN: tf-opt %s -tf-to-stablehlo | tf-opt | filecheck %s

// CHECK-NOT: func.func private
// CHECK-LABEL: func @branches
// CHECK: "stablehlo.compare"(%arg0
// CHECK: "stablehlo.if"
// CHECK: "stablehlo.case"(%arg0)
func.func @branches(%i: tensor<i32>, %x: tensor<3xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.If"(%i, %x) {then_branch = @twice, else_branch = @square, is_stateless = true} : (tensor<i32>, tensor<3xf32>) -> tensor<*xf32>
  %1 = "tf.Case"(%i, %0) {branches = [@square, @twice, @same], is_stateless = true} : (tensor<i32>, tensor<*xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}

// A result that no branch changes, and one that nothing uses, are not yielded.
// CHECK-LABEL: func @branch_regions
// CHECK: "stablehlo.if"
// CHECK: }) : (tensor<i1>) -> tensor<3xf32>
// CHECK: return %{{.*}}, %arg2
func.func @branch_regions(%p: tensor<i1>, %i: tensor<i32>, %x: tensor<3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %0:3 = "tf.IfRegion"(%p) ({
    %y = "tf.Mul"(%x, %x) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "tf.Yield"(%y, %x, %y) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> ()
  }, {
    "tf.Yield"(%x, %x, %x) : (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> (tensor<3xf32>, tensor<3xf32>, tensor<3xf32>)
  %1 = "tf.CaseRegion"(%i) ({
    "tf.Yield"(%x) : (tensor<3xf32>) -> ()
  }, {
    "tf.Yield"(%0#0) : (tensor<3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>) -> tensor<3xf32>
  return %1, %0#1 : tensor<3xf32>, tensor<3xf32>
}

// The limit is only handed on, so it is not carried.
// CHECK-LABEL: func @loop
// CHECK: "stablehlo.while"(%arg0, %arg1)
func.func @loop(%i: tensor<i32>, %x: tensor<3xf32>) -> tensor<*xf32> {
  %limit = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %0:3 = "tf.While"(%i, %limit, %x) {cond = @below, body = @step, is_stateless = true} : (tensor<i32>, tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<i32>, tensor<*xf32>)
  return %0#2 : tensor<*xf32>
}

// CHECK-LABEL: func @loop_region
// CHECK: "stablehlo.while"
func.func @loop_region(%n: tensor<i32>, %x: tensor<3xf32>) -> tensor<3xf32> {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0:2 = "tf.WhileRegion"(%one, %x) ({
  ^bb0(%i: tensor<i32>, %sum: tensor<3xf32>):
    %p = "tf.Less"(%i, %n) : (tensor<i32>, tensor<i32>) -> tensor<i1>
    "tf.Yield"(%p) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: tensor<i32>, %sum: tensor<3xf32>):
    %j = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
    %more = "tf.AddV2"(%sum, %x) : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xf32>
    "tf.Yield"(%j, %more) : (tensor<i32>, tensor<3xf32>) -> ()
  }) {is_stateless = true} : (tensor<i32>, tensor<3xf32>) -> (tensor<i32>, tensor<3xf32>)
  return %0#1 : tensor<3xf32>
}

// CHECK-LABEL: func @calls
// CHECK-NOT: call
// CHECK: return
func.func @calls(%x: tensor<3xf32>) -> tensor<*xf32> {
  %0 = "tf.PartitionedCall"(%x) {f = @twice, config = "", config_proto = "", executor_type = ""} : (tensor<3xf32>) -> tensor<*xf32>
  %1 = "tf.StatefulPartitionedCall"(%0) {f = @square, config = "", config_proto = "", executor_type = ""} : (tensor<*xf32>) -> tensor<*xf32>
  %2 = "tf.LegacyCall"(%1) {f = @twice} : (tensor<*xf32>) -> tensor<*xf32>
  %3 = "tf.XlaLaunch"(%2) {function = @twice, operandSegmentSizes = array<i32: 0, 1, 0>} : (tensor<*xf32>) -> tensor<*xf32>
  %4 = "tf.XlaLaunchV2"(%3) {function = @same, constants = [], resources = []} : (tensor<*xf32>) -> tensor<*xf32>
  %5 = func.call @twice(%4) : (tensor<*xf32>) -> tensor<*xf32>
  %6 = "tf_device.cluster_func"(%5) {func = @twice} : (tensor<*xf32>) -> tensor<*xf32>
  return %6 : tensor<*xf32>
}

// CHECK-LABEL: func @checks
// CHECK-NEXT: return %arg0
func.func @checks(%x: tensor<3xf32>) -> tensor<3xf32> {
  %true = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %text = "tf.AsString"(%x) : (tensor<3xf32>) -> tensor<3x!tf_type.string>
  %line = "tf.Const"() {value = dense<"here"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string>
  "tf.Assert"(%true, %text) : (tensor<i1>, tensor<3x!tf_type.string>) -> ()
  "tf.PrintV2"(%line) : (tensor<!tf_type.string>) -> ()
  "tf.NoOp"() : () -> ()
  %0 = "tf.Print"(%x, %text) : (tensor<3xf32>, tensor<3x!tf_type.string>) -> tensor<3xf32>
  %1 = "tf.PlaceholderWithDefault"(%0) : (tensor<3xf32>) -> tensor<3xf32>
  return %1 : tensor<3xf32>
}

func.func private @same(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}

func.func private @twice(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.AddV2"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @square(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Mul"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

func.func private @below(%i: tensor<i32>, %limit: tensor<i32>, %x: tensor<*xf32>) -> tensor<i1> {
  %0 = "tf.Less"(%i, %limit) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  return %0 : tensor<i1>
}

func.func private @step(%i: tensor<i32>, %limit: tensor<i32>, %x: tensor<*xf32>) -> (tensor<i32>, tensor<i32>, tensor<*xf32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.AddV2"(%i, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %1 = "tf.Identity"(%limit) : (tensor<i32>) -> tensor<i32>
  %2 = func.call @twice(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0, %1, %2 : tensor<i32>, tensor<i32>, tensor<*xf32>
}
