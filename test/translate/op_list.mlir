// A meta graph lists the ops that it has, and says whether their defaults are left out.
// RUN: rm -rf %t && mkdir %t && tf-opt %s -o %t/first/
// RUN: tf-opt %t/first/ -canonicalize --strip-default-attrs -o %t/saved_model.pbtxt
// RUN: filecheck %s < %t/saved_model.pbtxt

// CHECK: stripped_op_list {
// CHECK-NEXT: op {
// CHECK-NEXT: name: "AddV2"
// CHECK: allowed_values {
// CHECK-NOT: name: "Add"
// CHECK: name: "Placeholder"
// CHECK: default_value {
// CHECK: stripped_default_attrs: true
func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Add"(%x, %x) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %0 : tensor<f32>
}
