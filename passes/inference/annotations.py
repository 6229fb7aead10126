"""`-tf-strip-annotations`."""

from dataclasses import dataclass

from xdsl.dialects.builtin import ModuleOp, StringAttr
from xdsl.dialects.func import FuncOp

from tfdialect.dialects import tf
from tfdialect.ir import functions
from tfdialect.ir.marks import COMPILATION_MARKS, FETCHED_BY
from tfdialect.ir.node_names import CALLED_FROM_OUTSIDE, MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk

from ..base import Pass

_MEANINGFUL = frozenset({FETCHED_BY, *COMPILATION_MARKS})
_ON_OPS = frozenset({"device", "tf.experimental_type", "tf.stated_defaults", "tf.after_arguments"})
_ON_FUNCTIONS = frozenset({CALLED_FROM_OUTSIDE, "tf.gradient", "tf.outside_colocations"})
_ON_MODULE = ("tf.graph_extras", "tf.omitted_defaults")


def _strip_function(function: FuncOp) -> None:
    for key in [key for key in function.attributes if key.startswith("tf._") or key in _ON_FUNCTIONS]:
        del function.attributes[key]
    for read, write in (
        (functions.argument_attributes, functions.set_argument_attributes),
        (functions.result_attributes, functions.set_result_attributes),
    ):
        write(function, [{k: v for k, v in each.items() if k == "tf.arg_name"} for each in read(function)])


@dataclass(frozen=True)
class StripAnnotations(Pass):
    """Remove what does not change the values that `@main` gives.

    That is devices, colocations, recorded shapes, the other attributes that start with an underscore, debug
    information and gradient functions. Every function but `@main` becomes private.
    """

    name = "tf-strip-annotations"

    def run(self, module: ModuleOp) -> None:
        symbols = SymbolTable(module)
        for key in _ON_MODULE:
            module.attributes.pop(key, None)
        for function in symbols.functions():
            _strip_function(function)
            if function.sym_name.data != MAIN and MAIN in symbols:
                function.sym_visibility = StringAttr("private")
            for op in walk(function.body):
                marks = [key for key in op.attributes if key[:1] == "_" or key in _ON_OPS]
                is_custom = isinstance(op, tf.TFOp) and op.is_unknown  # Nothing else tells of its results.
                for key in set(marks) - _MEANINGFUL - ({"_output_shapes"} if is_custom else set()):
                    del op.attributes[key]
                if isinstance(
                    op, tf.WhileOp
                ):  # Inference finds the invariants, and for the shapes now given.
                    op.properties.pop("shape_invariant", None)
