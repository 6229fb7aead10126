"""Describes a frozen `main` to a SavedModel's loader."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute

from tfdialect.ir import attrs, functions, types
from tfdialect.ir.node_names import FROZEN, MAIN, EntryNames
from tfdialect.ir.symbols import SymbolTable
from tfdialect.runtime.saved_state import saved_state_of

from .. import protos
from ..graphdef import tensors
from ..protos import Message


def _describe(
    infos: Message, keys: Mapping[str, str], names: Sequence[str], held: Sequence[Attribute]
) -> bool:
    """Says whether each key's tensor is among `names`."""
    typed = {f"{name}:0": type_ for name, type_ in zip(names, held, strict=False)}
    for key, name in keys.items():
        if name not in typed:
            return False
        infos[key].name, infos[key].dtype = name, tensors.dtype_number(typed[name])
        tensors.write_shape(types.shape_of(typed[name]), infos[key].tensor_shape)
    return True


def meta_graph_for(module: ModuleOp) -> Message | None:
    """One with no graph, and the signatures of `module`, if they name its arguments and results."""
    main, signatures = SymbolTable(module).get(MAIN), saved_state_of(module).signatures
    if (
        main is None
        or not signatures
        or not attrs.has(module, FROZEN)
        or (names := EntryNames.of(main)) is None
    ):
        return None
    meta = protos.new("MetaGraphDef")
    for key, signature in signatures.items():
        stated = meta.signature_def[key]
        stated.method_name = "tensorflow/serving/predict"
        if not (
            _describe(stated.inputs, signature.inputs, names.inputs, functions.input_types(main))
            and _describe(stated.outputs, signature.outputs, names.outputs, functions.output_types(main))
        ):
            return None
    return meta
