// RUN: tf-opt %s -strip-debuginfo -symbol-privatize=exclude=main -mlir-print-debuginfo 2>&1 | filecheck %s

// CHECK:     warning: node 'weights': its name goes with its location
// CHECK:     func.func @main
// CHECK:     shared_name = "weights"
// CHECK:     func.func private @other
// CHECK-NOT: loc("
func.func @main() {
  %0 = "tf.VarHandleOp"() {container = "", shared_name = ""} : () -> tensor<!tf_type.resource<tensor<f32>>> loc("weights")
  return
}
func.func @other(%x: tensor<f32> loc("x")) {
  return
}
