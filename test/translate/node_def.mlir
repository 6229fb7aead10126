// RUN: tf-mlir-translate -test-only-mlir-to-tf-nodedef %s | filecheck %s
// RUN: echo 'func.func @main() { return }' | not tf-mlir-translate -test-only-mlir-to-tf-nodedef 2>&1 | filecheck %s --check-prefix=EMPTY

// CHECK:      name: "node_name"
// CHECK-NEXT: op: "Mul"
// CHECK-NEXT: attr {
// CHECK-NEXT:   key: "T"
// CHECK-NEXT:   value {
// CHECK-NEXT:     type: DT_HALF
// CHECK-NEXT:   }
// CHECK-NEXT: }
// CHECK-NEXT: experimental_debug_info {
// EMPTY: error: the function `main` must be present, and hold one op of the tf dialect
func.func @main(%x: tensor<2xf16>) -> tensor<2xf16> {
  %square = "tf.Mul"(%x, %x) : (tensor<2xf16>, tensor<2xf16>) -> tensor<2xf16> loc("square")
  return %square : tensor<2xf16>
}
