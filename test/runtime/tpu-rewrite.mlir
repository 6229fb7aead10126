// RUN: tf-opt %s -split-input-file --devices=TPU:2 -tf-annotate-parameter-replication -tf-tpu-sharding-identification -tf-tpu-rewrite=tpu-compile-metadata-debug | filecheck %s
// RUN: tf-opt %s --check-semantics -split-input-file --devices=TPU:2 -tf-annotate-parameter-replication -tf-tpu-sharding-identification -tf-tpu-rewrite -o %t

// Two replicas beside a host computation. The status leaves the replicate as one more result.
// CHECK-LABEL: func.func @replicated
// CHECK-NEXT: %[[R:.*]]:4 = tf_device.replicate{{.*}}TPU_REPLICATED_CORE_0 = ["{{.*}}TPU:0", "{{.*}}TPU:1"], TPU_REPLICATED_HOST_0 = [
// CHECK-NEXT: %[[SHAPE:.*]] = "tf.Shape"(%arg2)
// CHECK-NEXT: %[[C:.*]]:2 = "tf_device.launch"() <{device = "/job:localhost/replica:0/task:0/device:CPU:0"}>
// CHECK-NEXT: "tf._TPUCompileMlir"(%[[SHAPE]]){{.*}}size: -1{{.*}}is_same_data_across_replicas: true{{.*}}num_replicas: 2
// CHECK-SAME: func.func @main({{.*}}call @main_0({{.*}}func.func private @main_0(
// CHECK: %[[STATUS:.*]] = "tf.Identity"(%[[C]]#0)
// CHECK: "tf.TPUCompileSucceededAssert"(%[[STATUS]])
// CHECK: "tf_device.parallel_execute"
// CHECK-NEXT: "tf.Identity"(%[[C]]#1)
// CHECK: <{device = "TPU_REPLICATED_CORE_0"}>
// CHECK-NEXT: "tf.TPUExecute"(%arg2, %arg1, %[[C]]#1)
// CHECK: return %[[R]]#1, %[[R]]#2
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @replicated(%x: tensor<?xf32>, %k: tensor<f32>) -> (tensor<?xf32>, tensor<!tf_type.string>) {
    %status = "tf.TPUCompilationResult"() {_tpu_compilation_status = "c"} : () -> tensor<!tf_type.string>
    %r:2 = tf_device.replicate([%x, %x] as %a: tensor<?xf32>) {n = 2 : i32} {
      %p = "tf_device.parallel_execute"() ({
        %key = "tf._XlaCompileMlirPlaceholderProgramKey"() : () -> tensor<3x!tf_type.string>
        %used = "tf.Identity"(%key) : (tensor<3x!tf_type.string>) -> tensor<3x!tf_type.string>
        tf_device.return
      }, {
        %c = "tf_device.cluster_func"(%a, %k) {func = @step, _xla_compile_device_type = "TPU", _replication_info = "c",
          num_cores_per_replica = 1, topology = "", device_assignment = [], step_marker_location = "",
          use_spmd_for_xla_partitioning = false} : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
        tf_device.return %c : tensor<?xf32>
      }) : () -> tensor<?xf32>
      tf_device.return %p : tensor<?xf32>
    }
    return %r#1, %status : tensor<?xf32>, tensor<!tf_type.string>
  }
  func.func private @step(%x: tensor<?xf32>, %k: tensor<f32>) -> tensor<?xf32> {
    %r = call @main(%x, %k) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    return %r : tensor<?xf32>
  }
  func.func private @main(%x: tensor<?xf32>, %k: tensor<f32>) -> tensor<?xf32> {
    %r = "tf.Mul"(%x, %k) : (tensor<?xf32>, tensor<f32>) -> tensor<?xf32>
    return %r : tensor<?xf32>
  }
}

// -----

// Five rows on two cores, the first of which gets the second tile. Logical core 0 is TPU:1.
// CHECK-LABEL: func.func @tiled
// CHECK: %[[PADDED:.*]] = "tf.Pad"(%arg0, {{.*}} -> tensor<6x2xf32>
// CHECK: %[[T:.*]]:2 = "tf.Split"(%{{.*}}, %[[PADDED]])
// CHECK-NEXT: %[[P:.*]]:2 = "tf_device.parallel_execute"
// CHECK-NEXT: device:TPU:1
// CHECK-NEXT: "tf.TPUExecute"(%[[T]]#1, {{.*}} -> tensor<3x2xf32>
// CHECK: device:TPU:0
// CHECK-NEXT: "tf.TPUExecute"(%[[T]]#0,
// CHECK: %[[ALL:.*]] = "tf.Concat"(%{{.*}}, %[[P]]#1, %[[P]]#0)
// CHECK: "tf.Slice"(%[[ALL]], {{.*}} -> tensor<5x2xf32>
module attributes {tf.versions = {producer = 1 : i32}} {
  func.func @tiled(%x: tensor<5x2xf32>) -> tensor<5x2xf32> {
    %r = "tf_device.cluster_func"(%x) {func = @step, _xla_compile_device_type = "TPU", _replication_info = "c",
      num_cores_per_replica = 2, topology = "\0A\04\01\01\01\02\10\01\18\02\22\08\00\00\00\00\00\00\00\01",
      device_assignment = [0, 0, 0, 1, 0, 0, 0, 0], step_marker_location = "",
      use_spmd_for_xla_partitioning = true} : (tensor<5x2xf32>) -> tensor<5x2xf32>
    return %r : tensor<5x2xf32>
  }
  func.func private @step(%x: tensor<5x2xf32>) -> tensor<5x2xf32> {
    %s = "tf.XlaSharding"(%x) {_XlaSharding = "{devices=[2,1]1,0}"} : (tensor<5x2xf32>) -> tensor<5x2xf32>
    %r = "tf.Neg"(%s) : (tensor<5x2xf32>) -> tensor<5x2xf32>
    return %r : tensor<5x2xf32>
  }
}
