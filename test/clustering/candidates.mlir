// RUN: tf-opt %s -tf-xla-mark-for-compilation=min-cluster-size=1 --check-semantics \
// RUN:   --explain neg --explain unknown --explain narrow --explain text --explain check --explain random --explain ref --explain handle --explain tpu --explain off --explain size --explain weight --explain shape --explain fill | filecheck %s

// CHECK: {{^}}'neg' {{.*}}is in cluster_
// CHECK: {{^}}'unknown' {{.*}}no XLA kernel{{$}}
// CHECK: {{^}}'narrow' {{.*}}no XLA kernel for its types
// CHECK: {{^}}'text' {{.*}}strings and variants
// CHECK: {{^}}'check' {{.*}}XLA would skip the check
// CHECK: {{^}}'random' {{.*}}XLA would draw other random numbers
// CHECK: {{^}}'ref' {{.*}}it forwards a reference
// CHECK: {{^}}'handle' {{.*}}it passes a resource on
// CHECK: {{^}}'tpu' {{.*}}XLA does not cluster on its device: /device:TPU:0
// CHECK: {{^}}'off' {{.*}}marked `_XlaCompile=false`
// CHECK: {{^}}'size' {{.*}}it is stateful, and XLA needs its value at compile time
// CHECK: {{^}}'weight' {{.*}}is in cluster_
// CHECK: {{^}}'shape' {{.*}}it needs only the shape
// CHECK: {{^}}'fill' {{.*}}it fills a tensor that is used only outside

!t = tensor<f32>
!v = tensor<!tf_type.resource<tensor<f32>>>
!i = tensor<1xi32>
!sizes = tensor<!tf_type.resource<!i>>
!row = tensor<?xf32>

func.func @ops(%x: !t, %v: !v, %r: tensor<!tf_type.f32ref>, %s: tensor<!tf_type.string>, %n: !i, %q: tensor<!tf_type.quint16>) -> !t {
  %0 = tf_executor.graph {
    %neg, %neg_done = tf_executor.island wraps "tf.Neg"(%x) : (!t) -> !t loc("neg")
    %unknown, %unknown_done = tf_executor.island wraps "tf.NoSuchOp"(%x) : (!t) -> !t loc("unknown")
    %narrow, %narrow_done = tf_executor.island wraps "tf.ZerosLike"(%q) : (tensor<!tf_type.quint16>) -> tensor<!tf_type.quint16> loc("narrow")
    %text, %text_done = tf_executor.island wraps "tf.Identity"(%s) : (tensor<!tf_type.string>) -> tensor<!tf_type.string> loc("text")
    %check, %check_done = tf_executor.island wraps "tf.CheckNumerics"(%x) {message = ""} : (!t) -> !t loc("check")
    %random, %random_done = tf_executor.island wraps "tf.RandomUniform"(%n) : (!i) -> !row loc("random")
    %ref, %ref_done = tf_executor.island wraps "tf.Identity"(%r) : (tensor<!tf_type.f32ref>) -> !t loc("ref")
    %handle, %handle_done = tf_executor.island wraps "tf.Identity"(%v) : (!v) -> !v loc("handle")
    %tpu, %tpu_done = tf_executor.island wraps "tf.Neg"(%x) {device = "/device:TPU:0"} : (!t) -> !t loc("tpu")
    %off, %off_done = tf_executor.island wraps "tf.Neg"(%x) {_XlaCompile = false} : (!t) -> !t loc("off")
    tf_executor.fetch %neg : !t
  }
  return %0 : !t
}

// The shape of a Reshape is needed at compile time. A Shape needs no value, so `weight` is not.
func.func @constants(%v: !v, %sizes: !sizes) -> !row {
  %0 = tf_executor.graph {
    %size, %size_done = tf_executor.island wraps "tf.ReadVariableOp"(%sizes) : (!sizes) -> !i loc("size")
    %weight, %weight_done = tf_executor.island wraps "tf.ReadVariableOp"(%v) : (!v) -> !t loc("weight")
    %count, %count_done = tf_executor.island wraps "tf.Size"(%weight) : (!t) -> tensor<i32> loc("count")
    %dims, %dims_done = tf_executor.island wraps "tf.Mul"(%size, %count) : (!i, tensor<i32>) -> !i loc("dims")
    %row, %row_done = tf_executor.island wraps "tf.Reshape"(%weight, %dims) : (!t, !i) -> !row loc("row")
    tf_executor.fetch %row : !row
  }
  return %0 : !row
}

func.func @edges(%x: !t, %big: !row) -> !row {
  %0 = tf_executor.graph {
    %shape, %shape_done = tf_executor.island wraps "tf.Shape"(%big) : (!row) -> !i loc("shape")
    %twice, %twice_done = tf_executor.island wraps "tf.AddV2"(%shape, %shape) : (!i, !i) -> !i loc("twice")
    %fill, %fill_done = tf_executor.island wraps "tf.Fill"(%twice, %x) : (!i, !t) -> !row loc("fill")
    %user, %user_done = tf_executor.island wraps "tf.CheckNumerics"(%fill) {message = ""} : (!row) -> !row loc("user")
    tf_executor.fetch %user : !row
  }
  return %0 : !row
}
