// RUN: tf-opt %s -tf-spell-out | filecheck %s
// RUN: tf-opt %s -tf-spell-out=pack-constants -o %t.pbtxt && filecheck %s --check-prefix=PACKED --input-file %t.pbtxt

// In an older graph, the shape [] of a Placeholder would mean any shape.
// CHECK: producer = 22
// CHECK: "tf.MatMul"{{.*}}transpose_a = false, transpose_b = false
// CHECK: @helper(%arg0: tensor<?x2xf32> {tf._output_shapes = [#tf_type.shape<?x2>]})

// PACKED-NOT: float_val
// PACKED: tensor_content
module attributes {tf.versions = {producer = 9 : i32}} {
  func.func @main(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
    %w = "tf.Const"() {value = dense<0.5> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
    %0 = "tf.MatMul"(%x, %w) : (tensor<?x2xf32>, tensor<2x2xf32>) -> tensor<?x2xf32>
    return %0 : tensor<?x2xf32>
  }
  func.func private @helper(%x: tensor<?x2xf32>) -> tensor<?x2xf32> {
    return %x : tensor<?x2xf32>
  }
}
