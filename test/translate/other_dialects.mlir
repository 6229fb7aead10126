// The attributes of other dialects go into a graph file, and come back.
// RUN: tf-mlir-translate -mlir-to-graphdef %s 2>&1 | filecheck %s
// RUN: tf-opt %s -o %t.pb && tf-opt %t.pb | filecheck %s --check-prefix=BACK

// CHECK:     warning: 'mhlo.layout' is left out: a GraphDef has no place for it on a result of @shard
// CHECK:     op: "_Arg"
// CHECK:     key: "mhlo.sharding"
// CHECK:     op: "_Retval"
// CHECK:     key: "mhlo.is_same"
// CHECK:     key: "mhlo.use_auto_spmd"
// CHECK:     arg_attr
// CHECK:     key: "mhlo.sharding"

// BACK: "tf.Placeholder"{{.*}}mhlo.sharding = "whole"
// BACK: @shard(%arg0: tensor<{{.*}}f32> {mhlo.sharding = "tile"{{.*}} attributes {mhlo.use_auto_spmd = true
func.func @main(%x: tensor<f32> {mhlo.sharding = "whole"}) -> (tensor<f32> {mhlo.is_same = true})
    attributes {tf.entry_function = {inputs = "x", outputs = "y"}} {
  %0 = tf_executor.graph {
    tf_executor.fetch %x : tensor<f32>
  }
  return %0 : tensor<f32>
}
func.func @shard(%x: tensor<f32> {mhlo.sharding = "tile"}) -> (tensor<f32> {mhlo.layout = "rows"})
    attributes {mhlo.use_auto_spmd = true} {
  %0 = tf_executor.graph {
    tf_executor.fetch %x : tensor<f32>
  }
  return %0 : tensor<f32>
}
