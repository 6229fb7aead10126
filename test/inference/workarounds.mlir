// RUN: tf-opt %s -tf-trim-suppression -tf-batch-variable-matmuls -tf-recount-empty-rows -tf-restate-image-sizes --check-semantics | filecheck %s

// CHECK-LABEL: func @suppression
// CHECK:         %[[PADDED:.*]], %[[COUNT:.*]] = "tf.NonMaxSuppressionV4"{{.*}}pad_to_max_output_size = true
// CHECK:         %[[KEPT:.*]] = "tf.Slice"(%[[PADDED]]
// CHECK:         return %[[KEPT]], %[[COUNT]]
func.func @suppression(%boxes: tensor<5x4xf32>, %scores: tensor<5xf32>) -> (tensor<?xi32>, tensor<i32>) {
  %most = "tf.Const"() {value = dense<4> : tensor<i32>} : () -> tensor<i32>
  %half = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %0:2 = "tf.NonMaxSuppressionV4"(%boxes, %scores, %most, %half, %half) : (tensor<5x4xf32>, tensor<5xf32>, tensor<i32>, tensor<f32>, tensor<f32>) -> (tensor<?xi32>, tensor<i32>)
  return %0#0, %0#1 : tensor<?xi32>, tensor<i32>
}

// Only the first has a right operand that varies.
// CHECK-LABEL: func @products
// CHECK:         "tf.BatchMatMulV2"{{.*}}adj_y = true
// CHECK:         %[[FIRST:.*]] = "tf.Squeeze"
// CHECK:         "tf.MatMul"(%[[FIRST]]
func.func @products(%x: tensor<2x3xf32>) -> tensor<2x2xf32> {
  %w = "tf.Const"() {value = dense<0.5> : tensor<2x2xf32>} : () -> tensor<2x2xf32>
  %0 = "tf.MatMul"(%x, %x) {transpose_b = true} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
  %1 = "tf.MatMul"(%0, %w) : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %1 : tensor<2x2xf32>
}

// CHECK-LABEL: func @empty_rows
// CHECK:         "tf.UnsortedSegmentSum"
// CHECK:         %[[EMPTY:.*]] = "tf.Equal"
// CHECK:         return %{{.*}}, %[[EMPTY]]
func.func @empty_rows(%values: tensor<2xf32>, %default: tensor<f32>) -> (tensor<?xf32>, tensor<3xi1>) {
  %at = "tf.Const"() {value = dense<[[0, 1], [2, 0]]> : tensor<2x2xi64>} : () -> tensor<2x2xi64>
  %shape = "tf.Const"() {value = dense<[3, 2]> : tensor<2xi64>} : () -> tensor<2xi64>
  %0:4 = "tf.SparseFillEmptyRows"(%at, %values, %shape, %default) : (tensor<2x2xi64>, tensor<2xf32>, tensor<2xi64>, tensor<f32>) -> (tensor<?x2xi64>, tensor<?xf32>, tensor<3xi1>, tensor<2xi64>)
  return %0#1, %0#2 : tensor<?xf32>, tensor<3xi1>
}

// CHECK-LABEL: func @resize
// CHECK:         %[[PAIR:.*]] = "tf.Reshape"{{.*}} -> tensor<2xi32>
// CHECK:         "tf.ResizeBilinear"(%arg0, %[[PAIR]])
func.func @resize(%x: tensor<1x2x2x1xf32>) -> tensor<1x?x?x1xf32> {
  %given = "tf.Const"() {value = dense<[3, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %size, %where = "tf.Unique"(%given) : (tensor<2xi32>) -> (tensor<?xi32>, tensor<2xi32>)
  %y = "tf.ResizeBilinear"(%x, %size) : (tensor<1x2x2x1xf32>, tensor<?xi32>) -> tensor<1x?x?x1xf32>
  return %y : tensor<1x?x?x1xf32>
}
