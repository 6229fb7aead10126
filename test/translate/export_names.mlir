// RUN: tf-opt %s -o %t.pbtxt && filecheck %s --input-file %t.pbtxt
// RUN: tf-mlir-translate -mlir-to-graphdef %s | filecheck %s --check-prefix=UPSTREAM
// RUN: tf-mlir-translate -mlir-to-graphdef -tf-export-function=Noisy %s | filecheck %s --check-prefix=FUNCTION

// A new node does not take a name that a later node has, and an output's name goes to its value.
// CHECK:      name: "x"
// CHECK-NEXT: op: "Placeholder"
// CHECK:      name: "tf.Neg__1"
// CHECK-NOT:  loc:@gone
// CHECK:      name: "tf.Neg"
// CHECK:      name: "out__1"
// CHECK:      name: "effect"
// CHECK-NEXT: op: "Noisy"
// CHECK:      name: "out"
// CHECK-NEXT: op: "Identity"
// CHECK-NEXT: input: "tf.Neg"
// CHECK-NEXT: input: "^effect"

// UPSTREAM:      name: "x"
// UPSTREAM-NEXT: op: "_Arg"
// UPSTREAM:      name: "out"
// UPSTREAM-NEXT: op: "_Retval"
func.func @main(%x: tensor<f32>) -> tensor<f32> attributes {tf.entry_function = {inputs = "x", outputs = "out:0"}} {
  %result = tf_executor.graph {
    %a:2 = tf_executor.island wraps "tf.Neg"(%x) {_class = ["loc:@gone"]} : (tensor<f32>) -> tensor<f32>
    %b:2 = tf_executor.island wraps "tf.Neg"(%a#0) : (tensor<f32>) -> tensor<f32> loc("tf.Neg")
    %c:2 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc("out")
    %d:2 = tf_executor.island wraps "tf.LegacyCall"() {f = @Noisy} : () -> tensor<f32> loc("effect")
    tf_executor.fetch %b#0, %d#1 : tensor<f32>, !tf_executor.control
  }
  return %result : tensor<f32>
}

// FUNCTION:      signature {
// FUNCTION-NEXT:   name: "Noisy"
// FUNCTION-NEXT:   output_arg {
// FUNCTION-NEXT:     name: "noisy"
// FUNCTION:        is_stateful: true
// FUNCTION:      value: "draw:output:0"
func.func private @Noisy() -> tensor<f32> {
  %result = tf_executor.graph {
    %shape:2 = tf_executor.island wraps "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
    %draw:2 = tf_executor.island wraps "tf.RandomUniform"(%shape#0) : (tensor<0xi32>) -> tensor<f32> loc("draw")
    tf_executor.fetch %draw#0 : tensor<f32>
  }
  return %result : tensor<f32>
}
