// RUN: tf-opt %s | tf-opt | filecheck %s

// CHECK-LABEL: func @odd_op_name
// CHECK-NEXT: "tf.a\00\FF"() : () -> ()
func.func @odd_op_name() {
  "tf.a\00\FF"() : () -> ()
  return
}
