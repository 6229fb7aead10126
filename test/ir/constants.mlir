// RUN: tf-opt %s | tf-opt | filecheck %s

// CHECK-LABEL: func private @floats
// CHECK-SAME: a_short = dense<[1.000000e-01, -2.500000e+30]>
// CHECK-SAME: b_long = dense<[0.333333343, 1.2345679E-4]>
// CHECK-SAME: c_whole = dense<0x4B800000>
// CHECK-SAME: d_zeros = dense<[0.000000e+00, -0.000000e+00]>
// CHECK-SAME: e_nan = dense<[0x7FA00001, 0xFF800000]>
// CHECK-SAME: f_nan = 0x7FA00001 : f32
// CHECK-SAME: g_half = dense<[9.997550e-02, 0x7C00]>
// CHECK-SAME: h_complex = dense<(1.000000e+00,-2.000000e+00)>
func.func private @floats() attributes {
  a_short = dense<[0.1, -2.5e30]> : tensor<2xf32>,
  b_long = dense<[0.33333334, 0.000123456789]> : tensor<2xf32>,
  c_whole = dense<16777216.0> : tensor<f32>,
  d_zeros = dense<[0.0, -0.0]> : tensor<2xf32>,
  e_nan = dense<[0x7FA00001, 0xFF800000]> : tensor<2xf32>,
  f_nan = 0x7FA00001 : f32,
  g_half = dense<[0.1, 1.0e9]> : tensor<2xf16>,
  h_complex = dense<(1.0, -2.0)> : tensor<3xcomplex<f32>>
}

// CHECK-LABEL: func private @integers
// CHECK-SAME: a_packed = dense<[true, false, true, false, false, false, false, false, true]>
// CHECK-SAME: b_hex = dense<[1, -1]>
// CHECK-SAME: c_wrapped = dense<[-1, 1]>
// CHECK-SAME: d_unsigned = dense<18446744073709551615>
// CHECK-SAME: e_many = dense<"0x0102030405060708090A0B0C01"> : tensor<101xi1>
// CHECK-SAME: f_huge = dense<7> : tensor<1000000x1000000x1000xi64>
// CHECK-SAME: g_list = [1, 2 : i32, true]
// CHECK-SAME: h_empty = dense<> : tensor<2x0xi32>
func.func private @integers() attributes {
  a_packed = dense<"0x0501"> : tensor<9xi1>,
  b_hex = dense<"0x0100FFFF"> : tensor<2xi16>,
  c_wrapped = dense<[255, 1]> : tensor<2xi8>,
  d_unsigned = dense<18446744073709551615> : tensor<ui64>,
  e_many = dense<"0x0102030405060708090A0B0C01"> : tensor<101xi1>,
  f_huge = dense<7> : tensor<1000000x1000000x1000xi64>,
  g_list = [1 : i64, 2 : i32, true],
  h_empty = dense<[[], []]> : tensor<2x0xi32>
}

// CHECK-LABEL: func private @others
// CHECK-SAME: "a b" = @"c d"
// CHECK-SAME: b_strings = dense<["q\22\0A", "\FF\\"]>
// CHECK-SAME: c_same = dense<"x"> : tensor<2x!tf_type.string>
// CHECK-SAME: d_sparse = sparse<{{\[}}[0, 1]], 2.000000e+00> : tensor<2x2xf32>
// CHECK-SAME: e_proto = #tf_type<tensor_proto : "0x0A"> : tensor<1x!tf_type.qint8>
// CHECK-SAME: f_shapes = [#tf_type.shape<>, #tf_type.shape<*>, #tf_type.shape<0x?x3>]
// CHECK-SAME: g_function = #tf_type.func<"", {T = #tf_type.placeholder<"U">}>
// CHECK-SAME: h_types = [!tf_type.f32ref, !tf_type.resource<tensor<2xf32>>, !tf_type.resource, !quant.any<i8>]
func.func private @others() attributes {
  "a b" = @"c d",
  b_strings = dense<["q\"\n", "\FF\\"]> : tensor<2x!tf_type.string>,
  c_same = dense<["x", "x"]> : tensor<2x!tf_type.string>,
  d_sparse = sparse<[[0, 1]], [2.0]> : tensor<2x2xf32>,
  e_proto = #tf_type<tensor_proto : "0x0a"> : tensor<1x!tf_type.qint8>,
  f_shapes = [#tf_type.shape<>, #tf_type.shape<*>, #tf_type.shape<0x?x3>],
  g_function = #tf_type.func<"", {T = #tf_type.placeholder<"U">}>,
  h_types = [!tf_type.f32ref, !tf_type.resource<tensor<2xf32>>, !tf_type.resource, !quant.any<i8>]
}
