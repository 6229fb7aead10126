// RUN: tf-opt %s -tf-upgrade-retired-ops -tf-require-supported-ops --check-semantics | filecheck %s

// CHECK-LABEL: func @renamed(
// CHECK: "tf.MatrixDiag"
// CHECK: "tf.TopKV2"
func.func @renamed(%x: tensor<3xf32>) -> tensor<3x2xf32> {
  %0 = "tf.BatchMatrixDiag"(%x) : (tensor<3xf32>) -> tensor<3x3xf32>
  %1:2 = "tf.TopK"(%0) {k = 2} : (tensor<3x3xf32>) -> (tensor<3x2xf32>, tensor<3x2xi32>)
  return %1#0 : tensor<3x2xf32>
}

// CHECK-LABEL: func @batch_norm(
// CHECK-NOT: BatchNormWithGlobalNormalization
// CHECK: return
func.func @batch_norm(%x: tensor<1x2x2x2xf32>, %mean: tensor<2xf32>, %beta: tensor<2xf32>, %gamma: tensor<2xf32>) -> tensor<1x2x2x2xf32> {
  %variance = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf32>} : () -> tensor<2xf32>
  %0 = "tf.BatchNormWithGlobalNormalization"(%x, %mean, %variance, %beta, %gamma) {variance_epsilon = 0.001 : f32, scale_after_normalization = true} : (tensor<1x2x2x2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>, tensor<2xf32>) -> tensor<1x2x2x2xf32>
  return %0 : tensor<1x2x2x2xf32>
}

// CHECK-LABEL: func @beams(
// CHECK-NOT: "tf.GatherTree"
// CHECK: "tf.WhileRegion"
func.func @beams(%steps: tensor<3x1x2xi32>) -> tensor<3x1x2xi32> {
  %parents = "tf.Const"() {value = dense<[[[0, 0]], [[1, 0]], [[1, 0]]]> : tensor<3x1x2xi32>} : () -> tensor<3x1x2xi32>
  %lengths = "tf.Const"() {value = dense<3> : tensor<1xi32>} : () -> tensor<1xi32>
  %end = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.GatherTree"(%steps, %parents, %lengths, %end) {T = i32} : (tensor<3x1x2xi32>, tensor<3x1x2xi32>, tensor<1xi32>, tensor<i32>) -> tensor<3x1x2xi32>
  return %0 : tensor<3x1x2xi32>
}

// CHECK-LABEL: func @buckets(
// CHECK-NOT: Bucketize
// CHECK: return
func.func @buckets(%x: tensor<5xf32>) -> tensor<5xi32> {
  %bounds = "tf.Const"() {value = dense<[-0.5, 0.0, 1.0]> : tensor<3xf32>} : () -> tensor<3xf32>
  %0 = "tf.BucketizeWithInputBoundaries"(%x, %bounds) : (tensor<5xf32>, tensor<3xf32>) -> tensor<5xi32>
  return %0 : tensor<5xi32>
}
