// RUN: tf-opt %s -tf-shape-inference --check-semantics | filecheck %s

!list = tensor<!tf_type.variant<tensor<*xf32>>>

// The list takes the shape of what is pushed, and still reports the element shape that it was made with.
// CHECK-LABEL: func.func @pushed
// CHECK-SAME: -> (tensor<?x2x3xf32>, tensor<i32>)
// CHECK: %[[ANY:.*]] = "tf.Const"
// CHECK: return %{{.*}}, %[[ANY]] :
func.func @pushed(%x: tensor<2x3xf32>) -> (tensor<*xf32>, tensor<i32>) {
  %any = "tf.Const"() {value = dense<-1> : tensor<i32>} : () -> tensor<i32>
  %empty = "tf.EmptyTensorList"(%any, %any) : (tensor<i32>, tensor<i32>) -> !list
  %one = "tf.TensorListPushBack"(%empty, %x) : (!list, tensor<2x3xf32>) -> !list
  %all = "tf.TensorListStack"(%one, %any) : (!list, tensor<i32>) -> tensor<*xf32>
  %shape = "tf.TensorListElementShape"(%one) : (!list) -> tensor<i32>
  return %all, %shape : tensor<*xf32>, tensor<i32>
}

// CHECK-LABEL: func.func @mapped
func.func @mapped(%source: tensor<!tf_type.variant>, %count: tensor<i64>) {
  %taken = "tf.TakeDataset"(%source, %count) {output_shapes = [#tf_type.shape<?x5>], output_types = [f32]} : (tensor<!tf_type.variant>, tensor<i64>) -> tensor<*x!tf_type.variant>
  %mapped = "tf.MapDataset"(%taken, %count) {f = @each, output_shapes = [#tf_type.shape<*>], output_types = [f32]} : (tensor<*x!tf_type.variant>, tensor<i64>) -> tensor<*x!tf_type.variant>
  return
}
// CHECK: @each(%arg0: tensor<?x5xf32>, %arg1: tensor<i64>) -> tensor<?x5xf32>
func.func private @each(%element: tensor<*xf32>, %captured: tensor<*xi64>) -> tensor<*xf32> {
  return %element : tensor<*xf32>
}

// CHECK-LABEL: func.func @xla
// CHECK-SAME: -> (tensor<2x7xf32>, tensor<3xi32>)
func.func @xla(%a: tensor<2x3xf32>, %b: tensor<3x7xf32>) -> (tensor<*xf32>, tensor<*xi32>) {
  %dot = "tf.XlaDot"(%a, %b) {dimension_numbers = "\0A\01\01\12\01\00", precision_config = ""} : (tensor<2x3xf32>, tensor<3x7xf32>) -> tensor<*xf32>
  %host = "tf._XlaHostComputeMlir"(%a) {recv_key = "r", send_key = "s", host_mlir_module = "func.func @host_func(%x: tensor<*xf32>) -> tensor<*xi32> { %zero = \22tf.Const\22() {value = dense<0> : tensor<i32>} : () -> tensor<i32> %r = \22tf.ArgMax\22(%x, %zero) : (tensor<*xf32>, tensor<i32>) -> tensor<*xi32> return %r : tensor<*xi32> }"} : (tensor<2x3xf32>) -> tensor<*xi32>
  return %dot, %host : tensor<*xf32>, tensor<*xi32>
}
