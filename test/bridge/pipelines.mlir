// RUN: tf-opt %s --devices=TPU:1 -tf-replicated-clustering-bridge-v2 --check-semantics | filecheck %s --check-prefix=CLUSTER
// RUN: tf-opt %s --devices=TPU:1 -tf-tpu-bridge --check-semantics | filecheck %s --check-prefix=GRAPH
// RUN: tf-opt %s --devices=TPU:1 -tf-replicated-clustering-bridge-v2 -tfrt-lower-cluster-to-runtime-ops-tpu --check-semantics | filecheck %s --check-prefix=RUNTIME
// RUN: not tf-opt %s -tf-tpu-bridge 2>&1 | filecheck %s --check-prefix=DEVICES

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

// CLUSTER:       "tf.ReadVariableOp"(%arg1)
// CLUSTER:       "tf._XlaSendFromHost"
// CLUSTER:       "tf_device.cluster_func"
// CLUSTER:       "tf.AssignVariableOp"(%arg1,
// CLUSTER-LABEL: func private @_func
// CLUSTER-SAME:    tf.aliasing_output
// CLUSTER:       "tf.IfRegion"
// CLUSTER:       "tf._XlaHostComputeMlir"

// RUNTIME:     "tf._TPUCompileMlir"
// RUNTIME:     "tf.TPUExecute
// RUNTIME-NOT: tf_device.cluster_func

// GRAPH:     tf_executor.graph
// GRAPH:     "tf._TPUCompileMlir"
// GRAPH-SAME:  tf.IfRegion
// GRAPH:     "tf.If"
// GRAPH:     "tf.TPUExecute"
// GRAPH:     "tf.AssignVariableOp"
// GRAPH-NOT: tf_device

// DEVICES: --devices
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @main(%x: !t, %v: !v, %p: tensor<i1>) -> !t {
    "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1, num_cores_per_replica = 1, topology = "", device_assignment = [], step_marker_location = "", use_spmd_for_xla_partitioning = false} : () -> ()
    %0 = "tf.If"(%p, %x) {then_branch = @on_host, else_branch = @same, is_stateless = true, _tpu_replicate = "c"} : (tensor<i1>, !t) -> !t
    "tf.AssignAddVariableOp"(%v, %0) {_tpu_replicate = "c"} : (!v, !t) -> ()
    %1 = "tf.TPUReplicatedOutput"(%0) : (!t) -> !t
    return %1 : !t
  }

  func.func private @on_host(%x: !t) -> !t {
    %0 = "tf.Cos"(%x) {_xla_outside_compilation = "0"} : (!t) -> !t
    return %0 : !t
  }

  func.func private @same(%x: !t) -> !t {
    return %x : !t
  }
}
