// RUN: tf-opt %s -tf-extract-outside-compilation -tf-verify-host-transfers --check-semantics | filecheck %s

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>
!text = tensor<!tf_type.string>

module attributes {tf.devices = ["/job:a/replica:0/task:0/device:CPU:0"]} {
  // CHECK-LABEL: @case
  // CHECK:      %[[INDEX:.*]] = "tf._XlaRecvAtHost"{{.*}}key = "case_index_channel_1"
  // CHECK-NEXT: "tf.CaseRegion"(%[[INDEX]]) <{is_stateless = false}>
  // CHECK-NEXT:   "tf.Yield"
  // CHECK:        "tf._XlaRecvAtHost"{{.*}}key = "host_compute_channel_0_args"
  // CHECK-NEXT:   "tf.Cos"
  // CHECK:      "tf_device.cluster"
  // CHECK:      send_key = "case_index_channel_1"
  // CHECK-NEXT: "tf.CaseRegion"{{.*}}is_stateless = false
  func.func @case(%x: !t) -> !t {
    %r = "tf_device.cluster"() ({
      %0 = "tf.Neg"(%x) : (!t) -> !t
      %i = "tf.Cast"(%x) : (!t) -> tensor<i32>
      %1 = "tf.CaseRegion"(%i) ({
        "tf.Yield"(%0) : (!t) -> ()
      }, {
        %2 = "tf.Cos"(%0) {_xla_outside_compilation = "0"} : (!t) -> !t
        "tf.Yield"(%2) : (!t) -> ()
      }) {is_stateless = true} : (tensor<i32>) -> !t
      tf_device.return %1 : !t
    }) : () -> !t
    return %r : !t
  }

  // The host's write has nothing to send or receive, but must come between the device's reads.
  // CHECK-LABEL: @shared_variable
  // CHECK:      "tf._XlaRecvAtHost"{{.*}} -> tensor<i1>
  // CHECK:      "tf.AssignVariableOp"(%arg1, %arg0)
  // CHECK-NEXT: "tf._XlaSendFromHost"
  // CHECK:      "tf.ReadVariableOp"
  // CHECK:      "tf._XlaHostComputeMlir"{{.*}} : (tensor<i1>) -> tensor<i1>
  // CHECK-NEXT: "tf.ReadVariableOp"
  func.func @shared_variable(%x: !t, %v: !v) -> (!t, !t) {
    %r:2 = "tf_device.cluster"() ({
      %handle = "tf.Identity"(%v) : (!v) -> !v
      %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
      "tf.AssignVariableOp"(%handle, %x) {_xla_outside_compilation = "0"} : (!v, !t) -> ()
      %1 = "tf.ReadVariableOp"(%v) : (!v) -> !t
      tf_device.return %0, %1 : !t, !t
    }) : () -> (!t, !t)
    return %r#0, %r#1 : !t, !t
  }

  // CHECK-LABEL: @string_constant
  // CHECK:      "tf_device.launch"
  // CHECK-NEXT:   %[[COPY:.*]] = "tf.Const"() <{value = dense<"hello">
  // CHECK-NEXT:   "tf.PrintV2"(%[[COPY]])
  func.func @string_constant() {
    "tf_device.cluster"() ({
      %0 = "tf.Const"() {value = dense<"hello"> : !text} : () -> !text
      "tf.PrintV2"(%0) {_xla_outside_compilation = "0"} : (!text) -> ()
      tf_device.return
    }) : () -> ()
    return
  }

  // The device needs the indices before the group that waits for the dynamic result would have ended.
  // CHECK-LABEL: @dynamic
  // CHECK:      "tf_device.cluster"
  // CHECK-NEXT: %[[FIRST:.*]]:2 = "tf._XlaHostComputeMlir"(%arg0){{.*}}func.func @host_func{{.*}}tf.Unique
  // CHECK-NEXT: "tf.Neg"(%[[FIRST]]#1)
  // CHECK-NEXT: "tf._XlaHostComputeMlir"(%[[FIRST]]#0)
  func.func @dynamic(%x: tensor<3xf32>) -> (tensor<?xf32>, tensor<3xi32>) {
    %r:2 = "tf_device.cluster"() ({
      %0:2 = "tf.Unique"(%x) {_xla_outside_compilation = "0"} : (tensor<3xf32>) -> (tensor<?xf32>, tensor<3xi32>)
      %1 = "tf.Neg"(%0#1) : (tensor<3xi32>) -> tensor<3xi32>
      %2 = "tf.Cos"(%0#0) {_xla_outside_compilation = "0"} : (tensor<?xf32>) -> tensor<?xf32>
      %3 = "tf.Sin"(%2) : (tensor<?xf32>) -> tensor<?xf32>
      tf_device.return %3, %1 : tensor<?xf32>, tensor<3xi32>
    }) : () -> (tensor<?xf32>, tensor<3xi32>)
    return %r#0, %r#1 : tensor<?xf32>, tensor<3xi32>
  }

  // CHECK-LABEL: @two_clusters
  // CHECK: send_key = "host_compute_channel_0_args"
  // CHECK: send_key = "host_compute_channel_1_args"
  func.func @two_clusters(%x: !t) -> !t {
    %a = "tf_device.cluster"() ({
      %0 = "tf.Neg"(%x) : (!t) -> !t
      %1 = "tf.Cos"(%0) {_xla_outside_compilation = "0"} : (!t) -> !t
      tf_device.return %1 : !t
    }) : () -> !t
    %b = "tf_device.cluster"() ({
      %0 = "tf.Neg"(%a) : (!t) -> !t
      %1 = "tf.Cos"(%0) {_xla_outside_compilation = "0"} : (!t) -> !t
      tf_device.return %1 : !t
    }) : () -> !t
    return %b : !t
  }
}
