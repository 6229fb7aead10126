// total += tanh(cos(sin(x))) on a TPU, with the cosine on the host: what `tpu.rewrite` writes, as plain ops.
!t = tensor<f32>
!variable = tensor<!tf_type.resource<!t>>

module attributes {tf.versions = {producer = 2474 : i32}} {
  func.func @main(%x: !t, %total: !variable) -> !t {
    "tf.TPUReplicateMetadata"() {_tpu_replicate = "step", num_replicas = 1, num_cores_per_replica = 1,
        topology = "", device_assignment = [], step_marker_location = "", use_spmd_for_xla_partitioning = false} : () -> ()
    %in = "tf.TPUReplicatedInput"(%x) : (!t) -> !t
    %sin = "tf.Sin"(%in) {_tpu_replicate = "step"} : (!t) -> !t
    %cos = "tf.Cos"(%sin) {_tpu_replicate = "step", _xla_outside_compilation = "0"} : (!t) -> !t
    %tanh = "tf.Tanh"(%cos) {_tpu_replicate = "step"} : (!t) -> !t
    "tf.AssignAddVariableOp"(%total, %tanh) {_tpu_replicate = "step"} : (!variable, !t) -> ()
    %out = "tf.TPUReplicatedOutput"(%tanh) : (!t) -> !t
    return %out : !t
  }
}
