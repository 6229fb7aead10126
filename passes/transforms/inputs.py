"""Finds a graph's inputs by name, and fixes their shapes, as a user writes them."""

from collections.abc import Iterable, Mapping

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation, OpResult, SSAValue

from tfdialect.dialects import tf
from tfdialect.dialects.executor.interface import PLACEHOLDERS
from tfdialect.dialects.saved_model import index_keys
from tfdialect.dialects.tf_type import Dims, ShapeAttr
from tfdialect.ir import attrs, dims, functions, types
from tfdialect.ir.diagnostics import CompileError, suggestion
from tfdialect.ir.locations import node_name
from tfdialect.ir.node_names import MAIN, EntryNames, node_for_tensor
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from .retype import retype

_LONGEST_SIZE = 18


def parse_dims(text: str) -> Dims:
    """`1,?,3`, where -1 is an unknown size too. No text is a scalar."""
    words = [word.strip() for word in text.split(",")] if text.strip() else []
    for word in words:
        if word not in ("?", "-1") and not (
            word.isascii() and word.isdecimal() and len(word) <= _LONGEST_SIZE
        ):
            raise CompileError(f"bad size '{word}' in shape '{text}': expected a number, or ? for any size")
    if len(words) > dims.MAX_RANK:
        raise CompileError(f"a shape has {len(words)} dimensions; the limit is {dims.MAX_RANK}")
    return tuple(None if word in ("?", "-1") else int(word) for word in words)


def parse_shapes(arguments: Iterable[str]) -> dict[str, Dims]:
    """The values of `--input-shapes`."""
    shapes: dict[str, Dims] = {}
    for text in arguments:
        name, equals, sizes = text.rpartition("=")
        if not equals:
            raise CompileError(f"--input-shapes expects NAME=DIMS, as in image=1,224,224,3, but got '{text}'")
        if shapes.setdefault(name := name.removesuffix(":0"), shape := parse_dims(sizes)) != shape:
            raise CompileError(f"--input-shapes gives '{name}' two shapes")
    return shapes


def named_inputs(module: ModuleOp) -> dict[str, SSAValue]:
    """The arguments and placeholders of `main`."""
    main = SymbolTable(module).get(MAIN)
    if main is None or main.is_declaration:
        raise CompileError("--input-shapes needs a function @main", module)
    names = (EntryNames.of(main) or EntryNames()).inputs or [f"arg{value.index}" for value in main.args]
    found: dict[str, SSAValue] = {
        name.removesuffix(":0"): argument for name, argument in zip(names, main.args, strict=False)
    }
    for key, index in index_keys(functions.argument_attributes(main), "arg").items():
        found.setdefault(key, main.args[index])
    for op in walk(main):
        if tf.kind_of(op) in PLACEHOLDERS and len(op.results) == 1 and (name := node_name(op)):
            found.setdefault(name, op.results[0])
    return found


def fix_named_shapes(module: ModuleOp, shapes: Mapping[str, Dims]) -> None:
    """A tensor at which the graph was cut goes by its old name too."""
    inputs, values = named_inputs(module), dict[SSAValue, Dims]()
    for name, shape in shapes.items():
        if (value := inputs.get(name) or inputs.get(node_for_tensor(name))) is None:
            raise CompileError(f"--input-shapes: no input is named '{name}'{suggestion(name, list(inputs))}")
        if values.setdefault(value, shape) != shape:
            raise CompileError(f"--input-shapes gives '{name}' two shapes")
    if values:
        fix_shapes(module, values)


def fix_shapes(module: ModuleOp, shapes: Mapping[SSAValue, Dims]) -> None:
    """Narrow function arguments and the results of placeholders. Each shape must fit what the graph says."""
    wanted: dict[SSAValue, Attribute] = {}
    for value, shape in shapes.items():
        owner = value.owner
        place = owner if isinstance(owner, Operation) else owner.parent_op()
        # A PlaceholderWithDefault gives its operand when it is not fed.
        defaults = owner.operand_types if isinstance(owner, Operation) else ()
        for what, type_ in ("input", value.type), *(("default value", each) for each in defaults):
            if not types.is_tensor(type_) or not types.shapes_compatible(types.shape_of(type_), shape):
                raise CompileError(
                    f"shape {dims.text(shape)} does not fit the {what}, of type '{type_}'", place
                )
        wanted[value] = types.with_shape(value.type, dims.merge(types.shape_of(value.type), shape))
    retype(module, wanted)
    for value in wanted:
        if isinstance(value, OpResult) and attrs.has(value.op, "shape"):
            attrs.put(value.op, "shape", ShapeAttr(types.shape_of(value.type)))
