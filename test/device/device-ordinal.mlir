// RUN: tf-opt %s --devices=TPU:2 -tf-replica-id-to-device-ordinal | filecheck %s
// The ordinal is an attribute of an uninterpreted op, so --check-semantics would take its change for a fault.

// CHECK: device_ordinal = 1 : i64}> {_xla_replica_id = 3
// CHECK: device_ordinal = 0 : i64}> {_xla_replica_id = 2
// CHECK: device_ordinal = 7 : i64}> {_xla_replica_id = 1
func.func @main(%m: tensor<!tf_type.string>) {
  "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%m) {_xla_replica_id = 3, device_ordinal = -1} : (tensor<!tf_type.string>) -> ()
  "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%m) {_xla_replica_id = 2, device_ordinal = -1} : (tensor<!tf_type.string>) -> ()
  "tf.EnqueueTPUEmbeddingArbitraryTensorBatch"(%m) {_xla_replica_id = 1, device_ordinal = 7} : (tensor<!tf_type.string>) -> ()
  return
}
