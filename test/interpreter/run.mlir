// RUN: tf-run %s --function count --feed arg0=4 | filecheck %s --check-prefix=COUNT
// RUN: tf-run %s --function pick --feed index=7 --feed v=1.5 --fetch out --fetch v | filecheck %s --check-prefix=PICK
// RUN: not tf-run %s --function half --feed arg0=false 2>&1 | filecheck %s --check-prefix=DEAD

// COUNT: result0 = 6
func.func @count(%n: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %sum = "scf.for"(%zero, %n, %one, %zero) ({
  ^bb0(%i: index, %total: index):
    %next = arith.addi %total, %i : index
    "scf.yield"(%next) : (index) -> ()
  }) : (index, index, index, index) -> index
  return %sum : index
}

// An index that is out of range takes the last branch. A variable is fetched as its final value.
// PICK: out = 1.5
// PICK: v = 3.0
func.func @pick(%index: tensor<i32>, %v: tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
    attributes {tf.entry_function = {inputs = "index,v", outputs = "out"}} {
  %old = "tf.ReadVariableOp"(%v) : (tensor<!tf_type.resource<tensor<f32>>>) -> tensor<f32>
  "tf.CaseRegion"(%index) ({
    "tf.Yield"() : () -> ()
  }, {
    "tf.AssignAddVariableOp"(%v, %old) : (tensor<!tf_type.resource<tensor<f32>>>, tensor<f32>) -> ()
    "tf.Yield"() : () -> ()
  }) {is_stateless = false} : (tensor<i32>) -> ()
  return %old : tensor<f32>
}

// DEAD: error: result #0 of the graph has no value: it is in a branch that was not taken
func.func @half(%p: tensor<i1>) -> tensor<i1> {
  %0 = tf_executor.graph {
    %no, %yes, %control = tf_executor.Switch %p, %p : tensor<i1>
    tf_executor.fetch %yes : tensor<i1>
  }
  return %0 : tensor<i1>
}
