// RUN: tf-opt %s -split-input-file -verify-diagnostics | filecheck %s

// CHECK: tf.a = dense<[1, -2]> : tensor<2xi16>, tf.b = dense<[true, false]> : tensor<2xi1>, tf.c = "{-#"
module attributes {
  tf.a = dense_resource<first> : tensor<2xi16>, tf.b = dense_resource<"the second"> : tensor<2xi1>, tf.c = "{-#"
} {}
{-#
  dialect_resources: { builtin: { first: "0x020000000100FEFF", "the second": "0x010000000100" } },
  external_resources: { other: { flag: true } }
#-}

// -----

// expected-error@+1 {{the file's dialect_resources have no 'gone'}}
module attributes {tf.a = dense_resource<gone> : tensor<2xf32>} {}

// -----

// expected-error@+1 {{expected 'short' to be a hex string of its alignment and 8 bytes}}
module attributes {tf.a = dense_resource<short> : tensor<2xf32>} {}
{-# dialect_resources: { builtin: { short: "0x040000000000803F" } } #-}
