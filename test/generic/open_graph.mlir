// Any node of an imported graph may be fetched, so none is dead, to our passes or to xDSL's.
// RUN: tf-opt %s -cse -canonicalize -sccp | filecheck %s
// RUN: xdsl-opt %s -p cse,dce,canonicalize | filecheck %s

// CHECK: "tf.Placeholder"
// CHECK: "tf.Neg"
func.func @main() {
  tf_executor.graph {
    %x:2 = tf_executor.island wraps "tf.Placeholder"() : () -> tensor<f32> loc("x")
    %y:2 = tf_executor.island wraps "tf.Neg"(%x#0) : (tensor<f32>) -> tensor<f32> loc("y")
    tf_executor.fetch
  }
  return
}
