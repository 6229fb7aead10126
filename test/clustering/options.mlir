// RUN: tf-opt %s -tf-xla-mark-for-compilation --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-xla-mark-for-compilation='min-cluster-size=5' --cluster-report \
// RUN:   | filecheck %s --check-prefix=LARGE
// RUN: tf-opt %s -tf-xla-mark-for-compilation='max-cluster-size=2 min-cluster-size=2' --cluster-report \
// RUN:   | filecheck %s --check-prefix=PAIRS
// RUN: tf-opt %s -tf-xla-mark-for-compilation='jit-level=0 min-cluster-size=1' --cluster-report \
// RUN:   | filecheck %s --check-prefix=OFF
// RUN: tf-opt %s -tf-xla-mark-for-compilation='cpu-global-jit=false min-cluster-size=1' --cluster-report \
// RUN:   | filecheck %s --check-prefix=NOCPU
// RUN: tf-opt %s -tf-xla-mark-for-compilation='fusion-only=true min-cluster-size=2' --cluster-report \
// RUN:   | filecheck %s --check-prefix=FUSION
// RUN: tf-opt %s -tf-xla-mark-for-compilation='allow-ops=MatMul,Cos min-cluster-size=2' --cluster-report \
// RUN:   | filecheck %s --check-prefix=ALLOW
// RUN: tf-opt %s -tf-xla-mark-for-compilation='exclude-ops=Neg min-cluster-size=2' --cluster-report \
// RUN:   | filecheck %s --check-prefix=EXCLUDE
// RUN: tf-opt %s -tf-xla-mark-for-compilation='fuel=3 min-cluster-size=2' --cluster-report \
// RUN:   | filecheck %s --check-prefix=FUEL

// CHECK-COUNT-4: {_XlaCluster = "cluster_0"}
// CHECK-NEXT: "tf.Tanh"(%arg0) {device =
// CHECK-NEXT: "tf.Exp"(%arg0) {_XlaCluster = "cluster_1"
// CHECK-NEXT: "tf.Abs"(%arg0) {_XlaCluster = "cluster_2"

// LARGE: Clustered: 2 of 7 nodes, in 2 cluster
// LARGE: 1 Exp
// LARGE: 1 Abs
// LARGE: too few ops

// PAIRS: Clustered: 6 of 7 nodes, in 4 cluster
// PAIRS: 1 Neg, 1 Sin
// PAIRS: 1 MatMul, 1 Cos
// PAIRS: 1 Exp
// PAIRS: 1 Abs
// PAIRS: too few ops

// OFF: Clustered: 2 of 7 nodes, in 2 cluster
// OFF: 1 Exp
// OFF: 1 Abs
// OFF: auto-clustering is off

// NOCPU: Clustered: 3 of 7 nodes, in 3 cluster
// NOCPU: 1 Tanh
// NOCPU: 1 Exp
// NOCPU: 1 Abs
// NOCPU: `cpu-global-jit` is off

// FUSION: Clustered: 4 of 7 nodes, in 3 cluster
// FUSION: 1 Neg, 1 Sin
// FUSION: 1 Exp
// FUSION: 1 Abs
// FUSION: not a fusible op

// ALLOW: Clustered: 4 of 7 nodes, in 3 cluster
// ALLOW: 1 MatMul, 1 Cos
// ALLOW: 1 Exp
// ALLOW: 1 Abs
// ALLOW: not among `allow-ops`

// EXCLUDE: Clustered: 5 of 7 nodes, in 3 cluster
// EXCLUDE: 1 Sin, 1 MatMul, 1 Cos
// EXCLUDE: 1 Exp
// EXCLUDE: 1 Abs
// EXCLUDE: excluded by `exclude-ops`

// FUEL: Clustered: 3 of 7 nodes, in 1 cluster
// FUEL: 1 Neg, 1 Sin, 1 MatMul
// FUEL: `fuel` ran out

!t = tensor<2x2xf32>

// The Exp asks to be compiled and the Abs is on an XLA device, so no size is too small for them.
func.func @main(%x: !t) -> (!t, !t, !t, !t) {
  %0:4 = tf_executor.graph {
    %neg, %neg_done = tf_executor.island wraps "tf.Neg"(%x) : (!t) -> !t loc("neg")
    %sin, %sin_done = tf_executor.island wraps "tf.Sin"(%neg) : (!t) -> !t loc("sin")
    %matmul, %matmul_done = tf_executor.island wraps "tf.MatMul"(%sin, %sin) : (!t, !t) -> !t loc("matmul")
    %cos, %cos_done = tf_executor.island wraps "tf.Cos"(%matmul) : (!t) -> !t loc("cos")
    %gpu, %gpu_done = tf_executor.island wraps "tf.Tanh"(%x) {_XlaCluster = "cluster_stale", device = "/device:GPU:0"} : (!t) -> !t loc("gpu")
    %asked, %asked_done = tf_executor.island wraps "tf.Exp"(%x) {_XlaCompile = true} : (!t) -> !t loc("asked")
    %device, %device_done = tf_executor.island wraps "tf.Abs"(%x) {device = "/device:XLA_CPU:0"} : (!t) -> !t loc("device")
    tf_executor.fetch %cos, %gpu, %asked, %device : !t, !t, !t, !t
  }
  return %0#0, %0#1, %0#2, %0#3 : !t, !t, !t, !t
}
