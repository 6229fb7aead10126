// What a graph's edges say of order, branches and frames outlasts flattening and export.
// RUN: tf-opt %s -split-input-file -tf-standard-pipeline -tf-dialect-to-executor-v2 --check-semantics | filecheck %s

// A constant stays in its branch.
// CHECK-LABEL: func @branch
// CHECK-DAG:  %{{.*}}, %[[THEN:.*]] = tf_executor.island wraps "tf.Identity"(%trueOutput)
// CHECK-DAG:  %{{.*}}, %[[ELSE:.*]] = tf_executor.island wraps "tf.Identity"(%falseOutput)
// CHECK:      tf_executor.island(%[[ELSE]])
// CHECK-NEXT: dense<2.0
// CHECK:      tf_executor.island(%[[THEN]])
// CHECK-NEXT: dense<1.0
func.func @branch(%p: tensor<i1>) -> tensor<f32> {
  %out = tf_executor.graph {
    %s:3 = tf_executor.Switch %p, %p : tensor<i1>
    %f:2 = tf_executor.island wraps "tf.Identity"(%s#0) : (tensor<i1>) -> tensor<i1>
    %two:2 = tf_executor.island(%f#1) wraps "tf.Const"() {value = dense<2.0> : tensor<f32>} : () -> tensor<f32>
    %t:2 = tf_executor.island wraps "tf.Identity"(%s#1) : (tensor<i1>) -> tensor<i1>
    %one:2 = tf_executor.island(%t#1) wraps "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
    %m:3 = tf_executor.Merge %two#0, %one#0 : tensor<f32>
    tf_executor.fetch %m#0 : tensor<f32>
  }
  return %out : tensor<f32>
}

// -----

// Each user of a ref variable's Identity reads the variable anew.
// CHECK-LABEL: func @view
// CHECK:      %{{.*}}, %[[READ:.*]] = tf_executor.island{{.*}} wraps "tf.Neg"
// CHECK:      %{{.*}}, %[[WRITE:.*]] = tf_executor.island({{.*}}%[[READ]]{{.*}}) wraps "tf.AssignAdd"
// CHECK:      tf_executor.island(%[[WRITE]]) wraps "tf.Neg"
!ref = tensor<!tf_type.f32ref>
func.func @view(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %v = "tf.VariableV2"() {shape = #tf_type.shape<>, shared_name = "v"} : () -> !ref
  %view = "tf.Identity"(%v) : (!ref) -> tensor<f32>
  %a = "tf.Neg"(%view) : (tensor<f32>) -> tensor<f32>
  %0 = "tf.AssignAdd"(%v, %x) : (!ref, tensor<f32>) -> !ref
  %b = "tf.Neg"(%view) : (tensor<f32>) -> tensor<f32>
  return %a, %b : tensor<f32>, tensor<f32>
}

// -----

// Ops that are there to fail stay, though nothing uses them.
// CHECK-LABEL: func @checks
// CHECK-DAG:  "tf.EnsureShape"
// CHECK-DAG:  "tf.CheckNumerics"
// CHECK-DAG:  "tf.Abort"
func.func @checks(%x: tensor<?xf32>) {
  %0 = "tf.EnsureShape"(%x) {shape = #tf_type.shape<2>} : (tensor<?xf32>) -> tensor<2xf32>
  %1 = "tf.CheckNumerics"(%x) {message = ""} : (tensor<?xf32>) -> tensor<?xf32>
  "tf.Abort"() : () -> ()
  return
}

// -----

// An in-place op gets a new buffer on each run, and one of its own.
// CHECK-LABEL:   func @in_place
// CHECK-COUNT-2: "tf.Fill"
func.func @in_place(%x: tensor<1xf32>) -> (tensor<1xf32>, tensor<1xf32>) {
  %one = "tf.Const"() {value = dense<1> : tensor<1xi32>} : () -> tensor<1xi32>
  %row = "tf.Const"() {value = dense<0> : tensor<1xi32>} : () -> tensor<1xi32>
  %zero = "tf.Const"() {value = dense<0.0> : tensor<f32>} : () -> tensor<f32>
  %a = "tf.Fill"(%one, %zero) : (tensor<1xi32>, tensor<f32>) -> tensor<1xf32>
  %b = "tf.Fill"(%one, %zero) : (tensor<1xi32>, tensor<f32>) -> tensor<1xf32>
  %0 = "tf.InplaceAdd"(%a, %row, %x) : (tensor<1xf32>, tensor<1xi32>, tensor<1xf32>) -> tensor<1xf32>
  %1 = "tf.InplaceSub"(%b, %row, %x) : (tensor<1xf32>, tensor<1xi32>, tensor<1xf32>) -> tensor<1xf32>
  return %0, %1 : tensor<1xf32>, tensor<1xf32>
}

// -----

// A TensorArray would die with a PartitionedCall.
// CHECK-LABEL: func @array_from_branch
// CHECK:       "tf.LegacyCall"
!array = tensor<2x!tf_type.resource>
func.func @array_from_branch(%n: tensor<i32>) -> tensor<i32> {
  %yes = "tf.Const"() {value = dense<true> : tensor<i1>} : () -> tensor<i1>
  %0:2 = "tf.If"(%yes, %n) {then_branch = @make, else_branch = @make, is_stateless = false} : (tensor<i1>, tensor<i32>) -> (!array, tensor<f32>)
  %1 = "tf.TensorArraySizeV3"(%0#0, %0#1) : (!array, tensor<f32>) -> tensor<i32>
  return %1 : tensor<i32>
}
func.func private @make(%n: tensor<i32>) -> (!array, tensor<f32>) {
  %0:2 = "tf.TensorArrayV3"(%n) {dtype = f32} : (tensor<i32>) -> (!array, tensor<f32>)
  return %0#0, %0#1 : !array, tensor<f32>
}

// -----

// TensorFlow would prune the first call, once the second no longer uses its argument.
// CHECK-LABEL: func @unused_argument
// CHECK:      %{{.*}}, %[[FIRST:.*]] = tf_executor.island wraps "tf.A"
// CHECK:      tf_executor.island(%[[FIRST]]) wraps "tf.PartitionedCall"
func.func @unused_argument(%x: tensor<2xf32>) -> tensor<i32> {
  %0 = "tf.A"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.PartitionedCall"(%0) {f = @size} : (tensor<2xf32>) -> tensor<i32>
  return %1 : tensor<i32>
}
func.func private @size(%x: tensor<2xf32>) -> tensor<i32> {
  %0 = "tf.Size"(%x) : (tensor<2xf32>) -> tensor<i32>
  return %0 : tensor<i32>
}

// -----

// The pipelines leave an op that has a gradient of its own, and fold neither on NaN nor to a subnormal.
// CHECK-LABEL: func @left_in_place
// CHECK-DAG:  "tf.Neg"{{.*}}_gradient_op_type
// CHECK-DAG:  "tf.Maximum"
// CHECK-DAG:  "tf.Exp"
func.func @left_in_place(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>, tensor<f32>) {
  %0 = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32>
  %1 = "tf.Neg"(%0) {_gradient_op_type = "Identity"} : (tensor<f32>) -> tensor<f32>
  %nan = "tf.Const"() {value = dense<0x7FC00000> : tensor<f32>} : () -> tensor<f32>
  %low = "tf.Const"() {value = dense<-100.0> : tensor<f32>} : () -> tensor<f32>
  %2 = "tf.Maximum"(%nan, %low) : (tensor<f32>, tensor<f32>) -> tensor<f32>
  %3 = "tf.Exp"(%low) : (tensor<f32>) -> tensor<f32>
  return %1, %2, %3 : tensor<f32>, tensor<f32>, tensor<f32>
}

// -----

// Nor does shape inference take a cast out of range for a number.
// CHECK-LABEL: func @out_of_range
// CHECK:       "tf.Cast"
// CHECK:       "tf.Range"{{.*}} -> tensor<?xi32>
func.func @out_of_range(%x: tensor<f32>) -> tensor<?xi32> {
  %big = "tf.Const"() {value = dense<3.0e9> : tensor<f32>} : () -> tensor<f32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %n = "tf.Cast"(%big) : (tensor<f32>) -> tensor<i32>
  %0 = "tf.Minimum"(%n, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %1 = "tf.Maximum"(%0, %one) : (tensor<i32>, tensor<i32>) -> tensor<i32>
  %2 = "tf.Range"(%one, %1, %one) : (tensor<i32>, tensor<i32>, tensor<i32>) -> tensor<?xi32>
  return %2 : tensor<?xi32>
}
