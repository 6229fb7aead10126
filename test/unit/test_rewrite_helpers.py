import tfdialect
from tfdialect.ir.traversal import captured_values, post_order
from tfdialect.rewrite import edit

LATER_BLOCK_DEFINES = """
func.func @main(%x: tensor<f32> loc("x"), %p: tensor<i1>) -> tensor<f32> {
  cf.br ^define
^use(%passed: tensor<f32>):
  %r = "tf.IfRegion"(%p) ({
    "tf.Yield"(%y) : (tensor<f32>) -> ()
  }, {
    "tf.Yield"(%passed) : (tensor<f32>) -> ()
  }) {is_stateless = true} : (tensor<i1>) -> tensor<f32>
  return %r : tensor<f32>
^define:
  %y = "tf.Neg"(%x) : (tensor<f32>) -> tensor<f32> loc("y")
  cf.br ^use(%x : tensor<f32>)
}
"""


def test_a_clone_prints_the_same_and_shares_no_value():
    module = tfdialect.parse(LATER_BLOCK_DEFINES)
    copy = edit.clone(module)
    assert tfdialect.to_text(copy, debug_info=True) == tfdialect.to_text(module, debug_info=True)
    assert captured_values(copy) == []


def test_post_order_cuts_cycles_and_takes_long_chains():
    assert post_order([0, 3], {0: [1, 2], 1: [2, 0], 2: [], 3: [1]}.__getitem__) == [2, 1, 0, 3]
    assert post_order([5000], lambda number: [number - 1] * (number > 0)) == list(range(5001))
