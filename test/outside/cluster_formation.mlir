// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-canonicalize-compile-and-replicate-attributes -tf-tpu-cluster-formation --check-semantics | filecheck %s

!t = tensor<2xf32>

// An op among the cluster's goes before it, unless it needs one of them.
// CHECK-LABEL: @interleaved
// CHECK-NEXT: "tf.Neg"
// CHECK-NEXT: %[[CLUSTER:.*]]:2 = "tf_device.cluster"
// CHECK-NEXT:   "tf.Sin"
// CHECK-NEXT:   "tf.Mul"
// CHECK-NEXT:   tf_device.return
// CHECK-NEXT: _replication_info = "c"
// CHECK-NEXT: "tf.Cos"(%[[CLUSTER]]#0)
func.func @interleaved(%x: !t) -> (!t, !t) {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
  %0 = "tf.Sin"(%x) {_tpu_replicate = "c"} : (!t) -> !t
  %1 = "tf.Cos"(%0) : (!t) -> !t
  %2 = "tf.Neg"(%x) : (!t) -> !t
  %3 = "tf.Mul"(%0, %2) {_tpu_replicate = "c"} : (!t, !t) -> !t
  return %1, %3 : !t, !t
}

// CHECK-LABEL: @replicated
// CHECK-NEXT: %[[R:.*]]:2 = tf_device.replicate([%arg0, %arg1] as %[[OWN:.*]]: tensor<2xf32>, %arg2 as %[[ALL:.*]]: tensor<2xf32>) {n = 2 : i32}
// CHECK: "tf.Sub"(%[[ALL]], %[[OWN]])
// CHECK: return %[[R]]#1, %[[R]]#0
func.func @replicated(%a: !t, %b: !t, %c: !t) -> (!t, !t) {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "two", num_replicas = 2} : () -> ()
  %all = "tf.TPUReplicatedInput"(%c) {is_packed = true} : (!t) -> !t
  %own = "tf.TPUReplicatedInput"(%a, %b) : (!t, !t) -> !t
  %0 = "tf.Sub"(%all, %own) {_tpu_replicate = "two"} : (!t, !t) -> !t
  %1:2 = "tf.TPUReplicatedOutput"(%0) : (!t) -> (!t, !t)
  return %1#1, %1#0 : !t, !t
}

// -----

!t = tensor<4xf32>
!s = tensor<2xf32>

// CHECK-LABEL: @partitioned_outputs
// CHECK: %[[R:.*]]:4 = tf_device.replicate
// CHECK: %[[SHARDS:.*]]:2 = "tf.TPUPartitionedOutputV2"
// CHECK-NEXT: tf_device.return %[[SHARDS]]#0, %[[SHARDS]]#1
// CHECK: return %[[R]]#2, %[[R]]#1
func.func @partitioned_outputs(%x: !t) -> (!s, !s) {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2, num_cores_per_replica = 2} : () -> ()
  %0 = "tf.Sin"(%x) {_tpu_replicate = "c"} : (!t) -> !t
  %1:2 = "tf.TPUReplicatedOutput"(%0) : (!t) -> (!t, !t)
  %2 = "tf.Identity"(%1#0) : (!t) -> !t
  %3:2 = "tf.TPUPartitionedOutputV2"(%2) {partition_dims = [2]} : (!t) -> (!s, !s)
  %4:2 = "tf.TPUPartitionedOutputV2"(%1#1) {partition_dims = [2]} : (!t) -> (!s, !s)
  return %3#1, %4#0 : !s, !s
}

// -----

func.func @two_descriptions() {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
  // expected-error @+1 {{multiple TPUReplicateMetadata ops with the same '_replication_info' attribute 'c' found}}
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 2} : () -> ()
  return
}

func.func @no_name() {
  // expected-error @+1 {{requires '_replication_info' string attribute}}
  "tf.TPUReplicateMetadata"() {num_replicas = 1} : () -> ()
  return
}

func.func @used_outside(%x: tensor<f32>) -> tensor<f32> {
  // expected-error @+1 {{is expected to have no uses, but it is operand#0 of 'func.return'}}
  %0 = "tf.TPUReplicatedInput"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}

func.func @not_coarsened() {
  tf_executor.graph {
    // expected-error @+1 {{is a node of a graph}}
    %0 = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
    tf_executor.fetch
  }
  return
}
