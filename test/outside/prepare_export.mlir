// RUN: tf-opt %s -split-input-file -verify-diagnostics -prepare-tpu-computation-for-tf-export | filecheck %s

!t = tensor<?xf32>

// CHECK-LABEL: @main(%arg0: tensor<?xf32>, %arg1: tensor<i1>)
// CHECK-NEXT: %[[X:.*]] = "tf.XlaSharding"(%arg0)
// CHECK-NEXT: "tf.XlaHostCompute"(%[[X]]){{.*}}shape_inference_graph = @host_func{{.*}}_xla_token_input_nodes = ["_xla_token_arg_node"]
// CHECK:        key = "flag_dtoh_0"{{.*}}_xla_token_input_nodes = ["_xla_token_arg_node"]
// CHECK:      {_xla_original_oc_node_name = "tf.IfRegion", _xla_token_input_nodes = ["tf.XlaHostCompute"]}
// CHECK-LABEL: func.func @host_func
// CHECK: %[[IN:.*]] = "tf._XlaRecvAtHost"{{.*}}key = "there"
// CHECK: %[[OUT:.*]] = "tf.Cos"(%[[IN]])
// CHECK: "tf._XlaSendFromHost"(%[[OUT]], {{.*}}key = "back"
func.func @main(%x: !t {mhlo.sharding = "\08\01"}, %p: tensor<i1>) -> !t {
  %0 = "tf._XlaHostComputeMlir"(%x) {send_key = "there", recv_key = "back", host_mlir_module = "func.func @host_func(%x: tensor<?xf32>) -> tensor<?xf32> { %0 = \"tf.Cos\"(%x) : (tensor<?xf32>) -> tensor<?xf32>\n return %0 : tensor<?xf32> }"} : (!t) -> !t
  "tf.IfRegion"(%p) ({
    "tf.XlaSendToHost"(%p) {key = "flag"} : (tensor<i1>) -> ()
    "tf.Yield"() : () -> ()
  }, {
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i1>) -> ()
  return %0 : !t
}

// -----

func.func @no_host_function() {
  // expected-error @+1 {{'host_mlir_module' does not contain 'host_func' function}}
  "tf._XlaHostComputeMlir"() {send_key = "a", recv_key = "b", host_mlir_module = "module {}"} : () -> ()
  return
}
