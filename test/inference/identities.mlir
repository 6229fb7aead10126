// RUN: tf-opt %s -tf-remove-identities --check-semantics | filecheck %s

// CHECK-LABEL: func @chain(
// CHECK-NEXT: %[[SUM:.*]] = "tf.AddV2"(%arg0, %arg1)
// CHECK-NEXT: %[[WIDE:.*]] = "tf.Cast"(%[[SUM]]) {{.*}} -> tensor<2xf64>
// CHECK-NEXT: return %[[WIDE]]
func.func @chain(%x: tensor<2xf32>, %y: tensor<2xf32>) -> tensor<2xf64> {
  %0 = "tf.Identity"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.StopGradient"(%0) : (tensor<2xf32>) -> tensor<2xf32>
  %2:2 = "tf.IdentityN"(%1, %y) : (tensor<2xf32>, tensor<2xf32>) -> (tensor<2xf32>, tensor<2xf32>)
  %3 = "tf.AddV2"(%2#0, %2#1) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  %4 = "tf.Cast"(%3) : (tensor<2xf32>) -> tensor<2xf32>
  %5 = "tf.Cast"(%4) : (tensor<2xf32>) -> tensor<2xf64>
  return %5 : tensor<2xf64>
}

// CHECK-LABEL: func @checks_stay(
// CHECK-NEXT: "tf.CheckNumerics"
func.func @checks_stay(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = "tf.CheckNumerics"(%x) {message = "x"} : (tensor<2xf32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @nodes_stay(
// CHECK: wraps "tf.Identity"
func.func @nodes_stay(%x: tensor<2xf32>) -> tensor<2xf32> {
  %0 = tf_executor.graph {
    %1, %done = tf_executor.island wraps "tf.Identity"(%x) : (tensor<2xf32>) -> tensor<2xf32>
    tf_executor.fetch %1 : tensor<2xf32>
  }
  return %0 : tensor<2xf32>
}
