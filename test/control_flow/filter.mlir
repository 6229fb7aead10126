// RUN: tf-opt %s -tf-functionalize-control-flow=attribute=_tpu_replicate=second --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-functionalize-control-flow=scopes=b | filecheck %s

// Only the cond of the second cluster is converted.
// CHECK-LABEL: func @main
// CHECK:       tf_executor.Merge {{.*}}"first"
// CHECK:       "tf.If"
// CHECK-NOT:   tf_executor.Merge
!f = tensor<f32>
func.func @main(%x: !f, %p: tensor<i1>, %q: tensor<i1>) -> !f {
  %out = tf_executor.graph {
    %a:3 = tf_executor.Switch %x, %p : !f {_tpu_replicate = "first"} loc("a/Switch")
    %neg:2 = tf_executor.island wraps "tf.Neg"(%a#1) : (!f) -> !f loc("a/Neg")
    %m:3 = tf_executor.Merge %a#0, %neg#0 : !f {_tpu_replicate = "first"} loc("a/Merge")
    %b:3 = tf_executor.Switch %m#0, %q : !f {_tpu_replicate = "second"} loc("b/Switch")
    %sin:2 = tf_executor.island wraps "tf.Sin"(%b#1) : (!f) -> !f loc("b/Sin")
    %n:3 = tf_executor.Merge %b#0, %sin#0 : !f {_tpu_replicate = "second"} loc("b/Merge")
    tf_executor.fetch %n#0 : !f
  }
  return %out : !f
}
