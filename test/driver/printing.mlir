// RUN: tf-opt %s -symbol-dce -cse -mlir-print-ir-before-all -o /dev/null 2>&1 | filecheck %s --check-prefix=ALL
// ALL: IR Dump Before symbol-dce
// ALL: IR Dump Before cse
// ALL-COUNT-2: tf.Sin

// RUN: tf-opt %s -symbol-dce -cse -canonicalize -mlir-print-ir-before=canonicalize -mlir-print-ir-after=symbol-dce,cse \
// RUN:   -mlir-print-ir-after-change -mlir-disable-threading 2>&1 | filecheck %s --check-prefix=SOME
// SOME-NOT: symbol-dce
// SOME: IR Dump After cse
// SOME: IR Dump Before canonicalize
// SOME-NOT: IR Dump

// RUN: not tf-opt %s -mlir-print-ir-after=csee 2>&1 | filecheck %s --check-prefix=NAME
// NAME: unknown pass 'csee'; did you mean 'cse'?

// RUN: tf-opt %s -mlir-print-op-generic -mlir-print-op-generic=false -mlir-print-debuginfo=true -dump-pass-pipeline \
// RUN:   -pass-pipeline='any(any(canonicalize{exact disable-patterns=Involution,Idempotent}),dce)' --trace-patterns 2>&1 \
// RUN:   | filecheck %s --check-prefix=FLAGS
// FLAGS: Pass Manager with 2 passes:
// FLAGS-NEXT: builtin.module(canonicalize{disable-patterns=Involution,Idempotent exact=true},dce)
// FLAGS: remark: canonicalize: AddToAddV2 rewrote 'tf.Add'
// FLAGS: func.func @main(%arg0: tensor<f32> loc(

func.func @main(%x: tensor<f32>) -> tensor<f32> {
  %0 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Sin"(%x) : (tensor<f32>) -> tensor<f32>
  %2 = "tf.Add"(%0, %1) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  return %2 : tensor<f32>
}
