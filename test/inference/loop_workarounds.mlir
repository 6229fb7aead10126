// RUN: tf-opt %s -tf-restate-loop-shapes --check-semantics | filecheck %s --check-prefix=SHAPES
// RUN: tf-opt %s -tf-separate-results --check-semantics | filecheck %s --check-prefix=RESULTS
// RUN: tf-opt %s -tf-count-loop-iterations --check-semantics | filecheck %s --check-prefix=COUNTED

!t = tensor<?x2xf32>
!n = tensor<i32>

// SHAPES:      %[[LOOP:.*]]:3 = "tf.While"
// SHAPES:      "tf.Reshape"(%[[LOOP]]#1
// SHAPES:      func private @body
// SHAPES:      %[[X:.*]] = "tf.Reshape"(%arg1
// SHAPES:      "tf.Sin"(%[[X]])

// RESULTS:      %[[SIN:.*]] = "tf.Sin"
// RESULTS-NEXT: %[[COPY:.*]] = "tf.Maximum"(%[[SIN]], %[[SIN]])
// RESULTS-NEXT: return %{{.*}}, %[[SIN]], %[[COPY]]

// COUNTED: %[[LIMIT:.*]] = "tf.Const"() <{value = dense<-1> : tensor<i32>}>
// COUNTED: %[[LOOP:.*]]:5 = "tf.While"(%{{.*}}, %[[LIMIT]], %{{.*}}, %arg0, %arg0)
// COUNTED: return %[[LOOP]]#3, %[[LOOP]]#4
func.func @main(%x: !t) -> (!t, !t) {
  %three = "tf.Const"() {value = dense<3> : !n} : () -> !n
  %0:3 = "tf.While"(%three, %x, %x) {cond = @cond, body = @body, is_stateless = true} : (!n, !t, !t) -> (!n, !t, !t)
  return %0#1, %0#2 : !t, !t
}
func.func private @cond(%n: !n, %x: !t, %y: !t) -> !n {
  return %n : !n
}
func.func private @body(%n: !n, %x: !t, %y: !t) -> (!n, !t, !t) {
  %one = "tf.Const"() {value = dense<1> : !n} : () -> !n
  %left = "tf.Sub"(%n, %one) : (!n, !n) -> !n
  %sin = "tf.Sin"(%x) : (!t) -> !t
  return %left, %sin, %sin : !n, !t, !t
}
