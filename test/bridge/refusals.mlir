// RUN: tf-opt %s -split-input-file -verify-diagnostics --devices=TPU:2 -tf-tpu-bridge

func.func @main(%x: tensor<2xf32>, %v: tensor<!tf_type.resource<tensor<2xf32>>>, %ids: tensor<2xi32>, %mode: tensor<!tf_type.string>) {
  // expected-error@+1 {{'tf.TPUReplicateMetadata' op needs TensorFlow's pass -tf-tpu-dynamic-padding}}
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1, padding_map = ["\10\02"]} : () -> ()
  // expected-error@+1 {{'tf.TPUPartitionedInput' op needs TensorFlow's pass -tf-tpu-partitioned-op-conversion}}
  %0 = "tf.TPUPartitionedInput"(%x, %x) {partition_dim = -1} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{needs TensorFlow's pass -tf-tpu-resource-partition}}
  %1 = "tf.TPUPartitionedInputV2"(%v, %v) {partition_dims = []} : (tensor<!tf_type.resource<tensor<2xf32>>>, tensor<!tf_type.resource<tensor<2xf32>>>) -> tensor<!tf_type.resource<tensor<2xf32>>>
  %2 = "tf.TPUPartitionedInputV2"(%x, %x) {partition_dims = []} : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{needs TensorFlow's pass -tf-tpu-reorder-replicate-partitioned-inputs}}
  %3 = "tf.TPUReplicatedInput"(%2, %2) : (tensor<2xf32>, tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{needs TensorFlow's pass -tf-rewrite-tpu-embedding-ops}}
  %4 = "tf.RecvTPUEmbeddingActivations"() {config = "", _tpu_replicate = "c"} : () -> tensor<2xf32>
  // expected-error@+1 {{needs TensorFlow's pass -tf-embedding-pipelining}}
  %5 = "tf.Neg"(%4) {_embedding_pipelining = "forward", _tpu_replicate = "c"} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{needs TensorFlow's pass -tf-tpu-annotate-dynamic-shape-inputs}}
  %6 = "tf.TPUAnnotateTensorsWithDynamicShape"(%x) {_tpu_replicate = "c"} : (tensor<2xf32>) -> tensor<2xf32>
  // expected-error@+1 {{needs TensorFlow's pass -tf-tpu-update-embedding-enqueue-op-inputs}}
  "tf.EnqueueTPUEmbeddingIntegerBatch"(%ids, %mode) {_tpu_replicate = "c", _xla_outside_compilation = "0"} : (tensor<2xi32>, tensor<!tf_type.string>) -> ()
  return
}

// -----

// The host and the device both use the variable.
func.func @main(%v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32> {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1, num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
  // expected-error@+1 {{'tf.ReadVariableOp' op uses a resource that cannot be lifted out of its TPU computation}}
  %old = "tf.ReadVariableOp"(%v) {_tpu_replicate = "c"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  %0 = "tf.Inspect"(%v, %old) {_tpu_replicate = "c", _xla_outside_compilation = "0"} : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> tensor<f32>
  %1 = "tf.Neg"(%0) {_tpu_replicate = "c"} : (tensor<f32>) -> tensor<f32>
  return %1 : tensor<f32>
}

// -----

// Soft placement moves the VarHandleOp to the host, after lifting.
func.func @main() -> tensor<f32> {
  "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", allow_soft_placement = true, num_replicas = 1, num_cores_per_replica = 1, topology = "", device_assignment = []} : () -> ()
  %v = "tf.VarHandleOp"() {container = "", shared_name = "v", _tpu_replicate = "c"} : () -> tensor<!tf_type.resource<tensor<f32>>>
  // expected-error@+1 {{'tf.ReadVariableOp' op uses a resource that cannot be lifted}}
  %0 = "tf.ReadVariableOp"(%v) {_tpu_replicate = "c"} : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  return %0 : tensor<f32>
}
