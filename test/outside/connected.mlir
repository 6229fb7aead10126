// A host node that says it is connected to the computation waits for the device, and the device for it.
// RUN: tf-opt %s -tf-graph-extract-outside-compilation | filecheck %s

// CHECK-LABEL: func private @host_graph
// CHECK:       %[[RECEIVE:.*]] = tf_executor.island wraps "tf._XlaRecvAtHost"
// CHECK:       %[[PRINT:.*]] = tf_executor.island(%[[RECEIVE]]) wraps "tf.PrintV2"
// CHECK:       tf_executor.island(%[[PRINT]]) wraps "tf._XlaSendFromHost"
func.func private @step() {
  tf_executor.graph {
    %text:2 = tf_executor.island wraps "tf.Const"() {_xla_outside_compilation = "log", value = dense<"step"> : tensor<!tf_type.string>} : () -> tensor<!tf_type.string> loc("text")
    %done = tf_executor.island wraps "tf.PrintV2"(%text#0) {_xla_outside_compilation = "log", _xla_connected_from_xla_computation = true, _xla_connected_to_xla_computation = true} : (tensor<!tf_type.string>) -> () loc("print")
    tf_executor.fetch
  }
  return
}
