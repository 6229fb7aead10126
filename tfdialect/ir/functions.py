"""Making `func.func` ops, and reading and writing their signatures and per-value attributes."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import DictionaryAttr, FunctionType, LocationAttr, StringAttr
from xdsl.dialects.func import FuncOp, ReturnOp
from xdsl.ir import Attribute, Block, Region, SSAValue

from . import attrs
from .xdsl_internals import unchecked

_PRIVATE = StringAttr("private")


def function_type(inputs: Sequence[Attribute], outputs: Sequence[Attribute]) -> FunctionType:
    return unchecked(FunctionType, inputs=attrs.array(inputs), outputs=attrs.array(outputs))


def make_function(
    name: str,
    type_: FunctionType,
    body: Region,
    *,
    private: bool = True,
    attributes: Mapping[str, Attribute] | None = None,
    location: LocationAttr | None = None,
) -> FuncOp:
    properties: dict[str, Attribute] = {"sym_name": StringAttr(name), "function_type": type_}
    if private:
        properties["sym_visibility"] = _PRIVATE
    return FuncOp.create(
        properties=properties, attributes=attributes or {}, regions=[body], location=location
    )


def function_of(
    name: str, block: Block, location: LocationAttr | None = None, *, private: bool = True
) -> FuncOp:
    """The function whose body is `block`, which ends with a return."""
    type_ = function_type(block.arg_types, block.last_op.operand_types if block.last_op else ())
    return make_function(name, type_, Region(block), private=private, location=location)


def make_return(values: Sequence[SSAValue], location: LocationAttr | None = None) -> ReturnOp:
    return ReturnOp.create(operands=values, location=location)


def input_types(function: FuncOp) -> tuple[Attribute, ...]:
    return function.function_type.inputs.data


def output_types(function: FuncOp) -> tuple[Attribute, ...]:
    return function.function_type.outputs.data


def refresh_type(function: FuncOp) -> None:
    """Make the function's type that of its arguments and of what it returns."""
    returned = function.get_return_op()
    outputs = output_types(function) if returned is None else returned.operand_types
    function.function_type = function_type([argument.type for argument in function.args], outputs)


def _read(function: FuncOp, key: str, count: int) -> list[dict[str, Attribute]]:
    entries = attrs.as_list(function.properties.get(key))
    if entries is None:
        return [{} for _ in range(count)]
    return [dict(entry.data) if isinstance(entry, DictionaryAttr) else {} for entry in entries]


def _write(function: FuncOp, key: str, entries: Sequence[Mapping[str, Attribute]]) -> None:
    function.properties.pop(key, None)
    if any(entries):
        function.properties[key] = attrs.array(map(DictionaryAttr, entries))


def argument_attributes(function: FuncOp) -> list[dict[str, Attribute]]:
    """A copy of each argument's attributes. Edit them all, then write them back once."""
    return _read(function, "arg_attrs", len(input_types(function)))


def result_attributes(function: FuncOp) -> list[dict[str, Attribute]]:
    return _read(function, "res_attrs", len(output_types(function)))


def set_argument_attributes(function: FuncOp, entries: Sequence[Mapping[str, Attribute]]) -> None:
    _write(function, "arg_attrs", entries)


def mark_arguments(function: FuncOp, name: str, values: Mapping[int, attrs.Value]) -> None:
    """Set one attribute of the arguments at these positions."""
    entries = argument_attributes(function)
    for index, entry in enumerate(entries):
        if index in values:
            entry[name] = attrs.to_attribute(values[index])
    set_argument_attributes(function, entries)


def set_result_attributes(function: FuncOp, entries: Sequence[Mapping[str, Attribute]]) -> None:
    _write(function, "res_attrs", entries)
