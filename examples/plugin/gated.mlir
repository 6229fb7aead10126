func.func @main(%x: tensor<2xf32>) -> tensor<?xf32> {
  %0 = "tf.Sigmoid"(%x) : (tensor<2xf32>) -> tensor<2xf32>
  %1 = "tf.Mul"(%x, %0) : (tensor<2xf32>, tensor<2xf32>) -> tensor<?xf32>
  return %1 : tensor<?xf32>
}
