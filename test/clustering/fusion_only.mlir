// RUN: tf-opt %s -tf-xla-mark-for-compilation='fusion-only=true min-cluster-size=2' --explain sum --explain product --explain call | filecheck %s

// CHECK: 'sum' {{.*}}is in cluster_
// CHECK: 'product' {{.*}}not a fusible op
// CHECK: 'call' {{.*}}it runs a function that is marked `_noinline`
!t = tensor<2x2xf32>
func.func @main(%x: !t) -> !t {
  %out = tf_executor.graph {
    %axis:2 = tf_executor.island wraps "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32> loc("axis")
    %root:2 = tf_executor.island wraps "tf.Asinh"(%x) : (!t) -> !t loc("root")
    %sum:2 = tf_executor.island wraps "tf.Cumsum"(%root#0, %axis#0) : (!t, tensor<i32>) -> !t loc("sum")
    %product:2 = tf_executor.island wraps "tf.MatMul"(%sum#0, %x) : (!t, !t) -> !t loc("product")
    %call:2 = tf_executor.island wraps "tf.PartitionedCall"(%product#0) {f = @apart, _XlaCompile = true} : (!t) -> !t loc("call")
    tf_executor.fetch %call#0 : !t
  }
  return %out : !t
}
func.func private @apart(%x: !t) -> !t attributes {tf._noinline = true} {
  return %x : !t
}
