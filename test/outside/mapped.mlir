// RUN: tf-opt %s -tf-extract-outside-compilation -tf-verify-host-transfers | filecheck %s

!t = tensor<4x3xf32>

// Each core has a host of its own, which gets that core's rows.
// CHECK: "tf_device.launch"() <{device = "TPU_REPLICATED_HOST_0"}>
// CHECK: logical_core = 0
// CHECK: "tf.Cos"
// CHECK: "tf_device.launch"() <{device = "TPU_REPLICATED_HOST_1"}>
// CHECK: logical_core = 1
// CHECK: "tf.Cos"
// CHECK: "tf.XlaSpmdFullToShardShape"{{.*}}manual_sharding = "rows"
// CHECK-NEXT: manual_sharding = true{{.*}} : (tensor<2x3xf32>) -> tensor<2x3xf32>
// CHECK-NEXT: "tf.XlaSpmdShardToFullShape"
module attributes {tf.devices = ["/job:a/replica:0/task:0/device:TPU:0"]} {
  func.func @main(%x: !t) {
    %r:2 = tf_device.replicate {n = 2 : i32} {
      %c = "tf_device.cluster"() ({
        %0 = "tf.Identity"(%x) {_XlaSharding = "rows"} : (!t) -> !t
        %1 = "tf.Cos"(%0) {_xla_outside_compilation = "0", _xla_map_outside_compilation = true} : (!t) -> !t
        tf_device.return %1 : !t
      }) {num_cores_per_replica = 2} : () -> !t
      tf_device.return %c : !t
    }
    return
  }
}
