"""An xDSL context with our dialects, in which any `tf.Name` is an op."""

from collections.abc import Sequence
from importlib import import_module

from xdsl.context import Context
from xdsl.dialects import get_all_dialects
from xdsl.ir import Attribute, Operation, TypeAttribute

from . import plugins
from .dialects import device, executor, func_values, saved_model, tf, tf_type


class TFContext(Context):
    """xDSL's own dialects, and those of plug-ins, load when the first of their ops is met."""

    def __init__(self, allow_unregistered: bool = False):
        super().__init__(allow_unregistered)
        for name, load in get_all_dialects().items():
            self.register_dialect(name, load)
        for name in "builtin", "func":
            self.load_registered_dialect(name)
        for dialect in tf_type.DIALECT, executor.DIALECT, device.DIALECT, saved_model.DIALECT:
            self.load_dialect(dialect)
        self.register_dialect("stablehlo", lambda: import_module("tfdialect.dialects.stablehlo").DIALECT)
        self.load_op(func_values.ConstantOp)
        self.load_op(func_values.CallIndirectOp)

    def get_optional_op(self, name: str, *, dialect_stack: Sequence[str] = ()) -> type[Operation] | None:
        if name.startswith("tf."):
            return tf.op_class(name.removeprefix("tf."))
        self._find_dialect(name)
        return super().get_optional_op(name, dialect_stack=dialect_stack)

    def get_optional_type(self, name: str) -> type[TypeAttribute] | None:
        self._find_dialect(name)
        return super().get_optional_type(name)

    def get_optional_attr(self, name: str) -> type[Attribute] | None:
        self._find_dialect(name)
        return super().get_optional_attr(name)

    def _find_dialect(self, member: str) -> None:
        name, dot, _ = member.partition(".")
        if dot and name not in self.registered_dialect_names and (load := plugins.dialects().get(name)):
            self.register_dialect(name, load)
            with plugins.reported(f"cannot load the dialect '{name}'"):
                self.load_registered_dialect(name)

    def clone(self) -> "TFContext":
        clone = TFContext()
        vars(clone).update(vars(super().clone()))
        return clone
