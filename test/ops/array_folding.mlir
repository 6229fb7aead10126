// RUN: tf-opt %s -canonicalize | filecheck %s

// CHECK-LABEL: func @two_updates_of_one_place(
// CHECK-DAG: dense<[2, 1]> : tensor<2xi64>
// CHECK-DAG: "tf.TensorScatterUpdate"
func.func @two_updates_of_one_place() -> (tensor<2xi64>, tensor<2xi64>) {
  %x = "tf.Const"() {value = dense<[1, 2]> : tensor<2xi64>} : () -> tensor<2xi64>
  %same = "tf.Const"() {value = dense<0> : tensor<2x1xi32>} : () -> tensor<2x1xi32>
  %apart = "tf.Const"() {value = dense<[[1], [0]]> : tensor<2x1xi32>} : () -> tensor<2x1xi32>
  %0 = "tf.TensorScatterUpdate"(%x, %same, %x) : (tensor<2xi64>, tensor<2x1xi32>, tensor<2xi64>) -> tensor<2xi64>
  %1 = "tf.TensorScatterUpdate"(%x, %apart, %x) : (tensor<2xi64>, tensor<2x1xi32>, tensor<2xi64>) -> tensor<2xi64>
  return %0, %1 : tensor<2xi64>, tensor<2xi64>
}

// CHECK-LABEL: func @stitches(
// CHECK: dense<8> : tensor<1xi64>
// CHECK-NOT: "tf.DynamicStitch"
// CHECK-COUNT-2: "tf.ParallelDynamicStitch"
func.func @stitches() -> (tensor<1xi64>, tensor<1xi64>, tensor<3xi64>) {
  %x = "tf.Const"() {value = dense<[7, 8]> : tensor<2xi64>} : () -> tensor<2xi64>
  %same = "tf.Const"() {value = dense<0> : tensor<2xi32>} : () -> tensor<2xi32>
  %gap = "tf.Const"() {value = dense<[0, 2]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.DynamicStitch"(%same, %x) : (tensor<2xi32>, tensor<2xi64>) -> tensor<1xi64>
  %1 = "tf.ParallelDynamicStitch"(%same, %x) : (tensor<2xi32>, tensor<2xi64>) -> tensor<1xi64>
  %2 = "tf.ParallelDynamicStitch"(%gap, %x) : (tensor<2xi32>, tensor<2xi64>) -> tensor<3xi64>
  return %0, %1, %2 : tensor<1xi64>, tensor<1xi64>, tensor<3xi64>
}

// CHECK-LABEL: func @range_longer_than_its_type(
// CHECK: "tf.Range"
func.func @range_longer_than_its_type() -> tensor<2xf32> {
  %step = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %far = "tf.Const"() {value = dense<1.0e12> : tensor<f32>} : () -> tensor<f32>
  %0 = "tf.Range"(%step, %far, %step) : (tensor<f32>, tensor<f32>, tensor<f32>) -> tensor<2xf32>
  return %0 : tensor<2xf32>
}

// CHECK-LABEL: func @no_elements_of_a_huge_tensor(
// CHECK-NOT: "tf.Tile"
// CHECK-NOT: "tf.OneHot"
func.func @no_elements_of_a_huge_tensor() -> (tensor<?x?xi32>, tensor<?x?xi32>) {
  %x = "tf.Const"() {value = dense<[[1, 2]]> : tensor<1x2xi32>} : () -> tensor<1x2xi32>
  %multiples = "tf.Const"() {value = dense<[2000000000, 0]> : tensor<2xi32>} : () -> tensor<2xi32>
  %none = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %many = "tf.Const"() {value = dense<2000000000> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Tile"(%x, %multiples) : (tensor<1x2xi32>, tensor<2xi32>) -> tensor<?x?xi32>
  %1 = "tf.OneHot"(%none, %many, %many, %many) : (tensor<0xi32>, tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?x?xi32>
  return %0, %1 : tensor<?x?xi32>, tensor<?x?xi32>
}

// Axes that broadcast alike count as one, and a kernel takes five.
// CHECK-LABEL: func @tiles_of_six_axes(
// CHECK: %[[KEPT:.*]] = "tf.Tile"(%arg0,
// CHECK-NEXT: "tf.Mul"(%[[KEPT]], %arg2)
// CHECK-NEXT: "tf.Mul"(%arg1, %arg2)
func.func @tiles_of_six_axes(%x: tensor<2x1x2x1x2x1xf32>, %y: tensor<2x2x2x1x1x1xf32>, %z: tensor<2x2x2x2x2x2xf32>) -> (tensor<2x2x2x2x2x2xf32>, tensor<2x2x2x2x2x2xf32>) {
  %every_other = "tf.Const"() {value = dense<[1, 2, 1, 2, 1, 2]> : tensor<6xi32>} : () -> tensor<6xi32>
  %last = "tf.Const"() {value = dense<[1, 1, 1, 2, 2, 2]> : tensor<6xi32>} : () -> tensor<6xi32>
  %0 = "tf.Tile"(%x, %every_other) : (tensor<2x1x2x1x2x1xf32>, tensor<6xi32>) -> tensor<2x2x2x2x2x2xf32>
  %1 = "tf.Mul"(%0, %z) : (tensor<2x2x2x2x2x2xf32>, tensor<2x2x2x2x2x2xf32>) -> tensor<2x2x2x2x2x2xf32>
  %2 = "tf.Tile"(%y, %last) : (tensor<2x2x2x1x1x1xf32>, tensor<6xi32>) -> tensor<2x2x2x2x2x2xf32>
  %3 = "tf.Mul"(%2, %z) : (tensor<2x2x2x2x2x2xf32>, tensor<2x2x2x2x2x2xf32>) -> tensor<2x2x2x2x2x2xf32>
  return %1, %3 : tensor<2x2x2x2x2x2xf32>, tensor<2x2x2x2x2x2xf32>
}

// For a 0x6 operand, this gives 0x3, and the second Reshape alone would give 0x6.
// CHECK-LABEL: func @reshapes_of_what_may_be_empty(
// CHECK-COUNT-2: "tf.Reshape"
func.func @reshapes_of_what_may_be_empty(%x: tensor<?x6xf32>, %shape: tensor<2xi32>) -> tensor<?x?xf32> {
  %threes = "tf.Const"() {value = dense<[-1, 3]> : tensor<2xi32>} : () -> tensor<2xi32>
  %0 = "tf.Reshape"(%x, %threes) : (tensor<?x6xf32>, tensor<2xi32>) -> tensor<?x3xf32>
  %1 = "tf.Reshape"(%0, %shape) : (tensor<?x3xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %1 : tensor<?x?xf32>
}
