// RUN: tf-opt %s -canonicalize=test-convergence --check-semantics | filecheck %s

// CHECK-LABEL: func @nothing_to_do(
// CHECK-NEXT: return %arg0
func.func @nothing_to_do(%x: tensor<2x3xf32>, %shape: tensor<2xi32>) -> tensor<2x3xf32> {
  %ones = "tf.Const"() {value = dense<1> : tensor<2xi32>} : () -> tensor<2xi32>
  %order = "tf.Const"() {value = dense<[0, 1]> : tensor<2xi32>} : () -> tensor<2xi32>
  %same = "tf.Const"() {value = dense<[2, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Tile"(%x, %ones) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %1 = "tf.Transpose"(%0, %order) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %2 = "tf.BroadcastTo"(%1, %same) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  %3 = "tf.EnsureShape"(%2) {shape = #tf_type.shape<?x3>} : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return %3 : tensor<2x3xf32>
}

// CHECK-LABEL: func @two_reshapes(
// CHECK: %[[FLAT:.*]] = "tf.Reshape"(%arg0,
// CHECK-NEXT: return %[[FLAT]]
func.func @two_reshapes(%x: tensor<2x3xf32>) -> tensor<6xf32> {
  %turned = "tf.Const"() {value = dense<[3, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %flat = "tf.Const"() {value = dense<-1> : tensor<1xi32>} : () -> tensor<1xi32>
  %0 = "tf.Reshape"(%x, %turned) : (tensor<2x3xf32>, tensor<2xi32>) -> tensor<3x2xf32>
  %1 = "tf.Reshape"(%0, %flat) : (tensor<3x2xf32>, tensor<1xi32>) -> tensor<6xf32>
  return %1 : tensor<6xf32>
}

// CHECK-LABEL: func @measures(
// CHECK-DAG: dense<[2, 3]>
// CHECK-DAG: dense<2> : tensor<i32>
// CHECK-NOT: "tf.Shape"
// CHECK-NOT: "tf.Rank"
func.func @measures(%x: tensor<2x3xf32>) -> (tensor<2xi32>, tensor<i32>) {
  %0 = "tf.Shape"(%x) : (tensor<2x3xf32>) -> tensor<2xi32>
  %1 = "tf.Rank"(%x) : (tensor<2x3xf32>) -> tensor<i32>
  return %0, %1 : tensor<2xi32>, tensor<i32>
}

// CHECK-LABEL: func @repeated_numbers(
// CHECK-DAG: dense<7> : tensor<90x100xi32>
// CHECK-DAG: dense<7> : tensor<100x90xi32>
// CHECK-DAG: dense<0> : tensor<90x100xi64>
func.func @repeated_numbers() -> (tensor<90x100xi32>, tensor<100x90xi32>, tensor<90x100xi64>) {
  %seven = "tf.Const"() {value = dense<7> : tensor<i32>} : () -> tensor<i32>
  %wide = "tf.Const"() {value = dense<[90, 100]> : tensor<2xi32>} : () -> tensor<2xi32>
  %tall = "tf.Const"() {value = dense<[100, 90]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Fill"(%wide, %seven) : (tensor<2xi32>, tensor<i32>) -> tensor<90x100xi32>
  %1 = "tf.BroadcastTo"(%seven, %tall) : (tensor<i32>, tensor<2xi32>) -> tensor<100x90xi32>
  %2 = "tf.Empty"(%wide) {init = true} : (tensor<2xi32>) -> tensor<90x100xi64>
  return %0, %1, %2 : tensor<90x100xi32>, tensor<100x90xi32>, tensor<90x100xi64>
}

// CHECK-LABEL: func @stack_of_one(
// CHECK: dense<[3, 1]>
// CHECK-NEXT: "tf.Reshape"(%arg0,
func.func @stack_of_one(%x: tensor<3xf32>) -> tensor<3x1xf32> {
  %0 = "tf.Pack"(%x) {axis = 1} : (tensor<3xf32>) -> tensor<3x1xf32>
  return %0 : tensor<3x1xf32>
}

// CHECK-LABEL: func @negated_parts(
// CHECK: %[[JOINED:.*]] = "tf.ConcatV2"(%arg0, %arg1,
// CHECK-NEXT: "tf.Neg"(%[[JOINED]])
func.func @negated_parts(%x: tensor<3xf32>, %y: tensor<2xf32>) -> tensor<5xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Neg"(%x) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Neg"(%y) : (tensor<2xf32>) -> tensor<2xf32>
  %2 = "tf.Concat"(%axis, %0, %1) : (tensor<i32>, tensor<3xf32>, tensor<2xf32>) -> tensor<5xf32>
  return %2 : tensor<5xf32>
}

// CHECK-LABEL: func @newer_versions(
// CHECK: "tf.BatchToSpaceND"(%arg0,
// CHECK-NEXT: "tf.GatherV2"
func.func @newer_versions(%x: tensor<4x1x1x3xf32>) -> tensor<2x2x3xf32> {
  %crops = "tf.Const"() {value = dense<0> : tensor<2x2xi32>} : () -> tensor<2x2xi32>
  %first = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.BatchToSpace"(%x, %crops) {block_size = 2} : (tensor<4x1x1x3xf32>, tensor<2x2xi32>) -> tensor<1x2x2x3xf32>
  %1 = "tf.Gather"(%0, %first) : (tensor<1x2x2x3xf32>, tensor<i32>) -> tensor<2x2x3xf32>
  return %1 : tensor<2x2x3xf32>
}
