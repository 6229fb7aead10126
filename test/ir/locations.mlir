// RUN: tf-opt %s -mlir-print-debuginfo | filecheck %s
// RUN: tf-opt %s -mlir-print-debuginfo -mlir-print-local-scope | filecheck %s --check-prefix=LOCAL

// An argument's location is defined before the module, and the others after it, leaves first.
// CHECK:      #loc1 = loc("x")
// CHECK-NEXT: module {
// CHECK-NEXT: func.func @f(%arg0: tensor<f32> loc("x")) {
// CHECK-NEXT: "tf.Neg"(%arg0) : (tensor<f32>) -> tensor<f32> loc(#loc4)
// CHECK:      #loc2 = loc("Neg:")
// CHECK-NEXT: #loc3 = loc("a\22b")
// CHECK-NEXT: #loc4 = loc(fused[#loc2, #loc3])

// LOCAL: "tf.Neg"{{.*}} loc(fused["Neg:", "a\22b"])
module {
  func.func @f(%x: tensor<f32> loc("x")) {
    %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc(#later)
    return loc(unknown)
  } loc(unknown)
} loc(unknown)
#name = loc("a\"b")
#later = loc(fused["Neg:", #name])
