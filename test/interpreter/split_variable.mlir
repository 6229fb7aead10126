// RUN: tf-run %s --feed 'arg0=[1,2,3]' | filecheck %s

// CHECK: result0 = [1, 2]
// CHECK: result1 = [3, 0]
func.func @main(%v: tensor<!tf_type.resource<tensor<3xi32>>>) -> (tensor<2xi32>, tensor<2xi32>) {
  %0:2 = "tf.ReadVariableXlaSplitND"(%v) {num_splits = [2], paddings = [1]} : (tensor<!tf_type.resource<tensor<3xi32>>>) -> (tensor<2xi32>, tensor<2xi32>)
  return %0#0, %0#1 : tensor<2xi32>, tensor<2xi32>
}
