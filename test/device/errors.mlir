// RUN: tf-opt %s -split-input-file -verify-diagnostics -tf-replicate-to-island -tf-parallel-execute-to-islands -tf-launch-to-device-attribute -tf-replica-id-to-device-ordinal

func.func @not_in_a_graph() {
  // expected-error @+1 {{must be the only op of an island; run -tf-functional-to-executor-conversion}}
  tf_device.replicate {n = 2 : i32} {
    tf_device.return
  }
  return
}

// -----

func.func @crowded_island() {
  tf_executor.graph {
    %c = tf_executor.island {
      "tf.NoOp"() : () -> ()
      // expected-error @+1 {{run -tf-executor-split-into-island-per-op}}
      "tf_device.parallel_execute"() ({ tf_device.return }) : () -> ()
    }
  }
  return
}

// -----

func.func @no_ordinal() {
  tf_executor.graph {
    %c = tf_executor.island {
      tf_device.replicate {n = 2 : i32, devices = {TPU_REPLICATED_CORE_0 = ["/device:TPU:0", "/device:TPU"]}} {
        // expected-error @+1 {{device '/device:TPU' has no id}}
        %o = "tf._TPUDeviceOrdinalPlaceholder"() {logical_core = 0} : () -> tensor<i64>
      }
    }
  }
  return
}

// -----

func.func @two_devices() {
  // expected-error @+1 {{got '/gpu:1' but expected '/gpu:0'}}
  "tf_device.launch"() ({
    "tf_device.launch"() ({
      "tf.NoOp"() : () -> ()
      tf_device.return
    }) {device = "/gpu:1"} : () -> ()
    tf_device.return
  }) {device = "/gpu:0"} : () -> ()
  return
}

// -----

// expected-error @+1 {{bad 'tf.devices' attribute, 'TPU', not a valid device}}
module attributes {tf.devices = ["TPU"]} {}

// -----

// expected-error @+1 {{bad 'tf.devices' attribute at index 1, not a string}}
module attributes {tf.devices = ["/cpu:0", 1]} {}
