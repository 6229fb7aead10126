// An invented string is no WAV file, so a check takes the decoder for an uninterpreted function.
// RUN: tf-opt %s -cse --check-semantics 2>&1 | filecheck %s

// CHECK: 1 checked, 0 not checked
func.func @main(%wav: tensor<!tf_type.string>) -> (tensor<?x?xf32>, tensor<?x?xf32>) {
  %0:2 = "tf.DecodeWav"(%wav) : (tensor<!tf_type.string>) -> (tensor<?x?xf32>, tensor<i32>)
  %1:2 = "tf.DecodeWav"(%wav) : (tensor<!tf_type.string>) -> (tensor<?x?xf32>, tensor<i32>)
  return %0#0, %1#0 : tensor<?x?xf32>, tensor<?x?xf32>
}
