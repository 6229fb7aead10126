// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-tpu-sharding-identification --check-semantics | filecheck %s

// Through a call and arithmetic, by an alias, and by default.
// CHECK-LABEL: @found
// CHECK-NEXT: input_sharding_configuration = ["{devices=[2]0,1}", ""]
// CHECK-SAME: output_sharding_configuration = ["{devices=[2]0,1}"], use_spmd_for_xla_partitioning = true
// CHECK: @step(%arg0: tensor<4xf32> {mhlo.sharding = "{devices=[2]0,1}"
func.func @found(%x: tensor<4xf32>, %k: tensor<f32>) -> tensor<4xf32> {
  %r = "tf_device.cluster_func"(%x, %k) {func = @step, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}
func.func private @step(%x: tensor<4xf32> {tf.aliasing_output = 0}, %k: tensor<f32>) -> tensor<4xf32> {
  %a = "tf.Mul"(%x, %k) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  %b = call @annotate(%a) : (tensor<4xf32>) -> tensor<4xf32>
  %c = "tf.Maximum"(%b, %k) : (tensor<4xf32>, tensor<f32>) -> tensor<4xf32>
  return %c : tensor<4xf32>
}
func.func private @annotate(%x: tensor<4xf32>) -> tensor<4xf32> {
  %s = "tf.XlaSharding"(%x) {_XlaSharding = "{devices=[2]0,1}"} : (tensor<4xf32>) -> tensor<4xf32>
  return %s : tensor<4xf32>
}

// -----

// SPMD has no value that is on one core only.
// CHECK-LABEL: @falls_back
// CHECK-NEXT: input_sharding_configuration = ["\08\01\1A\01\01\22\01\00"]{{.*}}use_spmd_for_xla_partitioning = false
func.func @falls_back(%x: tensor<f32>) {
  "tf_device.cluster_func"(%x) {func = @step, num_cores_per_replica = 2, use_spmd_for_xla_partitioning = true} : (tensor<f32>) -> ()
  return
}
func.func private @step(%x: tensor<f32>) {
  %a = "tf.Neg"(%x) {device = "/device:TPU_REPLICATED_CORE:1"} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @no_such_core(%x: tensor<f32>) {
  "tf_device.cluster_func"(%x) {func = @step, num_cores_per_replica = 2} : (tensor<f32>) -> ()
  return
}
func.func private @step(%x: tensor<f32>) {
  // expected-error @+1 {{is on logical core 2, but 'num_cores_per_replica' is 2}}
  %a = "tf.Neg"(%x) {device = "/device:TPU_REPLICATED_CORE:2"} : (tensor<f32>) -> tensor<f32>
  return
}

// -----

func.func @aliases_disagree(%x: tensor<4xf32>) {
  // expected-error @+1 {{arg#0 is aliased to retval#0 but their sharding configurations don't match}}
  %r = "tf_device.cluster_func"(%x) {func = @step, num_cores_per_replica = 2} : (tensor<4xf32>) -> tensor<4xf32>
  return
}
func.func private @step(%x: tensor<4xf32> {tf.aliasing_output = 0}) -> tensor<4xf32> {
  %a = "tf.XlaSharding"(%x) {_XlaSharding = "{devices=[2]0,1}"} : (tensor<4xf32>) -> tensor<4xf32>
  %b = "tf.XlaSharding"(%a) {_XlaSharding = "{replicated}"} : (tensor<4xf32>) -> tensor<4xf32>
  return %b : tensor<4xf32>
}
