// RUN: tf-opt %s -inline=default-pipeline= --check-semantics | filecheck %s --check-prefix=INLINE
// RUN: tf-opt %s -symbol-dce --check-semantics | filecheck %s --check-prefix=DCE
// RUN: tf-opt %s -symbol-dce -tf-guarantee-all-funcs-one-use --check-semantics | filecheck %s --check-prefix=ONE
// RUN: not tf-opt %s -tf-guarantee-all-funcs-one-use 2>&1 | filecheck %s --check-prefix=CYCLE

!t = tensor<f32>

// INLINE-LABEL: func @main
// INLINE-NEXT: "tf.Cast"(%arg0) {{.*}} -> tensor<*xf32>
// INLINE-NEXT: "tf.Neg"{{.*}}device = "/CPU:0"
// INLINE-NEXT: "tf.Cast"
// INLINE-NEXT: call @noise
// INLINE-NEXT: call @noise
// INLINE-NOT: func.func private @negate
// ONE: call @noise()
// ONE: call @noise_0()
// ONE: func.func private @noise_0()
func.func @main(%x: !t) -> (!t, !t, !t) {
  %0 = "tf.PartitionedCall"(%x) {f = @negate, device = "/CPU:0"} : (!t) -> !t
  %1 = call @noise() : () -> !t
  %2 = call @noise() : () -> !t
  return %0, %1, %2 : !t, !t, !t
}

func.func private @negate(%x: tensor<*xf32>) -> tensor<*xf32> {
  %0 = "tf.Neg"(%x) : (tensor<*xf32>) -> tensor<*xf32>
  return %0 : tensor<*xf32>
}

// DCE: func.func private @noise
func.func private @noise() -> !t {
  %shape = "tf.Const"() {value = dense<> : tensor<0xi32>} : () -> tensor<0xi32>
  %0 = "tf.RandomUniform"(%shape) : (tensor<0xi32>) -> !t
  return %0 : !t
}

// DCE-NOT: @forever
// CYCLE: recursive call graph cannot be transformed: @forever calls itself
func.func private @forever() {
  call @forever() : () -> ()
  return
}
