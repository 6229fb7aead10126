"""`-tf-spell-out`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import DictionaryAttr, ModuleOp, i32
from xdsl.dialects.func import FuncOp

from tfdialect.dialects import derived, tf
from tfdialect.dialects.tf_type import ShapeAttr
from tfdialect.ir import attrs, elements, functions, types
from tfdialect.ir.marks import LISTED_VALUES, PACKED, VERSIONS
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import ops_of_type

from ..base import Pass

_FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS = 22


def _state_argument_shapes(function: FuncOp) -> None:
    entries = functions.argument_attributes(function)
    for entry, type_ in zip(entries, functions.input_types(function), strict=True):
        if (shape := types.shape_of(type_)) is not None and not types.is_resource(type_):
            entry["tf._output_shapes"] = attrs.array([ShapeAttr(shape)])
    functions.set_argument_attributes(function, entries)


def _state_defaults(op: tf.TFOp) -> None:
    if (signature := op.signature) is None or isinstance(op, tf.FunctionalOp):
        return
    implied = derived.implied_names(op.kind)
    for name, each in signature.attrs.items():
        if each.default is not None and name not in implied and not attrs.has(op, name):
            attrs.put(op, name, each.default)


def _raise_producer(module: ModuleOp) -> None:
    """In an older graph, a Placeholder's shape `[]` means any shape."""
    if (versions := attrs.get_typed(module, VERSIONS, DictionaryAttr)) is not None:
        producer = max(
            attrs.as_int(versions.data.get("producer")) or 0, _FIRST_VERSION_WITH_SCALAR_PLACEHOLDERS
        )
        attrs.put(module, VERSIONS, {**versions.data, "producer": attrs.integer(producer, i32)})


@dataclass(frozen=True)
class SpellOut(Pass):
    """State what TensorFlow would work out, and other readers of a GraphDef do not.

    That is each attribute that is at its default, and the shapes of functions' arguments. With
    `pack-constants`, a constant that repeats one number is written out in full, as `tensor_content`.
    """

    name = "tf-spell-out"

    pack_constants: bool = False

    def run(self, module: ModuleOp) -> None:
        for function in SymbolTable(module).functions():
            if function.sym_name.data != MAIN and not function.is_declaration:
                _state_argument_shapes(function)
        ops = ops_of_type(module, tf.TFOp)
        for op in ops:
            if not isinstance(op, tf.ConstOp):
                _state_defaults(op)
                continue
            attrs.remove(op, LISTED_VALUES)
            if self.pack_constants and elements.is_numbers(op.value) and elements.shape(op.value):
                attrs.put(op, LISTED_VALUES, PACKED)
        if not any(op.definition.retired for op in ops):  # TensorFlow takes those in an old graph only.
            _raise_producer(module)
