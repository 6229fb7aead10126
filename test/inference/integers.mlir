// RUN: tf-opt %s -tf-avoid-negative-integers --check-semantics | filecheck %s
// RUN: tf-opt %s -tf-clamp-sizes --check-semantics | filecheck %s --check-prefix=SIZES

!t = tensor<6xi64>

// CHECK-LABEL: func @any_sign(
// CHECK-NOT: tf.Floor
// CHECK: %[[INDICES:.*]] = "tf.SelectV2"
// CHECK: "tf.OneHot"(%[[INDICES]],
func.func @any_sign(%on: tensor<f32>, %off: tensor<f32>) -> (!t, !t, tensor<6x3xf32>) {
  %x = "tf.Const"() {value = dense<[7, -7, 7, -7, -4, 0]> : !t} : () -> !t
  %y = "tf.Const"() {value = dense<[2, 2, -2, -2, 4, -3]> : !t} : () -> !t
  %depth = "tf.Const"() {value = dense<3> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.FloorDiv"(%x, %y) : (!t, !t) -> !t
  %1 = "tf.FloorMod"(%x, %y) : (!t, !t) -> !t
  %2 = "tf.OneHot"(%1, %depth, %on, %off) : (!t, tensor<i32>, tensor<f32>, tensor<f32>) -> tensor<6x3xf32>
  return %0, %1, %2 : !t, !t, tensor<6x3xf32>
}

// CHECK-LABEL: func @sizes(
// CHECK: "tf.FloorDiv"
func.func @sizes(%x: tensor<?x?xf32>) -> tensor<2xi32> {
  %two = "tf.Const"() {value = dense<2> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Shape"(%x) : (tensor<?x?xf32>) -> tensor<2xi32>
  %1 = "tf.FloorDiv"(%0, %two) : (tensor<2xi32>, tensor<i32>) -> tensor<2xi32>
  return %1 : tensor<2xi32>
}

// SIZES-LABEL: func @padding(
// SIZES: %[[CLAMPED:.*]] = "tf.Maximum"
// SIZES: "tf.Fill"(%[[CLAMPED]],
func.func @padding(%x: tensor<?xf32>, %value: tensor<f32>) -> tensor<?xf32> {
  %most = "tf.Const"() {value = dense<100> : tensor<1xi32>} : () -> tensor<1xi32>
  %size = "tf.Shape"(%x) : (tensor<?xf32>) -> tensor<1xi32>
  %rest = "tf.Sub"(%most, %size) : (tensor<1xi32>, tensor<1xi32>) -> tensor<1xi32>
  %0 = "tf.Fill"(%rest, %value) : (tensor<1xi32>, tensor<f32>) -> tensor<?xf32>
  return %0 : tensor<?xf32>
}
