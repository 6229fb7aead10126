// RUN: tf-opt %s -o %t.pbtxt && filecheck %s --input-file %t.pbtxt

// TensorFlow takes a `>` only before a letter, a digit or a dot.
// CHECK: name: "a.lambda._1"
// CHECK: name: "last."
// CHECK: name: "twice.>b"
// CHECK: name: "outer>inner"
func.func @main() {
  tf_executor.graph {
    %a = tf_executor.island wraps "tf.NoOp"() : () -> () loc("a<lambda>_1")
    %b = tf_executor.island wraps "tf.NoOp"() : () -> () loc("last>")
    %c = tf_executor.island wraps "tf.NoOp"() : () -> () loc("twice>>b")
    %d = tf_executor.island wraps "tf.NoOp"() : () -> () loc("outer>inner")
    tf_executor.fetch
  }
  return
}
