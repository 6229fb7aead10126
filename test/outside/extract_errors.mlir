// RUN: tf-opt %s -verify-diagnostics -tf-extract-outside-compilation

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>
!list = tensor<!tf_type.variant>

module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0"]} {
  func.func @resource_to_host() {
    "tf_device.cluster"() ({
      // expected-note @+1 {{the value comes from this 'tf.MakeHandle'}}
      %0 = "tf.MakeHandle"() : () -> !v
      // expected-error @+1 {{which cannot be sent from the device to the host}}
      %1 = "tf.ReadVariableOp"(%0) {_xla_outside_compilation = "0"} : (!v) -> !t
      tf_device.return
    }) : () -> ()
    return
  }

  func.func @variant_to_device() {
    "tf_device.cluster"() ({
      // expected-note @+1 {{the value comes from this 'tf.MakeList'}}
      %0 = "tf.MakeList"() {_xla_outside_compilation = "0"} : () -> !list
      // expected-error @+1 {{'tf.TensorListLength' op uses a value of type 'tensor<!tf_type.variant>', which cannot be sent from the host}}
      %1 = "tf.TensorListLength"(%0) : (!list) -> tensor<i32>
      tf_device.return
    }) : () -> ()
    return
  }

  func.func private @callee() {
    // expected-error @+1 {{is in a function that the device calls}}
    "tf.Trace"() {_xla_outside_compilation = "0"} : () -> ()
    return
  }

  func.func @not_inlined() {
    // expected-note @+1 {{-inline}}
    "tf_device.cluster"() ({
      func.call @callee() : () -> ()
      tf_device.return
    }) : () -> ()
    return
  }

  func.func @unknown_holder() {
    "tf_device.cluster"() ({
      // expected-error @+1 {{only If, Case and While can be split}}
      "tf.Repeat"() ({
        "tf.Trace"() {_xla_outside_compilation = "0"} : () -> ()
      }) : () -> ()
      tf_device.return
    }) : () -> ()
    return
  }

  func.func @mixed() {
    "tf_device.cluster"() ({
      "tf.Trace"() {_xla_outside_compilation = "0", _xla_map_outside_compilation = "0"} : () -> ()
      // expected-error @+1 {{Cannot mix map_outside_compilation with ordinary outside_compilation}}
      "tf.Trace"() {_xla_outside_compilation = "0"} : () -> ()
      tf_device.return
    }) : () -> ()
    return
  }
}
