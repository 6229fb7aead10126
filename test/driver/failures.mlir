// RUN: not tf-opt %s --load-plugin %S/Inputs/faulty.py -cse -spoil -mend -mlir-print-ir-after-failure \
// RUN:   -mlir-pass-pipeline-crash-reproducer=%t.mlir 2>&1 | filecheck %s --check-prefixes=DUMP,ERROR
// DUMP-NOT: After cse
// DUMP: IR Dump After spoil Failed
// DUMP: data_format = "sideways"
// DUMP: reproducer generated at
// ERROR: attribute 'data_format' failed to satisfy constraint
// ERROR: pass 'spoil' left the IR in this state

// RUN: filecheck %s --check-prefix=WHOLE < %t.mlir
// WHOLE-COUNT-2: tf.BiasAdd
// WHOLE: pipeline: "builtin.module(cse,spoil,mend)"
// RUN: not tf-opt %t.mlir --load-plugin %S/Inputs/faulty.py -run-reproducer 2>&1 | filecheck %s --check-prefix=ERROR

// RUN: not tf-opt %s --load-plugin %S/Inputs/faulty.py -cse -spoil -mlir-pass-pipeline-crash-reproducer=%t.mlir \
// RUN:   -mlir-pass-pipeline-local-reproducer
// RUN: filecheck %s --check-prefix=LOCAL < %t.mlir
// LOCAL: tf.BiasAdd
// LOCAL-NOT: tf.BiasAdd
// LOCAL: pipeline: "builtin.module(spoil)"

// RUN: tf-opt %s --load-plugin %S/Inputs/faulty.py -spoil -mend -verify-each=false | filecheck %s --check-prefix=MENDED
// MENDED: data_format = "NHWC"
// RUN: not tf-opt %s --load-plugin %S/Inputs/faulty.py -spoil -verify-each=false

func.func @main(%x: tensor<*xf32>) -> (tensor<*xf32>, tensor<*xf32>) {
  %0 = "tf.BiasAdd"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  %1 = "tf.BiasAdd"(%x, %x) : (tensor<*xf32>, tensor<*xf32>) -> tensor<*xf32>
  return %0, %1 : tensor<*xf32>, tensor<*xf32>
}
