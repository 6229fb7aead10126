// RUN: tf-opt %s -tf-einsum --check-semantics | filecheck %s --check-prefix=EINSUM
// RUN: tf-opt %s -tf-batch-matmul-to-tf-einsum --check-semantics | filecheck %s --check-prefix=BACK
// RUN: tf-opt %s -tf-unroll-batch-matmul --check-semantics | filecheck %s --check-prefix=UNROLL
// RUN: tf-opt %s -tf-broadcast-fold --check-semantics | filecheck %s --check-prefix=FOLD
// RUN: tf-opt %s -tf-decompose-ops=ops=Einsum --check-semantics | filecheck %s --check-prefix=DECOMPOSE
// RUN: not tf-opt %s -tf-decompose-ops='ops=Einsum strict=true' 2>&1 | filecheck %s --check-prefix=STRICT
// RUN: not tf-opt %s -tf-decompose-ops=ops=Const 2>&1 | filecheck %s --check-prefix=NONE

// NONE: op 'Const' has no decomposition

// EINSUM-LABEL: func @attention
// EINSUM-COUNT-2: "tf.Transpose"
// EINSUM-NEXT: "tf.BatchMatMulV2"{{.*}} -> tensor<2x4x3x6xf32>
// EINSUM-NEXT: return
func.func @attention(%q: tensor<2x3x4x5xf32>, %k: tensor<2x6x4x5xf32>) -> tensor<2x4x3x6xf32> {
  %0 = "tf.Einsum"(%q, %k) {equation = "bqhd,bkhd->bhqk"} : (tensor<2x3x4x5xf32>, tensor<2x6x4x5xf32>) -> tensor<2x4x3x6xf32>
  return %0 : tensor<2x4x3x6xf32>
}

// The batch broadcasts, so its size is taken from the product.
// EINSUM-LABEL: func @open_batch
// EINSUM: %[[PRODUCT:.*]] = "tf.BatchMatMulV2"
// EINSUM: "tf.Shape"(%[[PRODUCT]])
func.func @open_batch(%x: tensor<1x4xf32>, %y: tensor<?x4x?xf32>) -> tensor<?x?xf32> {
  %0 = "tf.Einsum"(%x, %y) {equation = "...i,...ij->...j"} : (tensor<1x4xf32>, tensor<?x4x?xf32>) -> tensor<?x?xf32>
  return %0 : tensor<?x?xf32>
}

// EINSUM-LABEL: func @sum_of_one_side
// EINSUM-NEXT: "tf.Einsum"
// DECOMPOSE-LABEL: func @sum_of_one_side
// DECOMPOSE: "tf.Sum"
// DECOMPOSE: "tf.BatchMatMulV2"
// DECOMPOSE: equation = "ii->"
// STRICT: error: 'tf.Einsum' op cannot be converted: a label is repeated
func.func @sum_of_one_side(%x: tensor<3x3xf32>) -> (tensor<3xf32>, tensor<f32>) {
  %0 = "tf.Einsum"(%x, %x) {equation = "ij,jk->k"} : (tensor<3x3xf32>, tensor<3x3xf32>) -> tensor<3xf32>
  %1 = "tf.Einsum"(%x) {equation = "ii->"} : (tensor<3x3xf32>) -> tensor<f32>
  return %0, %1 : tensor<3xf32>, tensor<f32>
}

// An adjoint conjugates too.
// BACK-LABEL: func @adjoint
// BACK: %[[X:.*]] = "tf.Conj"(%arg0)
// BACK: "tf.Einsum"(%[[X]], %arg1) <{equation = "...km,...kn->...mn"}>
// UNROLL-LABEL: func @adjoint
// UNROLL: "tf.Conj"(%arg0)
// UNROLL-COUNT-6: "tf.MatMul"
// UNROLL-NEXT: "tf.Pack"
func.func @adjoint(%x: tensor<2x1x4x2xcomplex<f32>>, %y: tensor<3x4x5xcomplex<f32>>) -> tensor<2x3x2x5xcomplex<f32>> {
  %0 = "tf.BatchMatMulV2"(%x, %y) {adj_x = true} : (tensor<2x1x4x2xcomplex<f32>>, tensor<3x4x5xcomplex<f32>>) -> tensor<2x3x2x5xcomplex<f32>>
  return %0 : tensor<2x3x2x5xcomplex<f32>>
}

// A batch broadcasts, and the rows of a matrix do not.
// FOLD-LABEL: func @broadcasts
// FOLD: %[[ROWS:.*]] = "tf.BroadcastTo"(%arg2
// FOLD-NEXT: "tf.BatchMatMulV2"(%arg0, %arg1)
// FOLD-NEXT: "tf.BatchMatMulV2"(%arg0, %[[ROWS]])
// FOLD-NEXT: "tf.Sub"(%arg2, %arg0)
// FOLD-NEXT: "tf.NotEqual"(%arg0, %[[ROWS]])
func.func @broadcasts(%x: tensor<2x3x3xf32>, %matrix: tensor<3x3xf32>, %row: tensor<1x3xf32>) -> (tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<*xi1>) {
  %shape = "tf.Const"() {value = dense<[2, 3, 3]> : tensor<3xi32>} : () -> tensor<3xi32>
  %matrices = "tf.BroadcastTo"(%matrix, %shape) : (tensor<3x3xf32>, tensor<3xi32>) -> tensor<2x3x3xf32>
  %rows = "tf.BroadcastTo"(%row, %shape) : (tensor<1x3xf32>, tensor<3xi32>) -> tensor<2x3x3xf32>
  %0 = "tf.BatchMatMulV2"(%x, %matrices) : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %1 = "tf.BatchMatMulV2"(%x, %rows) : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %2 = "tf.Sub"(%rows, %x) : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<2x3x3xf32>
  %3 = "tf.NotEqual"(%x, %rows) {incompatible_shape_error = false} : (tensor<2x3x3xf32>, tensor<2x3x3xf32>) -> tensor<*xi1>
  return %0, %1, %2, %3 : tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<2x3x3xf32>, tensor<*xi1>
}
