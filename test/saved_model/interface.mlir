// RUN: tf-opt %s -tf-saved-model-convert-session-initializer-to-function -tf-saved-model-add-functions-for-exported-names | filecheck %s
// RUN: tf-opt %s -tf-saved-model-remove-vars-in-session-initializer -tf-saved-model-freeze-assets=saved-model-dir=/models -tf-strip-saved-module-metadata | filecheck %s --check-prefix=BARE

!s = tensor<!tf_type.string>
!v = tensor<!tf_type.resource<!s>>

// CHECK:      func @session_initializer(%arg0: tensor<!tf_type.string> {tf_saved_model.bound_input = @words})
// CHECK-NEXT:   call @start(%arg0)
// CHECK:      func private @start(%arg0: tensor<!tf_type.string>) {
// CHECK:      func @first()
// CHECK-NEXT:   call @second_internal()
// CHECK:      func @second()
// CHECK-NEXT:   call @second_internal()
// CHECK:      func private @second_internal() {

// BARE:      module {
// BARE:      func @start() {
// BARE-NEXT:   dense<"/models/assets/words.txt">
// BARE-NEXT:   "tf.HashTableV2"
// BARE-NEXT:   "tf.InitializeTableFromTextFileV2"
// BARE-NEXT:   return
module attributes {tf_saved_model.semantics} {
  "tf_saved_model.asset"() {filename = "assets/words.txt", sym_name = "words"} : () -> ()
  "tf_saved_model.session_initializer"() {initializers = [@start]} : () -> ()

  func.func @start(%path: !s {tf_saved_model.bound_input = @words}) attributes {tf_saved_model.exported_names = ["start"]} {
    %v = "tf.VarHandleOp"() {container = "", shared_name = "path"} : () -> !v
    %copy = "tf.Identity"(%path) : (!s) -> !s
    "tf.AssignVariableOp"(%v, %copy) : (!v, !s) -> ()
    %table = "tf.HashTableV2"() {key_dtype = !tf_type.string, value_dtype = i64, shared_name = "ids"} : () -> tensor<!tf_type.resource>
    "tf.InitializeTableFromTextFileV2"(%table, %path) {key_index = -2, value_index = -1} : (tensor<!tf_type.resource>, !s) -> ()
    return
  }

  func.func @second() attributes {tf_saved_model.exported_names = ["first", "second"]} {
    return
  }
}
