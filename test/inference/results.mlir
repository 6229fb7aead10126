// RUN: tf-opt %s -tf-end-results -o %t.pbtxt && filecheck %s --input-file %t.pbtxt
// RUN: tf-opt %s -tf-resize-floats --check-semantics | filecheck %s --check-prefix=FLOATS

// CHECK: name: "small/ResizeNearestNeighbor"
// CHECK: name: "large"
// CHECK-NEXT: op: "ResizeBilinear"
// CHECK: name: "small"
// CHECK-NEXT: op: "Identity"

// FLOATS: "tf.ResizeNearestNeighbor"{{.*}} (tensor<1x3x3x1xf32>, tensor<2xi32>)
// FLOATS: "tf.ResizeBilinear"{{.*}} (tensor<1x2x2x1xf32>, tensor<2xi32>)
func.func @main(%x: tensor<1x3x3x1xui8>) -> (tensor<1x2x2x1xui8>, tensor<1x4x4x1xf32>) attributes {tf.entry_function = {inputs = "x", outputs = "small,large"}} {
  %two = "tf.Const"() {value = dense<2> : tensor<2xi32>} : () -> tensor<2xi32>
  %four = "tf.Const"() {value = dense<4> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.ResizeNearestNeighbor"(%x, %two) : (tensor<1x3x3x1xui8>, tensor<2xi32>) -> tensor<1x2x2x1xui8> loc("small")
  %1 = "tf.ResizeBilinear"(%0, %four) : (tensor<1x2x2x1xui8>, tensor<2xi32>) -> tensor<1x4x4x1xf32> loc("large")
  return %0, %1 : tensor<1x2x2x1xui8>, tensor<1x4x4x1xf32>
}
