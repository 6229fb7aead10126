"""-tf-verify-host-transfers names each fault that is planted in a split computation."""

import pytest
from xdsl.dialects.builtin import i32

import tfdialect
from tfdialect.dialects import tf
from tfdialect.ir import attrs, types
from tfdialect.ir.traversal import walk
from tfdialect.rewrite import edit

T, BOOL = "tensor<f32>", "tensor<i1>"
CLUSTER = f"""module attributes {{tf.devices = ["/job:a/replica:0/task:0/device:CPU:0"]}} {{
func.func @main(%x: {T}, %other: {BOOL}) {{
  "tf_device.cluster"() ({{
    %0 = "tf.Neg"(%x) : ({T}) -> {T}
    "tf.First"(%0) {{_xla_outside_compilation = "a"}} : ({T}) -> ()
    %1 = "tf.Neg"(%0) : ({T}) -> {T}
    "tf.Second"(%1) {{_xla_outside_compilation = "b"}} : ({T}) -> ()
    %p = "tf.IsNan"(%1) : ({T}) -> {BOOL}
    "tf.IfRegion"(%p) ({{
      "tf.Third"(%1) {{_xla_outside_compilation = "c"}} : ({T}) -> ()
      "tf.Yield"() : () -> ()
    }}, {{
      "tf.Yield"() : () -> ()
    }}) {{is_stateless = false}} : ({BOOL}) -> ()
    tf_device.return
  }}) : () -> ()
  return
}}}}"""
GRAPH = f"""func.func @cluster(%x: {T}) {{
  tf_executor.graph {{
    %0 = tf_executor.island wraps "tf.First"(%x) {{_xla_outside_compilation = "a"}} : ({T}) -> ()
    %1 = tf_executor.island(%0) wraps "tf.Second"(%x) {{_xla_outside_compilation = "b"}} : ({T}) -> ()
    tf_executor.fetch %1 : !tf_executor.control
  }}
  return
}}"""
FORMS = {
    "cluster": (CLUSTER, "tf-extract-outside-compilation", "host_compute_channel_1_args"),
    "graph": (
        GRAPH,
        "tf-graph-extract-outside-compilation",
        "host_compute_channel_cluster_cluster_rewritten_a",
    ),
}
in_both_forms = pytest.mark.parametrize("form", FORMS)


def split(form):
    module = tfdialect.parse(FORMS[form][0])
    tfdialect.run_passes(module, [FORMS[form][1], "tf-verify-host-transfers"])
    return module


def ops(module, kind):
    return [op for op in walk(module) if tf.kind_of(op) == kind]


def complaint(module):
    with pytest.raises(tfdialect.CompileError) as raised:
        tfdialect.run_passes(module, "tf-verify-host-transfers")
    return str(raised.value)


@in_both_forms
def test_a_missing_receive(form):
    module = split(form)
    receive = ops(module, "_XlaRecvAtHost")[0]
    edit.replace_op(
        receive, edit.insert_before(receive, tf.create("Guess", (), receive.result_types)).results
    )
    assert f"sends key '{FORMS[form][2]}', which has no receive on the host" in complaint(module)


@in_both_forms
def test_a_wrong_type(form):
    module = split(form)
    edit.set_type(ops(module, "_XlaRecvAtHost")[0].results[0], types.tensor_type([3], i32))
    assert f"key '{FORMS[form][2]}' as (tensor<3xi32>), but the device sends ({T})" in complaint(module)


def swap_keys(first, second):
    first.properties["key"], second.properties["key"] = second.properties["key"], first.properties["key"]


def test_two_swapped_transfers():
    module = split("cluster")
    swap_keys(*ops(module, "_XlaRecvAtHost")[:2])
    order = "key 'host_compute_channel_1_args' after key 'host_compute_channel_2_args'"
    assert f"{order}, but the device takes them in the opposite order" in complaint(module)


def test_two_swapped_transfers_in_a_graph():
    module = split("graph")
    first, second = (op.parent_op() for op in ops(module, "_XlaRecvAtHost"))
    second.operands = [first.control]
    swap_keys(*ops(module, "_XlaRecvAtHost"))
    assert "_a' after key 'host_compute_channel_cluster_cluster_rewritten_b'" in complaint(module)


def test_an_order_that_only_the_host_keeps():
    module = split("graph")
    first, second = (op.parent_op() for op in ops(module, "_XlaRecvAtHost"))
    second.operands = [first.control]
    compute = ops(module, "XlaHostCompute")[1]
    compute.parent_op().operands = []
    tfdialect.run_passes(module, "tf-verify-host-transfers")  # The token still orders them.
    attrs.put(compute, "_xla_token_input_nodes", ["_xla_token_arg_node"])
    assert "the device may take them in either order" in complaint(module)


@in_both_forms
def test_a_key_that_is_used_twice(form):
    module = split(form)
    attrs.put(ops(module, "_XlaRecvAtHost")[1], "key", FORMS[form][2])
    assert "which is already in use" in complaint(module)


def test_a_transfer_in_the_wrong_branch():
    module = split("cluster")
    twin = ops(module, "IfRegion")[0]
    twin.add_region(twin.detach_region(0))
    assert "in branch 1 of a 'tf.IfRegion', but the device sends it in branch 0" in complaint(module)


def test_a_twin_with_another_predicate():
    module = split("cluster")
    ops(module, "IfRegion")[0].operands = [module.body.block.first_op.args[1]]
    assert "may not go the way that the device does" in complaint(module)
