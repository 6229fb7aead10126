// RUN: tf-opt %s -canonicalize -mlir-print-debuginfo -mlir-print-local-scope 2>&1 | filecheck %s
// RUN: tf-opt %s -canonicalize=disable-patterns=LogicalNotOfFloatOrder 2>&1 | filecheck %s --check-prefix=EXACT
// RUN: not tf-opt %s -canonicalize='max-iterations=1 test-convergence' 2>&1 | filecheck %s --check-prefix=LIMIT
// RUN: not tf-opt %s -canonicalize=enable-patterns=Nothing 2>&1 | filecheck %s --check-prefix=NAME

// The op that gives a node's value has the node's name, and no other op does.
// CHECK: warning: node 'not': a negated comparison became the opposite comparison, which differs on NaN
// CHECK: "tf.Rsqrt"{{.*}} "ratio/Rsqrt"
// CHECK-NEXT: "tf.Mul"{{.*}} loc("ratio")
// CHECK-NEXT: "tf.GreaterEqual"{{.*}} loc("not")

// EXACT-NOT: warning
// EXACT: "tf.Less"
// EXACT-NEXT: "tf.LogicalNot"

// LIMIT: error: @f did not converge with max-iterations=1
// NAME: error: pass 'canonicalize' has no pattern 'Nothing'
func.func @f(%x: tensor<f32>) -> tensor<i1> {
  %0 = "tf.Sqrt"(%x) : (tensor<f32>) -> tensor<f32> loc("root")
  %1 = "tf.RealDiv"(%x, %0) : (tensor<f32>, tensor<f32>) -> tensor<f32> loc("ratio")
  %2 = "tf.Less"(%1, %x) : (tensor<f32>, tensor<f32>) -> tensor<i1> loc("less")
  %3 = "tf.LogicalNot"(%2) : (tensor<i1>) -> tensor<i1> loc("not")
  return %3 : tensor<i1>
}
