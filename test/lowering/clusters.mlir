// RUN: tf-opt %s -tf-to-stablehlo=clusters | filecheck %s
// RUN: tf-opt %s -tf-to-stablehlo=functions=compiled | filecheck %s --check-prefix=ONE
// RUN: not tf-opt %s -tf-to-stablehlo=functions=absent 2>&1 | filecheck %s --check-prefix=ABSENT

// The only call gives a function its shapes and constants.
// CHECK-NOT: @host
// CHECK: func.func @on_device(%arg0: tensor<2x3xf32>, %arg1: tensor<i32>) -> tensor<2xf32>
// CHECK: "stablehlo.reduce"
// CHECK-SAME: dimensions = array<i64: 1>
// CHECK: func.func @compiled(%arg0: tensor<2xf32>) -> tensor<2xf32>

// ONE: module {
// ONE-NEXT: func.func @main(%arg0: tensor<2xf32>) -> tensor<2xf32>
// ONE-NEXT: "stablehlo.tanh"

// ABSENT: error: pass 'tf-to-stablehlo': there is no function @absent
module attributes {tf.devices = ["/job:localhost/replica:0/task:0/device:CPU:0"]} {
  func.func @host(%x: tensor<2x3xf32>) -> tensor<2xf32> {
    %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
    %0 = "tf_device.cluster_func"(%x, %axis) {func = @on_device} : (tensor<2x3xf32>, tensor<i32>) -> tensor<2xf32>
    %1 = "tf.LegacyCall"(%0) {f = @compiled, _XlaMustCompile = true} : (tensor<2xf32>) -> tensor<2xf32>
    return %1 : tensor<2xf32>
  }
  func.func private @on_device(%x: tensor<*xf32>, %axis: tensor<i32>) -> tensor<*xf32> {
    %0 = "tf.Sum"(%x, %axis) : (tensor<*xf32>, tensor<i32>) -> tensor<*xf32>
    return %0 : tensor<*xf32>
  }
  func.func private @compiled(%x: tensor<?xf32>) -> tensor<?xf32> {
    %0 = tf_executor.graph {
      %1, %done = tf_executor.island wraps "tf.Tanh"(%x) : (tensor<?xf32>) -> tensor<?xf32>
      tf_executor.fetch %1 : tensor<?xf32>
    }
    return %0 : tensor<?xf32>
  }
}
