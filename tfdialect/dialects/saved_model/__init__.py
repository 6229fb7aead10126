"""The `tf_saved_model` dialect: a module that says how it is called, and holds its own weights.

Exported functions take their inputs by index path, and then the global tensors and assets that they use.
"""

from collections.abc import Collection, Sequence

from xdsl.dialects.builtin import ModuleOp, SymbolRefAttr
from xdsl.dialects.func import FuncOp
from xdsl.ir import Attribute, BlockArgument, Dialect, Operation
from xdsl.irdl import opt_prop_def, prop_def

from ...ir import attrs, elements, functions, types
from ...ir.elements import Elements
from ...ir.symbols import SymbolTable
from .. import tf_type
from ..base import Op, op_definition

PREFIX = "tf_saved_model."
SEMANTICS = "tf_saved_model.semantics"
UNDER_CONSTRUCTION = "tf_saved_model.under_construction"
EXPORTED_NAMES = "tf_saved_model.exported_names"
INITIALIZER_TYPE = "tf_saved_model.initializer_type"
INDEX_PATH = "tf_saved_model.index_path"
BOUND_INPUT = "tf_saved_model.bound_input"
RESOURCE_NAME = "tf.resource_name"
FOLDER = "tf.saved_model_folder"
"""On a module with assets: the folder that their file names start from."""
INITIALIZER_PREFIX = "__tf_saved_model_session_initializer"


class _Declaration(Op):
    """An op at the top of a module, with nothing but attributes."""

    def verify_declaration(self, *required: str) -> None:
        for noun, count in (
            ("operand", len(self.operands)),
            ("result", len(self.results)),
            ("region", len(self.regions)),
        ):
            self.require_count(noun, count, 0)
        self.require(*required)
        for name in "sym_name", "filename":
            self.require_kind(name, attrs.get_str(self, name) is not None, "string attribute")

    @property
    def symbol(self) -> str:
        return attrs.get_str(self, "sym_name") or ""


@op_definition
class GlobalTensorOp(_Declaration):
    """A variable, or if it is not mutable, a constant. Functions get it as a resource."""

    name = "tf_saved_model.global_tensor"
    sym_name = prop_def()
    held_type = prop_def(prop_name="type")
    initial_value = opt_prop_def(prop_name="value")
    is_mutable = opt_prop_def()

    @classmethod
    def of(
        cls, name: str, type_: Attribute, value: Elements | None, is_mutable: bool = True
    ) -> "GlobalTensorOp":
        given = {
            "is_mutable": attrs.UNIT if is_mutable else None,
            "sym_name": attrs.string(name),
            "type": type_,
            "value": value,
        }
        return cls.create(properties={key: each for key, each in given.items() if each is not None})

    @property
    def value(self) -> Elements | None:
        return self.initial_value if elements.is_elements(self.initial_value) else None

    @property
    def bound_type(self) -> Attribute:
        return types.scalar_type(tf_type.ResourceType([self.held_type]))

    def verify_(self) -> None:
        self.verify_declaration("sym_name", "type")
        self.require_kind("type", types.is_tensor(self.held_type), "any type attribute")
        self.require_kind("value", self.value is not None, "constant vector/tensor attribute")
        if self.value is not None and not types.cast_compatible(self.held_type, self.value.type):
            self.fail("'type' and 'value' attributes should have compatible tensor types")
        if self.is_mutable is None and types.static_shape(self.held_type) is None:
            self.fail(f"'type' attribute for immutable '{self.name}' should have a static shape")


@op_definition
class AssetOp(_Declaration):
    """A file of the model. Functions get its path."""

    name = "tf_saved_model.asset"
    sym_name = prop_def()
    filename = prop_def()

    @classmethod
    def of(cls, name: str, filename: str) -> "AssetOp":
        return cls.create(properties={"filename": attrs.string(filename), "sym_name": attrs.string(name)})

    @property
    def bound_type(self) -> Attribute:
        return types.scalar_type(tf_type.string)

    def verify_(self) -> None:
        self.verify_declaration("filename", "sym_name")


@op_definition
class SessionInitializerOp(_Declaration):
    """Names the functions that run once, in order, before any other."""

    name = "tf_saved_model.session_initializer"
    initializers = prop_def()

    @classmethod
    def of(cls, called: Sequence[FuncOp]) -> "SessionInitializerOp":
        return cls.create(
            properties={"initializers": attrs.array(SymbolRefAttr(each.sym_name) for each in called)}
        )

    @property
    def names(self) -> list[str | None]:
        return [attrs.as_symbol(each) for each in attrs.as_list(self.initializers) or ()]

    def verify_(self) -> None:
        self.verify_declaration("initializers")
        is_list = attrs.as_list(self.initializers) is not None
        self.require_kind("initializers", is_list and all(self.names), "symbol ref array attribute")

    def verify_references(self, symbols: SymbolTable) -> None:
        for name in self.names:
            if (function := symbols.get(name)) is None:
                self.fail("the initializer function does not exist")
            if functions.output_types(function):
                self.fail("the initializer function should have no output")
            if not exported_names(function) and is_saved_model(symbols.module):
                self.fail("the initializer function should be exported")
            if len(exported_names(function)) > 1:
                self.fail("the initializer function should have only one exported names")


Bindable = GlobalTensorOp | AssetOp
DIALECT = Dialect("tf_saved_model", [GlobalTensorOp, AssetOp, SessionInitializerOp])


def is_saved_model(module: Operation | None) -> bool:
    return module is not None and SEMANTICS in module.attributes


def exported_names(op: Operation) -> list[str]:
    return attrs.get_strs(op, EXPORTED_NAMES) or []


def bindables(module: ModuleOp) -> dict[str, Bindable]:
    return {op.symbol: op for op in module.ops if isinstance(op, Bindable)}


def bound_inputs(function: FuncOp, known: dict[str, Bindable]) -> dict[BlockArgument, Bindable]:
    """`known` is what `bindables` gives."""
    symbols = (attrs.as_symbol(entry.get(BOUND_INPUT)) for entry in functions.argument_attributes(function))
    arguments = () if function.is_declaration else function.args
    return {
        argument: known[name] for argument, name in zip(arguments, symbols, strict=False) if name in known
    }


def index_keys(entries: Sequence[dict[str, Attribute]], noun: str) -> dict[str, int]:
    """The position for each index path. `[0, "x"]` is the key `0/x`, and an empty one is such as `arg0`."""
    keys: dict[str, int] = {}
    for index, entry in enumerate(entries):
        if (path := attrs.as_list(entry.get(INDEX_PATH))) is not None:
            key = "/".join(str(attrs.to_python(item)) for item in path)
            keys[f"{noun}{index}" if not key or key in keys else key] = index
    return keys


def initializers(symbols: SymbolTable) -> list[FuncOp]:
    listed = (name for op in symbols.module.ops if isinstance(op, SessionInitializerOp) for name in op.names)
    return [function for name in listed if (function := symbols.get(name)) is not None]


def strip(function: FuncOp, kept: Collection[str] = ()) -> None:
    """Take this dialect's attributes off a function, its arguments and its results."""

    def others(entries: dict[str, Attribute]) -> dict[str, Attribute]:
        return {key: value for key, value in entries.items() if not key.startswith(PREFIX) or key in kept}

    function.attributes = others(function.attributes)
    functions.set_argument_attributes(function, list(map(others, functions.argument_attributes(function))))
    functions.set_result_attributes(function, list(map(others, functions.result_attributes(function))))
