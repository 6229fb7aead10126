// RUN: tf-opt %s -tf-xla-mark-for-compilation=min-cluster-size=1 \
// RUN:   --explain good --explain loop --explain after_loop --explain recursive --explain noinline --explain refused --explain reader | filecheck %s

// CHECK: {{^}}'good' {{.*}}is in cluster_
// CHECK: {{^}}'loop' {{.*}}is in cluster_
// CHECK: {{^}}'after_loop' {{.*}}@checked has 'tf.CheckNumerics'
// CHECK: {{^}}'recursive' {{.*}}@recursive is recursive
// CHECK: {{^}}'noinline' {{.*}}is marked `_noinline`
// CHECK: {{^}}'refused' {{.*}}marked `_XlaCompile=false`
// CHECK: {{^}}'reader' {{.*}}it passes a resource on

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>

func.func @main(%x: !t, %v: !v) -> !t {
  %0 = tf_executor.graph {
    %good, %good_done = tf_executor.island wraps "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @double} : (!t) -> !t loc("good")
    %loop, %loop_done = tf_executor.island wraps "tf.While"(%x) {cond = @small, body = @double, is_stateless = true} : (!t) -> !t loc("loop")
    %after_loop, %after_loop_done = tf_executor.island wraps "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @checked} : (!t) -> !t loc("after_loop")
    %recursive, %recursive_done = tf_executor.island wraps "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @recursive} : (!t) -> !t loc("recursive")
    %noinline, %noinline_done = tf_executor.island wraps "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @noinline} : (!t) -> !t loc("noinline")
    %refused, %refused_done = tf_executor.island wraps "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @refused} : (!t) -> !t loc("refused")
    %reader, %reader_done = tf_executor.island wraps "tf.StatefulPartitionedCall"(%v) {config = "", config_proto = "", executor_type = "", f = @reader} : (!v) -> !t loc("reader")
    tf_executor.fetch %good : !t
  }
  return %0 : !t
}

// It is public, as a SavedModel's functions are, and still not a graph to cluster.
func.func @double(%x: !t) -> !t {
  %0 = "tf.AddV2"(%x, %x) : (!t, !t) -> !t
  return %0 : !t
}

func.func private @small(%x: !t) -> tensor<i1> {
  %0 = "tf.IsFinite"(%x) : (!t) -> tensor<i1>
  return %0 : tensor<i1>
}

// What follows a While is checked too.
func.func private @checked(%x: !t) -> !t {
  %1 = "tf.While"(%x) {cond = @small, body = @double, is_stateless = true} : (!t) -> !t
  %0 = "tf.CheckNumerics"(%1) {message = ""} : (!t) -> !t
  return %0 : !t
}

func.func private @recursive(%x: !t) -> !t {
  %0 = "tf.PartitionedCall"(%x) {config = "", config_proto = "", executor_type = "", f = @recursive} : (!t) -> !t
  return %0 : !t
}

func.func private @noinline(%x: !t) -> !t attributes {tf._noinline = true} {
  %0 = "tf.Neg"(%x) : (!t) -> !t
  return %0 : !t
}

func.func private @refused(%x: !t) -> !t attributes {tf._XlaCompile = false} {
  %0 = "tf.Neg"(%x) : (!t) -> !t
  return %0 : !t
}

func.func private @reader(%v: !v) -> !t {
  %0 = "tf.ReadVariableOp"(%v) : (!v) -> !t
  return %0 : !t
}
