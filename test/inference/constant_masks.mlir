// RUN: tf-opt %s -tf-vary-constant-masks --check-semantics | filecheck %s

// CHECK: %[[MASK:.*]] = "tf.LogicalAnd"
// CHECK-NEXT: "tf.Where"(%[[MASK]])
// CHECK-NEXT: "tf.Where"(%arg0)
func.func @main(%x: tensor<?x?xf32>) -> (tensor<?x1xi64>, tensor<?x2xi64>) {
  %shape = "tf.Shape"(%x) : (tensor<?x?xf32>) -> tensor<2xi32>
  %0 = "tf.Where"(%shape) : (tensor<2xi32>) -> tensor<?x1xi64>
  %1 = "tf.Where"(%x) : (tensor<?x?xf32>) -> tensor<?x2xi64>
  return %0, %1 : tensor<?x1xi64>, tensor<?x2xi64>
}
