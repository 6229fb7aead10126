// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-graph-extract-outside-compilation -tf-verify-host-transfers --check-semantics | filecheck %s

!t = tensor<f32>

// Group "a" needs its own result back from the device, so it gets a second channel.
// CHECK-LABEL: @main
// CHECK: "tf.Placeholder"{{.*}}_host_compute_call_node = "c"
// CHECK: "tf._XlaRecvAtHost"{{.*}}key = "host_compute_channel_c_c_rewritten_a"
// CHECK: "tf._XlaRecvAtHost"{{.*}}key = "host_compute_channel_c_c_rewritten_a_1"
// CHECK: %[[DONE:.*]] = tf_executor.island({{.*}}) wraps "tf.NoOp"() {_xla_host_transfer_sequencer = "c"}
// CHECK: "tf._TPUReplicate"(%arg0){{.*}}computation = @c_rewritten
// CHECK: tf_executor.island(%[[DONE]]) wraps "tf.Identity"
// CHECK-LABEL: func private @c_rewritten
// CHECK: "tf.XlaHostCompute"{{.*}}shapes = [#tf_type.shape<>], tpu_core = 1
func.func @main(%x: !t) -> !t {
  %r = tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1, num_cores_per_replica = 2, host_compute_core = ["a:1"]} : () -> ()
    %0:2 = tf_executor.island wraps "tf.Sin"(%x) {_tpu_replicate = "c", _xla_outside_compilation = "a"} : (!t) -> !t
    %1:2 = tf_executor.island wraps "tf.Neg"(%0#0) {_tpu_replicate = "c"} : (!t) -> !t
    %2:2 = tf_executor.island wraps "tf.Cos"(%1#0) {_tpu_replicate = "c", _xla_outside_compilation = "a"} : (!t) -> !t
    %3:2 = tf_executor.island wraps "tf.TPUReplicatedOutput"(%2#0) : (!t) -> !t
    tf_executor.fetch %3#0 : !t
  }
  return %r : !t
}

// -----

!t = tensor<f32>

// A lifted argument goes from the host's graph straight into the host's branch.
// CHECK-LABEL: func private @oc_then_branch_host_if_then(%arg0: tensor<2x!tf_type.string>, %arg1: tensor<f32>)
// CHECK: "tf.Cos"(%arg1)
// CHECK-LABEL: @host_graph
// CHECK: %[[LIFTED:.*]], %{{.*}} = tf_executor.island wraps "tf.Identity"
// CHECK: "tf.If"(%{{.*}}, %{{.*}}, %[[LIFTED]])
func.func @cluster(%x: !t, %p: tensor<i1>) -> !t {
  %r = tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Identity"(%x) {_xla_is_lifted_arg = true, _xla_outside_compilation = "lifted_arg_0"} : (!t) -> !t
    %1:2 = tf_executor.island wraps "tf.If"(%p) {then_branch = @then, else_branch = @then, is_stateless = true} : (tensor<i1>) -> !t
    tf_executor.fetch %1#0 : !t
  }
  return %r : !t
}

func.func private @then() -> !t {
  %r = tf_executor.graph {
    %0:2 = tf_executor.island wraps "tf.Placeholder"() {_xla_lifted_arg_oc = "lifted_arg_0", _xla_outside_compilation = "0"} : () -> !t
    %1:2 = tf_executor.island wraps "tf.Cos"(%0#0) {_xla_outside_compilation = "0"} : (!t) -> !t
    tf_executor.fetch %1#0 : !t
  }
  return %r : !t
}

// -----

!t = tensor<f32>

func.func @main(%x: !t) {
  tf_executor.graph {
    %m = tf_executor.island wraps "tf.TPUReplicateMetadata"() {_tpu_replicate = "c", num_replicas = 1} : () -> ()
    %0:2 = tf_executor.island wraps "tf.Sin"(%x) {_tpu_replicate = "c"} : (!t) -> !t
    // expected-error @+1 {{is outside TPU computation 'c', but must run both before and after it}}
    %1:2 = tf_executor.island wraps "tf.Neg"(%0#0) : (!t) -> !t
    %2:2 = tf_executor.island wraps "tf.Cos"(%1#0) {_tpu_replicate = "c"} : (!t) -> !t
    tf_executor.fetch
  }
  return
}

// -----

func.func @main() {
  tf_executor.graph {
    %0 = tf_executor.island wraps "tf._TPUReplicate"() {computation = @again, num_replicas = 1} : () -> ()
    tf_executor.fetch
  }
  return
}

func.func private @again() {
  tf_executor.graph {
    %0 = tf_executor.island wraps "tf.Trace"() {_xla_outside_compilation = "0"} : () -> ()
    // expected-error @+1 {{calls @again recursively}}
    %1 = tf_executor.island wraps "tf.LegacyCall"() {f = @again} : () -> ()
    tf_executor.fetch %0, %1 : !tf_executor.control, !tf_executor.control
  }
  return
}

// -----

func.func @cluster() {
  tf_executor.graph {
    // expected-note @+1 {{the value comes from this 'tf.MakeList'}}
    %0:2 = tf_executor.island wraps "tf.MakeList"() : () -> tensor<!tf_type.variant>
    // expected-error @+1 {{cannot be sent from the device to the host}}
    %1 = tf_executor.island wraps "tf.Trace"(%0#0) {_xla_outside_compilation = "0"} : (tensor<!tf_type.variant>) -> ()
    tf_executor.fetch
  }
  return
}
