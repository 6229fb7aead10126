// RUN: tf-opt %s -tf-strip-annotations --check-semantics | filecheck %s --check-prefix=BARE
// RUN: tf-opt %s -tf-spell-out --check-semantics | filecheck %s --check-prefix=SPELT
// RUN: tf-opt %s -tf-name-nodes-apart -mlir-print-debuginfo -mlir-print-local-scope --check-semantics | filecheck %s --check-prefix=NAMES

!t = tensor<2x2xf32>

// BARE:      func @main
// BARE-NEXT:   "tf.MatMul"
// BARE-NOT:    device
// BARE-NOT:    _class
// BARE:      func private @f
// BARE-NOT:    _noinline

// SPELT: producer = 22
// SPELT: "tf.MatMul"{{.*}}transpose_a = false, transpose_b = false
// SPELT: func @f(%arg0: tensor<2x2xf32> {tf._output_shapes = [#tf_type.shape<2x2>]})

// NAMES: "tf.MatMul"{{.*}}"node"
// NAMES: "tf.Neg"{{.*}}"node__1"
module attributes {tf.versions = {producer = 10 : i32}} {
  func.func @main(%x: !t) -> !t {
    %0 = "tf.MatMul"(%x, %x) {device = "/gpu:0", _class = ["loc:@x"]} : (!t, !t) -> !t loc("node")
    %1 = "tf.PartitionedCall"(%0) {f = @f} : (!t) -> !t loc("call")
    return %1 : !t
  }
  func.func @f(%x: !t) -> !t attributes {tf._noinline = true} {
    %0 = "tf.Neg"(%x) : (!t) -> !t loc("node")
    return %0 : !t
  }
}
