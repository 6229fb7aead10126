// RUN: tf-opt %s -tf-region-control-flow-to-functional --check-semantics | filecheck %s --check-prefix=FUNCTIONS
// RUN: tf-opt %s -tf-region-control-flow-to-functional -tf-functional-control-flow-to-regions --check-semantics | filecheck %s --check-prefix=REGIONS
// RUN: tf-opt %s -convert-tf-control-flow-to-scf | tf-opt | filecheck %s --check-prefix=SCF
// RUN: not tf-opt %s -tf-region-control-flow-to-functional -convert-tf-control-flow-to-scf 2>&1 | filecheck %s --check-prefix=FORM

// FUNCTIONS: func private @tf.WhileRegion_body(%arg0: tensor<i32>, %arg1: tensor<i1>) -> (tensor<i32>, tensor<i1>)
// FUNCTIONS-NEXT: "tf.If"(%arg1, %arg0)
// FUNCTIONS: func private @tf.WhileRegion_cond
// FUNCTIONS-NEXT: "tf.Const"
// FUNCTIONS: "tf.While"(%cst, %arg0)

// REGIONS: "tf.IfRegion"(%arg1) <{_else_func_name = "tf.IfRegion_else"
// REGIONS: "tf.WhileRegion"(%cst, %arg0)
// REGIONS: func.call @tf.WhileRegion_cond

// SCF: scf.while
// SCF: scf.condition
// SCF: scf.if

// FORM: run -tf-functional-control-flow-to-regions first

!t = tensor<i32>

func.func @count(%p: tensor<i1>) -> !t {
  %two = "tf.Const"() {value = dense<2> : !t} : () -> !t
  %limit = "tf.Const"() {value = dense<20> : !t} : () -> !t
  %0 = "tf.WhileRegion"(%two) ({
  ^bb0(%i: !t):
    %more = "tf.Less"(%i, %limit) : (!t, !t) -> tensor<i1>
    "tf.Yield"(%more) : (tensor<i1>) -> ()
  }, {
  ^bb0(%i: !t):
    %next = "tf.IfRegion"(%p) ({
      %sum = "tf.AddV2"(%i, %two) : (!t, !t) -> !t
      "tf.Yield"(%sum) : (!t) -> ()
    }, {
      %square = "tf.Mul"(%i, %i) : (!t, !t) -> !t
      "tf.Yield"(%square) : (!t) -> ()
    }) {is_stateless = true} : (tensor<i1>) -> !t
    "tf.Yield"(%next) : (!t) -> ()
  }) {is_stateless = true} : (!t) -> !t
  return %0 : !t
}
