// RUN: tf-opt %s -canonicalize=test-convergence --check-semantics | filecheck %s

// CHECK-LABEL: func @batch_size_kept(
// CHECK-NEXT: return %arg0
func.func @batch_size_kept(%x: tensor<?x5xf32>) -> tensor<?x5xf32> {
  %begin = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %five = "tf.Const"() {value = dense<5> : tensor<i32>} : () -> tensor<i32>
  %shape = "tf.Shape"(%x) : (tensor<?x5xf32>) -> tensor<2xi32>
  %batch = "tf.StridedSlice"(%shape, %begin, %one, %one) {shrink_axis_mask = 1 : i64} : (tensor<2xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<i32>
  %new = "tf.Pack"(%batch, %five) : (tensor<i32>, tensor<i32>) -> tensor<2xi32>
  %0 = "tf.Reshape"(%x, %new) : (tensor<?x5xf32>, tensor<2xi32>) -> tensor<?x5xf32>
  return %0 : tensor<?x5xf32>
}

// CHECK-LABEL: func @known_end_of_shape(
// CHECK-NEXT: dense<[5, 7]>
func.func @known_end_of_shape(%x: tensor<?x5x7xf32>) -> tensor<2xi32> {
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %shape = "tf.Shape"(%x) : (tensor<?x5x7xf32>) -> tensor<3xi32>
  %0 = "tf.StridedSlice"(%shape, %one, %one, %one) {end_mask = 1 : i64} : (tensor<3xi32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<2xi32>
  return %0 : tensor<2xi32>
}

// CHECK-LABEL: func @size_past_int32(
// CHECK: dense<4294967296>
// CHECK: "tf.Size"(%arg0) : (tensor<65536x65536xf32>) -> tensor<i32>
func.func @size_past_int32(%x: tensor<65536x65536xf32>) -> (tensor<i32>, tensor<i64>) {
  %0 = "tf.Size"(%x) : (tensor<65536x65536xf32>) -> tensor<i32>
  %1 = "tf.Size"(%x) : (tensor<65536x65536xf32>) -> tensor<i64>
  return %0, %1 : tensor<i32>, tensor<i64>
}

// CHECK-LABEL: func @transposes(
// CHECK-NEXT: return %arg0
func.func @transposes(%x: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %there = "tf.Const"() {value = dense<[1, 2, 0]> : tensor<3xi32>} : () -> tensor<3xi32>
  %back = "tf.Const"() {value = dense<[2, 0, 1]> : tensor<3xi32>} : () -> tensor<3xi32>
  %0 = "tf.Transpose"(%x, %there) : (tensor<2x3x4xf32>, tensor<3xi32>) -> tensor<3x4x2xf32>
  %1 = "tf.Transpose"(%0, %back) : (tensor<3x4x2xf32>, tensor<3xi32>) -> tensor<2x3x4xf32>
  return %1 : tensor<2x3x4xf32>
}

// One cast would give 2x4.
// CHECK-LABEL: func @bitcasts_of_three_widths(
// CHECK-NEXT: "tf.Bitcast"(%arg0)
// CHECK-NEXT: "tf.Bitcast"(%0)
func.func @bitcasts_of_three_widths(%x: tensor<2xf32>) -> tensor<8xi8> {
  %0 = "tf.Bitcast"(%x) : (tensor<2xf32>) -> tensor<f64>
  %1 = "tf.Bitcast"(%0) : (tensor<f64>) -> tensor<8xi8>
  return %1 : tensor<8xi8>
}

// CHECK-LABEL: func @scaled_columns(
// CHECK: %0 = "tf.ConcatV2"(%arg0, %arg1
// CHECK-NEXT: %1 = "tf.Pack"(%arg2, %arg3)
// CHECK-NEXT: "tf.Mul"(%0, %1)
func.func @scaled_columns(%x: tensor<?x1xf32>, %y: tensor<?x1xf32>, %a: tensor<f32>, %b: tensor<f32>) -> tensor<?x2xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Mul"(%x, %a) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %1 = "tf.Mul"(%y, %b) : (tensor<?x1xf32>, tensor<f32>) -> tensor<?x1xf32>
  %2 = "tf.ConcatV2"(%0, %1, %axis) : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<i32>) -> tensor<?x2xf32>
  return %2 : tensor<?x2xf32>
}

// No number on the left of a Sub leaves x as it is.
// CHECK-LABEL: func @subtracted_columns(
// CHECK: "tf.Sub"(%arg1, %arg0)
// CHECK-NEXT: "tf.ConcatV2"(%0, %0, %arg0
func.func @subtracted_columns(%x: tensor<?x1xf32>, %a: tensor<f32>) -> tensor<?x3xf32> {
  %axis = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Sub"(%a, %x) : (tensor<f32>, tensor<?x1xf32>) -> tensor<?x1xf32>
  %1 = "tf.ConcatV2"(%0, %0, %x, %axis) : (tensor<?x1xf32>, tensor<?x1xf32>, tensor<?x1xf32>, tensor<i32>) -> tensor<?x3xf32>
  return %1 : tensor<?x3xf32>
}

// CHECK-LABEL: func @negated_slices(
// CHECK-NEXT: %0 = "tf.Neg"(%arg0)
// CHECK-NEXT: "tf.Unpack"(%0)
// CHECK-NEXT: return
func.func @negated_slices(%x: tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>) {
  %a, %b = "tf.Unpack"(%x) : (tensor<2x3xf32>) -> (tensor<3xf32>, tensor<3xf32>)
  %0 = "tf.Neg"(%a) : (tensor<3xf32>) -> tensor<3xf32>
  %1 = "tf.Neg"(%b) : (tensor<3xf32>) -> tensor<3xf32>
  return %0, %1 : tensor<3xf32>, tensor<3xf32>
}

// CHECK-LABEL: func @tiles(
// CHECK: %0 = "tf.Tile"
// CHECK-NEXT: "tf.Sub"(%arg0, %arg1)
// CHECK-NEXT: "tf.Sub"(%0, %arg0)
func.func @tiles(%x: tensor<2x1xf32>, %y: tensor<2x4xf32>) -> (tensor<2x4xf32>, tensor<2x4xf32>) {
  %times = "tf.Const"() {value = dense<[1, 4]> : tensor<2xi32>} : () -> tensor<2xi32>
  %wide = "tf.Tile"(%x, %times) : (tensor<2x1xf32>, tensor<2xi32>) -> tensor<2x4xf32>
  %0 = "tf.Sub"(%wide, %y) : (tensor<2x4xf32>, tensor<2x4xf32>) -> tensor<2x4xf32>
  %1 = "tf.Sub"(%wide, %x) : (tensor<2x4xf32>, tensor<2x1xf32>) -> tensor<2x4xf32>
  return %0, %1 : tensor<2x4xf32>, tensor<2x4xf32>
}

// A table with no shared name belongs to one op, so it is not copied for each user.
// CHECK-LABEL: func @one_table(
// CHECK-NEXT: %0 = "tf.HashTableV2"
// CHECK-NEXT: "tf.LookupTableFindV2"(%0
// CHECK-NEXT: "tf.LookupTableSizeV2"(%0
func.func @one_table(%key: tensor<i64>) -> (tensor<i64>, tensor<i64>) {
  %table = "tf.HashTable"() {key_dtype = i64, value_dtype = i64} : () -> tensor<2x!tf_type.stringref>
  %0 = "tf.LookupTableFind"(%table, %key, %key) : (tensor<2x!tf_type.stringref>, tensor<i64>, tensor<i64>) -> tensor<i64>
  %1 = "tf.LookupTableSize"(%table) : (tensor<2x!tf_type.stringref>) -> tensor<i64>
  return %0, %1 : tensor<i64>, tensor<i64>
}

// CHECK-LABEL: func @old_ops(
// CHECK: %0 = "tf.GatherV2"(%arg0, %arg1, %cst)
// CHECK-NEXT: "tf.ConcatV2"(%0, %arg0, %cst)
func.func @old_ops(%x: tensor<4x2xf32>, %i: tensor<3xi32>) -> tensor<7x2xf32> {
  %axis = "tf.Const"() {value = dense<0> : tensor<i32>} : () -> tensor<i32>
  %0 = "tf.Gather"(%x, %i) : (tensor<4x2xf32>, tensor<3xi32>) -> tensor<3x2xf32>
  %1 = "tf.Concat"(%axis, %0, %x) : (tensor<i32>, tensor<3x2xf32>, tensor<4x2xf32>) -> tensor<7x2xf32>
  return %1 : tensor<7x2xf32>
}

// CHECK-LABEL: func @some_shapes_known(
// CHECK-NEXT: %cst = "tf.Const"() <{value = dense<> : tensor<0xi32>}>
// CHECK-NEXT: %0 = "tf.Shape"(%arg1)
// CHECK-NEXT: return %cst, %0
func.func @some_shapes_known(%x: tensor<f32>, %y: tensor<?xf32>) -> (tensor<0xi32>, tensor<1xi32>) {
  %0, %1 = "tf.ShapeN"(%x, %y) : (tensor<f32>, tensor<?xf32>) -> (tensor<0xi32>, tensor<1xi32>)
  return %0, %1 : tensor<0xi32>, tensor<1xi32>
}
