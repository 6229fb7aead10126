// RUN: tf-opt %s -split-input-file -verify-diagnostics

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{use of undeclared SSA value name}}
  "tf.A"(%nowhere) : (!t) -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{operation defines 1 results but was provided 2}}
  %a, %b = "tf.A"() : () -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{expects different type than prior uses}}
  "tf.A"(%x) : (tensor<i8>) -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{redefinition of SSA value '%x'}}
  %x = "tf.A"() : () -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{operand #0 does not dominate this use}}
  "tf.A"(%late) : (!t) -> ()
  %late = "tf.B"() : () -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{unknown operation 'other.op'}}
  "other.op"() : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{unknown tf_type type: text}}
  "tf.A"() : () -> !tf_type.text
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{does not match type ([3])}}
  "tf.A"() {a = dense<[1, 2]> : tensor<3xi32>} : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{ranks are not consistent}}
  "tf.A"() {a = dense<[[1], 2]> : tensor<2x1xi32>} : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{integer constant out of range}}
  "tf.A"() {a = dense<256> : tensor<i8>} : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{3 bytes do not fit}}
  "tf.A"() {a = dense<"0x010203"> : tensor<2xi16>} : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{'tf.AddV2' op expected 2 operands, but found 1}}
  %0 = "tf.AddV2"(%x) : (!t) -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t, %three: tensor<3xf32>) {
  // expected-error@+1 {{broadcast-compatible shapes}}
  %1 = "tf.AddV2"(%x, %three) : (!t, tensor<3xf32>) -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{requires compatible element types}}
  %0 = "tf.Neg"(%x) : (!t) -> tensor<2xi32>
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{'tf.Const' op requires attribute 'value'}}
  %0 = "tf.Const"() : () -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{attribute 'transpose_a' failed to satisfy constraint}}
  %0 = "tf.MatMul"(%x, %x) {transpose_a = "no"} : (!t, !t) -> !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{expects 'then_branch' (@gone) to point to a defined function}}
  "tf.If"(%x) {then_branch = @gone, else_branch = @gone, is_stateless = true} : (!t) -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{argument count mismatch}}
  "tf.LegacyCall"() {f = @main} : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{has type '() -> ()', but @main has type}}
  call @main() : () -> ()
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{'tf_executor.Exit' op expects parent op 'tf_executor.graph'}}
  %0:2 = tf_executor.Exit %x : !t
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{unallowed inside a tf_executor.graph}}
  tf_executor.graph { "tf.A"() : () -> () }
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{expects a single user for produced token}}
  tf_executor.graph { %0:3 = tf_executor.NextIteration.Source : !t }
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{expects 'n' to be at least 2, got 1}}
  tf_device.replicate {n = 1 : i32} {}
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{expects number of devices (1) to be equal to 'n' (2)}}
  tf_device.replicate {n = 2 : i32, devices = {A = ["a"]}} {}
  return
}

// -----

!t = tensor<2xf32>
func.func @main(%x: !t) {
  // expected-error@+1 {{expects regions to end with 'tf_device.return'}}
  "tf_device.cluster"() ({ "tf.A"() : () -> () }) : () -> ()
  return
}

// -----

// expected-error@+1 {{integer bitwidth is limited to 16777215 bits}}
func.func private @main() attributes {a = 1 : i4294967296}
