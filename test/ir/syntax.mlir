// RUN: tf-opt %s | tf-opt | filecheck %s
// RUN: tf-opt %s -mlir-print-op-generic -mlir-print-debuginfo | tf-opt | filecheck %s
// RUN: tf-opt %s -mlir-print-debuginfo | tf-opt | filecheck %s

!t = tensor<2xf32>

// A region's values are numbered before those of the regions inside it.
// CHECK-LABEL: func.func @names(%arg0: tensor<2xf32> {tf.device = "d"}) -> tensor<2xf32> {
// CHECK-NEXT:    %cst = "tf.Const"() <{value = dense<1> : tensor<i32>}> {device = ""}
// CHECK-NEXT:    %0 = "tf_device.launch"() <{device = "d"}> ({
// CHECK-NEXT:      %cst_0 = "tf.Const"
// CHECK-NEXT:      %3 = func.call @names(%arg0)
// CHECK:         %y, %idx = "tf.Unique"(%0)
// CHECK-NEXT:    %1:2 = "tf.MyOwnOp"(%y) {a, z = 1 : i64}
// CHECK-NEXT:    %2 = call @names(%1#1)
// CHECK-NEXT:    return %2
func.func @names(%x: !t {tf.device = "d"}) -> !t {
  %one = "tf.Const"() {value = dense<1> : tensor<i32>, device = ""} : () -> tensor<i32>
  %placed = "tf_device.launch"() ({
    %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
    %inner = func.call @names(%x) : (!t) -> !t
    tf_device.return %inner : !t
  }) {device = "d"} : () -> !t
  %unique:2 = "tf.Unique"(%placed) : (!t) -> (!t, tensor<2xi32>)
  %a, %b = "tf.MyOwnOp"(%unique#0) {z = 1, a} : (!t) -> (!t, !t)
  %again = func.call @names(%b) : (!t) -> !t
  func.return %again : !t
}

// CHECK-LABEL: func.func @loop
// CHECK:       %output, %token, %control = tf_executor.NextIteration.Source : tensor<2xf32>
// CHECK-NEXT:  tf_executor.Enter %arg0 frame "f" parallel_iterations 3 constant : tensor<2xf32>
// CHECK-NEXT:  %value_index, %control_3 = tf_executor.Merge %output_0, %output : tensor<2xf32>
// CHECK-NEXT:  tf_executor.LoopCond %arg1, %control_3 : tensor<i1>
// CHECK-NEXT:  %falseOutput, %trueOutput, %control_6 = tf_executor.Switch %output_2, %output_4 : tensor<2xf32>
// CHECK-NEXT:  tf_executor.island(%control) wraps "tf.Neg"(%trueOutput)
// CHECK-NEXT:  tf_executor.NextIteration.Sink[%token] %outputs : tensor<2xf32>
// CHECK-NEXT:  tf_executor.Exit %falseOutput : tensor<2xf32>
// CHECK-NEXT:  %outputs_10:3, %control_11 = tf_executor._SwitchN %arg0, %arg2 of 3 (%control) : tensor<2xf32>
// CHECK-NEXT:  %1 = tf_executor.ControlTrigger %control_11
// CHECK-NEXT:  %control_12 = tf_executor.island {
// CHECK-NEXT:    tf_executor.yield
func.func @loop(%x: !t, %p: tensor<i1>, %i: tensor<i32>) -> !t {
  %result = tf_executor.graph {
    %next:3 = tf_executor.NextIteration.Source : !t
    %enter:2 = tf_executor.Enter %x frame "f" parallel_iterations 3 constant : !t
    %merge:3 = tf_executor.Merge %enter#0, %next#0 : !t
    %go:2 = tf_executor.LoopCond %p, %merge#2 : tensor<i1>
    %switch:3 = tf_executor.Switch %merge#0, %go#0 : !t
    %neg:2 = tf_executor.island(%next#2) wraps "tf.Neg"(%switch#1) : (!t) -> !t
    tf_executor.NextIteration.Sink [%next#1] %neg#0 : !t
    %exit:2 = tf_executor.Exit %switch#0 : !t
    %cases:4 = tf_executor._SwitchN %x, %i of 3 (%next#2) : !t
    %done = tf_executor.ControlTrigger %cases#3
    %empty = tf_executor.island {}
    tf_executor.fetch %exit#0, %done : !t, !tf_executor.control
  }
  return %result : !t
}

// CHECK-LABEL: func.func @devices
// CHECK-NEXT:  %0:2 = tf_device.replicate([%arg0, %arg1] as %arg2: tensor<2xf32>, %arg1 as %arg3: tensor<2xf32>) {n = 2 : i32} {
// CHECK:       tf_device.send %0#1 "key" "there" : tensor<2xf32>
// CHECK-NEXT:  %1 = tf_device.receive "key" "here" : tensor<2xf32>
// CHECK-NEXT:  tf_device.remote_run "there" @names(%1) : (tensor<2xf32>) -> tensor<2xf32>
func.func @devices(%a: !t, %b: !t) {
  %each:2 = tf_device.replicate(%b as %shared: !t, [%a, %b] as %own: !t) {n = 2 : i32} {
    tf_device.return %own : !t
  }
  tf_device.send %each#1 "key" "there" : !t
  %got = tf_device.receive "key" "here" : !t
  %far = tf_device.remote_run "there" @names(%got) : (!t) -> !t
  return
}
