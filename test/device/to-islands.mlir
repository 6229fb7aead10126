// RUN: tf-opt %s --check-semantics -tf-replicate-to-island=legacy-graph-export=false -tf-parallel-execute-to-islands=legacy-graph-export=false -tf-launch-to-device-attribute=legacy-graph-export=false | filecheck %s
// RUN: tf-opt %s --check-semantics -tf-replicate-to-island | filecheck %s --check-prefix=LEGACY

// Every op keeps the island's control input, and is labelled with its replica and its region.
// CHECK: %[[START:.*]] = tf_executor.ControlTrigger
// CHECK-NEXT: island(%[[START]]) wraps "tf.Const"() <{value = dense<4> : tensor<i64>}> {_parallel_execution_ids = "r0:0"}
// CHECK-NEXT: %[[A:[a-z0-9_]+]], {{.*}}island(%[[START]]) wraps "tf.Sub"(%arg0, %arg2) {_parallel_execution_ids = "r0:0,p0:0", device = "/device:TPU:4"}
// CHECK-NEXT: island(%[[START]]) wraps "tf.Neg"(%[[A]]) {_parallel_execution_ids = "r0:0,p0:0", device = "/device:TPU:4"}
// CHECK-NEXT: island(%[[START]]) {
// CHECK-NEXT: "tf.Abs"(%arg0) {_parallel_execution_ids = "r0:0,p0:1"}
// CHECK: dense<5>
// CHECK-NEXT: %[[B:[a-z0-9_]+]], {{.*}} "tf.Sub"(%arg1, %arg2) {_parallel_execution_ids = "r0:1,p1:0", device = "/device:TPU:5"}
// CHECK-NEXT: %[[C:[a-z0-9_]+]], {{.*}} "tf.Neg"(%[[B]])
// CHECK: tf_executor.fetch %[[C]] :

// Nothing uses the first replica, so the graph fetches it.
// LEGACY: %{{.*}}, %[[FIRST:[a-z0-9_]+]] = tf_executor.island(
// LEGACY: <{device = "/device:TPU:4"}>
// LEGACY: %[[SECOND:[a-z0-9_]+]], %{{.*}} = tf_executor.island(
// LEGACY: <{device = "/device:TPU:5"}>
// LEGACY: tf_executor.fetch %[[SECOND]], %[[FIRST]] :
func.func @main(%x: tensor<f32>, %y: tensor<f32>, %z: tensor<f32>) -> tensor<f32> {
  %g = tf_executor.graph {
    %start = tf_executor.ControlTrigger {}
    %i:3 = tf_executor.island(%start) {
      %r:2 = tf_device.replicate([%x, %y] as %own: tensor<f32>, %z as %shared: tensor<f32>)
          {n = 2 : i32, devices = {TPU_REPLICATED_CORE_0 = ["/device:TPU:4", "/device:TPU:5"]}} {
        %ordinal = "tf._TPUDeviceOrdinalPlaceholder"() {logical_core = 0} : () -> tensor<i64>
        %p:2 = "tf_device.parallel_execute"() ({
          %l = "tf_device.launch"() ({
            %a = "tf.Sub"(%own, %shared) : (tensor<f32>, tensor<f32>) -> tensor<f32>
            %b = "tf.Neg"(%a) : (tensor<f32>) -> tensor<f32>
            tf_device.return %b : tensor<f32>
          }) {device = "TPU_REPLICATED_CORE_0"} : () -> tensor<f32>
          tf_device.return %l : tensor<f32>
        }, {
          %c = "tf.Abs"(%own) : (tensor<f32>) -> tensor<f32>
          tf_device.return %c : tensor<f32>
        }) : () -> (tensor<f32>, tensor<f32>)
        tf_device.return %p#0 : tensor<f32>
      }
      tf_executor.yield %r#0, %r#1 : tensor<f32>, tensor<f32>
    }
    tf_executor.fetch %i#1 : tensor<f32>
  }
  return %g : tensor<f32>
}
