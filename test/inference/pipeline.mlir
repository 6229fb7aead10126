// RUN: tf-opt %s -tf-close-graph | filecheck %s --check-prefix=CLOSED
// RUN: tf-opt %s -tf-rescue-pipeline --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-rescue-pipeline=target=stablehlo | filecheck %s --check-prefix=STABLEHLO
// RUN: not tf-opt %s -tf-rescue-pipeline=target=tflit 2>&1 | filecheck %s --check-prefix=UNKNOWN
// RUN: tf-opt %s -run-tf-graph-optimization=graph-passes=FunctionalizeControlFlowForXlaPass --check-semantics | filecheck %s --check-prefix=UPSTREAM

!t = tensor<2xf32>

// CLOSED:      func @main(%arg0: tensor<2xf32>, %arg1: tensor<i1>) -> tensor<2xf32>
// CLOSED-SAME: inputs = "x,p", outputs = "y"
// CLOSED-NOT:  Placeholder

// CHECK:      func @main
// CHECK-NEXT:   %[[Y:.*]] = "tf.If"(%arg1, %arg0)
// CHECK-NEXT:   return %[[Y]]
// CHECK-NOT:  tf.Identity

// STABLEHLO-DAG: stablehlo.sine
// STABLEHLO-DAG: stablehlo.negate

// UNKNOWN: error: unknown target 'tflit'; did you mean 'tflite'?

// UPSTREAM-NOT: tf_executor.Switch
// UPSTREAM:     "tf.If"
// UPSTREAM-NOT: tf_executor.Merge
func.func @main() {
  tf_executor.graph {
    %x, %c0 = tf_executor.island wraps "tf.Placeholder"() {shape = #tf_type.shape<2>} : () -> !t loc("x")
    %p, %c1 = tf_executor.island wraps "tf.Placeholder"() {shape = #tf_type.shape<>} : () -> tensor<i1> loc("p")
    %no, %yes, %c2 = tf_executor.Switch %x, %p : !t loc("switch")
    %same, %c3 = tf_executor.island wraps "tf.Identity"(%no) : (!t) -> !t loc("same")
    %neg, %c4 = tf_executor.island wraps "tf.Neg"(%same) : (!t) -> !t loc("neg")
    %sin, %c5 = tf_executor.island wraps "tf.Sin"(%yes) : (!t) -> !t loc("sin")
    %y, %which, %c6 = tf_executor.Merge %neg, %sin : !t loc("y")
    tf_executor.fetch
  }
  return
}
