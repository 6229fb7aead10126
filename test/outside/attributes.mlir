// RUN: tf-opt %s -tf-canonicalize-compile-and-replicate-attributes | filecheck %s --check-prefix NEW
// RUN: tf-opt %s -tf-canonicalize-compile-and-replicate-attributes -tf-tpu-cleanup-cluster-attributes | filecheck %s --check-prefix CLEAN
// RUN: not tf-opt %s -tf-canonicalize-compile-and-replicate-attributes -tf-convert-to-legacy-compile-and-replicate-attributes 2>&1 | filecheck %s --check-prefix ALONE
// RUN: grep -v MustCompile %s | tf-opt -tf-canonicalize-compile-and-replicate-attributes -tf-convert-to-legacy-compile-and-replicate-attributes | filecheck %s --check-prefix OLD

func.func @main() {
  // NEW: "tf.Step"() {_replication_info = "train", _xla_compile_device_type = "TPU"}
  // OLD: "tf.Step"() {_tpu_replicate = "train"}
  // CLEAN: "tf.Step"() {_replication_info = "train"
  "tf.Step"() {_tpu_replicate = "train"} : () -> ()
  // NEW: "tf.Jit"() {_xla_compile_device_type = "GPU", device = "GPU:1"}
  // ALONE: 'tf.Jit' op is expected to have either both or none
  "tf.Jit"() {_XlaMustCompile = true, device = "GPU:1"} : () -> ()
  // NEW: "tf.NoJit"() :
  "tf.NoJit"() {_XlaMustCompile = false} : () -> ()
  "tf_device.cluster"() ({
    // CLEAN: "tf.OnCore"() {device = "/device:TPU_REPLICATED_CORE:1"}
    "tf.OnCore"() {_tpu_replicate = "train", device = "/device:TPU_REPLICATED_CORE:1"} : () -> ()
    func.call @callee() : () -> ()
    tf_device.return
  }) : () -> ()
  return
}

// CLEAN: "tf.Called"() :
func.func private @callee() {
  "tf.Called"() {_class = ["loc:@w"], device = "/device:CPU:0"} : () -> ()
  return
}
