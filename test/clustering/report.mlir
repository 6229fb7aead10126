// RUN: tf-opt %S/../../examples/old_model.pbtxt -tf-xla-mark-for-compilation=min-cluster-size=2 --check-semantics \
// RUN:   --cluster-report --explain dropout/mul,shrink/Max --explain shrink/Identity | filecheck %s

// CHECK: Clustered: 8 of 31 nodes, in 2 clusters
// CHECK-NEXT: 4 cluster_0, on CPU:0
// CHECK-NEXT: 2 Mul, 1 Const, 1 Floor
// CHECK-NEXT: ends at 'dropout/mul_1'
// CHECK-NEXT: 4 cluster_1, on CPU:0 in frame 'shrink/while_context'
// CHECK: Not clustered: 23
// CHECK-NEXT: v1 control flow, which XLA cannot compile
// CHECK-NEXT: 4 Switch
// CHECK-NEXT: such as
// CHECK: They are apart: one runs in the top level, and the other in frame 'shrink/while_context'
// CHECK: 'shrink/Identity' (Identity) is in no cluster: the constants of a loop's body hang on it
