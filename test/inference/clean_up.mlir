// RUN: tf-opt %s -tf-remove-identities --check-semantics | filecheck %s --check-prefix=IDENTITIES
// RUN: tf-opt %s -tf-remove-dropout -tf-remove-dead-ops --check-semantics | filecheck %s --check-prefix=DROPOUT
// RUN: tf-opt %s -tf-fold-weights --check-semantics | filecheck %s --check-prefix=WEIGHTS
// RUN: tf-opt %s -tf-upgrade-retired-ops --check-semantics | filecheck %s --check-prefix=RETIRED
// RUN: tf-opt %s -tf-simplify-for-inference --check-semantics | filecheck %s --check-prefix=ALL

!t = tensor<2xf32>
!v = tensor<!tf_type.resource<!t>>

// IDENTITIES-LABEL: func @identities
// IDENTITIES-NEXT:    %[[WIDE:.*]] = "tf.Cast"(%arg0)
// IDENTITIES-NEXT:    return %[[WIDE]]
func.func @identities(%x: !t) -> tensor<2xf64> {
  %0 = "tf.Identity"(%x) : (!t) -> !t
  %1 = "tf.StopGradient"(%0) : (!t) -> !t
  %2 = "tf.Cast"(%1) : (!t) -> !t
  %3 = "tf.Cast"(%2) : (!t) -> tensor<2xf64>
  return %3 : tensor<2xf64>
}

// DROPOUT-LABEL: func @keeps_all
// DROPOUT-NEXT:    return %arg0
// ALL-LABEL:     func @keeps_all
// ALL-NEXT:        return %arg0
func.func @keeps_all(%x: !t) -> !t {
  %keep = "tf.Const"() {value = dense<1.0> : tensor<f32>} : () -> tensor<f32>
  %shape = "tf.Shape"(%x) : (!t) -> tensor<1xi32>
  %noise = "tf.RandomUniform"(%shape) : (tensor<1xi32>) -> !t
  %sum = "tf.AddV2"(%noise, %keep) : (!t, tensor<f32>) -> !t
  %mask = "tf.Floor"(%sum) : (!t) -> !t
  %scaled = "tf.RealDiv"(%x, %keep) : (!t, tensor<f32>) -> !t
  %y = "tf.Mul"(%scaled, %mask) : (!t, !t) -> !t
  return %y : !t
}

// DROPOUT-LABEL: func @keeps_half
// DROPOUT:         "tf.RandomUniform"
// DROPOUT:         "tf.Floor"
// DROPOUT:         "tf.Mul"
func.func @keeps_half(%x: !t) -> !t {
  %keep = "tf.Const"() {value = dense<0.5> : tensor<f32>} : () -> tensor<f32>
  %shape = "tf.Shape"(%x) : (!t) -> tensor<1xi32>
  %noise = "tf.RandomUniform"(%shape) {seed = 1} : (tensor<1xi32>) -> !t
  %sum = "tf.AddV2"(%noise, %keep) : (!t, tensor<f32>) -> !t
  %mask = "tf.Floor"(%sum) : (!t) -> !t
  %y = "tf.Mul"(%x, %mask) : (!t, !t) -> !t
  return %y : !t
}

// A write stays, though no result needs it.
// DROPOUT-LABEL: func @writes
// DROPOUT-NEXT:    "tf.AssignVariableOp"
// DROPOUT-NEXT:    return
func.func @writes(%x: !t, %v: !v) -> !t {
  %unused = "tf.ReadVariableOp"(%v) : (!v) -> !t
  "tf.AssignVariableOp"(%v, %x) : (!v, !t) -> ()
  return %x : !t
}

// WEIGHTS-LABEL: func @weights
// WEIGHTS-NOT:     "tf.Cast"
// WEIGHTS:         dense<[5.000000e-01, 2.000000e+00]> : tensor<2xf32>
// WEIGHTS-NOT:     "tf.Cast"
// WEIGHTS:         "tf.Mul"
func.func @weights(%x: !t) -> !t {
  %half = "tf.Const"() {value = dense<[0.5, 2.0]> : tensor<2xf16>} : () -> tensor<2xf16>
  %w = "tf.Cast"(%half) : (tensor<2xf16>) -> !t
  %y = "tf.Mul"(%x, %w) : (!t, !t) -> !t
  return %y : !t
}

// RETIRED-LABEL: func @retired
// RETIRED-NEXT:    "tf.MatrixDiag"(%arg0)
func.func @retired(%x: !t) -> tensor<2x2xf32> {
  %y = "tf.BatchMatrixDiag"(%x) : (!t) -> tensor<2x2xf32>
  return %y : tensor<2x2xf32>
}

// The rank is known only once the call is inlined, and then decides the branch.
// ALL-LABEL: func @rounds
// ALL-NEXT:    %[[Y:.*]] = "tf.Sin"(%arg0)
// ALL-NEXT:    return %[[Y]]
// ALL-NOT:   func
func.func @rounds(%x: !t) -> !t {
  %vague = "tf.PartitionedCall"(%x) {f = @forward} : (!t) -> tensor<*xf32>
  %rank = "tf.Rank"(%vague) : (tensor<*xf32>) -> tensor<i32>
  %one = "tf.Const"() {value = dense<1> : tensor<i32>} : () -> tensor<i32>
  %is_vector = "tf.Equal"(%rank, %one) : (tensor<i32>, tensor<i32>) -> tensor<i1>
  %y = "tf.IfRegion"(%is_vector) ({
    %sin = "tf.Sin"(%x) : (!t) -> !t
    "tf.Yield"(%sin) : (!t) -> ()
  }, {
    "tf.Yield"(%x) : (!t) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> !t
  return %y : !t
}
func.func private @forward(%x: tensor<*xf32>) -> tensor<*xf32> {
  return %x : tensor<*xf32>
}
