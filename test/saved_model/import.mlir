// RUN: tf-mlir-translate -savedmodel-signaturedefs-to-mlir -tf-savedmodel-tags=serve %S/Inputs/scale | filecheck %s --check-prefix=ALL
// ALL:      tf_saved_model.semantics
// ALL:      func @negate(%arg0: tensor<f32> {tf_saved_model.index_path = ["number"]})
// ALL-SAME:   tf_saved_model.index_path = ["negated"]
// ALL-SAME:   tf_saved_model.exported_names = ["negate"]
// ALL:      func @triple

// RUN: tf-mlir-translate -savedmodel-signaturedefs-to-mlir -tf-savedmodel-tags=serve -tf-savedmodel-exported-names=triple %S/Inputs/scale | filecheck %s --check-prefix=ONE
// ONE-NOT: func @negate
// ONE:     func @triple

// RUN: tf-mlir-translate -savedmodel-signaturedefs-to-mlir -tf-savedmodel-tags=eval %S/Inputs/scale | filecheck %s --check-prefix=EVAL
// EVAL:      func @magnitude
// EVAL-NEXT:   "tf.Abs"

// RUN: tf-mlir-translate -savedmodel-objectgraph-to-mlir -tf-savedmodel-tags=serve %S/Inputs/scale -o %t.mlir
// RUN: filecheck %s --check-prefix=OBJECTS < %t.mlir
// OBJECTS:      "tf_saved_model.global_tensor"() <{sym_name = "[[FACTOR:\w+]]", type = tensor<f32>, value = dense<3.000000e+00> : tensor<f32>}> {tf_saved_model.exported_names = ["factor"]}
// OBJECTS:      func @scale(%arg0: tensor<f32> {tf_saved_model.index_path = [0]}
// OBJECTS-SAME:   tf_saved_model.bound_input = @[[FACTOR]]
// OBJECTS:      func private @traced_scale

// RUN: tf-run %t.mlir --signature scale --feed 0=7 | filecheck %s --check-prefix=RESULT
// RESULT: 21

// RUN: not tf-mlir-translate -savedmodel-signaturedefs-to-mlir %S/Inputs/scale 2>&1 | filecheck %s --check-prefix=TAGS
// TAGS: has 2 meta graphs

// RUN: not tf-mlir-translate -savedmodel-signaturedefs-to-mlir -tf-savedmodel-tags=serve -tf-savedmodel-exported-names=double %S/Inputs/scale 2>&1 | filecheck %s --check-prefix=NAME
// NAME: the model has no signature 'double'
// NAME: its signatures are: negate, triple

// RUN: not tf-mlir-translate -savedmodel-objectgraph-to-mlir -tf-savedmodel-tags=eval %S/Inputs/scale 2>&1 | filecheck %s --check-prefix=NONE
// NONE: has no objects
