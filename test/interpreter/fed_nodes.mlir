// A node needs no kernel if every output that the run needs is fed.
// RUN: tf-run %s --feed 'batch=[1,-2]' --fetch out | filecheck %s
// RUN: not tf-run %s --feed 'batch=[1,-2]' --fetch loss 2>&1 | filecheck %s --check-prefix=UNFED
// RUN: not tf-run %s --feed 'batch=[1,-2]' --fetch out --fetch batch:1 2>&1 | filecheck %s --check-prefix=UNFED

// CHECK: out = [-1, 2]
// UNFED: no kernel for tf.ReadBatch, tf.Source
func.func @main() {
  tf_executor.graph {
    %source, %0 = tf_executor.island wraps "tf.Source"() : () -> tensor<i32> loc("source")
    %x, %y, %1 = tf_executor.island wraps "tf.ReadBatch"(%source) : (tensor<i32>) -> (tensor<2xi32>, tensor<2xi32>) loc("batch")
    %out, %2 = tf_executor.island wraps "tf.Neg"(%x) : (tensor<2xi32>) -> tensor<2xi32> loc("out")
    %loss, %3 = tf_executor.island wraps "tf.Sub"(%out, %y) : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32> loc("loss")
    tf_executor.fetch
  }
  return
}
