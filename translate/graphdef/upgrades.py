"""Changes that flags of `tf-mlir-translate` make to a module once it is imported."""

from xdsl.dialects.builtin import ModuleOp

from tfdialect.dialects import tf
from tfdialect.ir import attrs, elements, types
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

_SHARED_BY_NODE_NAME = ("Variable", "VariableV2", "BatchFunction")


def name_shared_resources(module: ModuleOp) -> None:
    """Spell out each empty `shared_name`, which TensorFlow takes from the name of the node."""
    for function in SymbolTable(module).functions():
        scope = "" if function.sym_name.data == MAIN else f"@{node_name(function) or function.sym_name.data}"
        for op in ops_of_type(function, tf.TFOp):
            if attrs.get_str(op, "shared_name") != "" or not attrs.has(op, "container"):
                continue
            if op.kind in _SHARED_BY_NODE_NAME or attrs.get_bool(op, "use_node_name_sharing"):
                attrs.put(op, "shared_name", f"{node_name(op)}")
            elif any(map(types.is_resource, op.result_types)):
                attrs.put(op, "shared_name", f"{node_name(op)}{scope}")


def splat_constants(module: ModuleOp) -> None:
    """Make each tensor of numbers repeat its first element, to share a model without its weights."""
    for op in ops_of_type(module, tf.ConstOp):
        if elements.is_numbers(value := op.value):
            first = value.data.data[: elements.item_size(elements.element_of(value))]
            attrs.put(op, "value", elements.from_bytes(value.type, first))
