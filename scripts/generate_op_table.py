"""Regenerate tfdialect/data/ops.tsv from the installed TensorFlow wheel.

Each line is an op's name and its facts as JSON. "graph" is its signature in a GraphDef, from the op
registry. "mlir" is present where TensorFlow's MLIR dialect declares the op, from the wheel's headers. Its
constraints are numbers of lines in tfdialect/data/constraints.txt, which this also writes.
"""

import json
import re
from pathlib import Path

import tensorflow as tf
from tensorflow.core.framework.op_def_pb2 import OpList
from tensorflow.python.client import pywrap_tf_session
from tensorflow.python.framework import test_ops
from upstream_constraints import constraints_of

TARGET = Path(__file__).parent.parent / "tfdialect/data/ops.tsv"
HEADERS = Path(tf.__file__).parent / "include/tensorflow/compiler/mlir/tensorflow/ir"
HEADER_FILES = ["tf_ops_a_m", "tf_ops_n_z", "tf_remaining_ops", "host_runtime/tfrt_ops"]
TRAITS = {
    "AlwaysSpeculatableImplTrait": "pure",
    "MemoryEffectOpInterface": "declares_effects",
    "IsCommutative": "commutative",
    "IsIdempotent": "idempotent",
    "IsInvolution": "involution",
    "NoConstantFold": "no_constant_fold",
    "CannotDuplicate": "cannot_duplicate",
    "UniqueResourceAllocation": "unique_resource",
    "ResourceHandleAllocatorInterface": "allocates_handle",
    "GetResourceInstanceInterface": "has_resource_instance",
    "ResultsBroadcastableShape": "broadcasts",
    "SameOperandsAndResultTypeResolveRef": "same_type",
    "SameOperandsAndResultElementTypeResolveRef": "same_element_type",
    "SameOperandsAndResultShape": "same_shape",
    "OpAsmOpInterface": "names_results",
}
# Properties that MLIR fills in when an op is created. The headers do not hold their values.
FILLED = {
    "VarHandleOp": {"container": "", "shared_name": ""},
    "StringFormat": {"strtemplate": "%s", "placeholder": "%s"},
    "XlaHostCompute": {"send_key": "", "recv_key": ""},
    "XlaSharding": {"sharding": ""},
}
# Traits that upstream declares, and that valid graphs do not have.
UNTRUE = {"MergeSummary": "same_type"}
LIST_FIELDS = {"string": "s", "int": "i", "float": "f", "bool": "b", "type": "type", "shape": "shape"}


def plain_value(kind, value):
    if kind == "string":
        return value.decode()
    if kind == "float":
        return repr(value)  # JSON has no infinity.
    if kind == "shape":
        return None if value.unknown_rank else [dim.size for dim in value.dim]
    return value


def attr_facts(attr):
    facts = {"name": attr.name, "kind": attr.type}
    kind = attr.type.removeprefix("list(").removesuffix(")")
    field = LIST_FIELDS.get(kind)
    if attr.HasField("default_value"):
        if kind != attr.type:
            values = getattr(attr.default_value.list, field or kind)
            facts["default"] = [plain_value(kind, value) for value in values]
        elif field:
            facts["default"] = plain_value(kind, getattr(attr.default_value, field))
        elif kind == "tensor":
            tensor = attr.default_value.tensor
            facts["default"] = [tensor.dtype, tf.make_ndarray(tensor).tolist()]
        else:
            facts["default"] = attr.default_value.func.name
    if attr.has_minimum:
        facts["minimum"] = attr.minimum
    if attr.HasField("allowed_values"):
        facts["allowed"] = [plain_value(kind, value) for value in getattr(attr.allowed_values.list, field)]
    return facts


def arg_facts(arg):
    fields = ["name", "type", "type_attr", "number_attr", "type_list_attr", "is_ref"]
    return {field: getattr(arg, field) for field in fields if getattr(arg, field)}


def graph_ops():
    registry = OpList.FromString(pywrap_tf_session.TF_GetBuffer(pywrap_tf_session.TF_GetAllOpList()))
    for_tests = set(re.findall(r'_apply_op_helper\(\s*"(\w+)"', Path(test_ops.__file__).read_text()))
    for op in registry.op:
        if op.name not in for_tests:
            facts = {
                "inputs": [arg_facts(arg) for arg in op.input_arg],
                "outputs": [arg_facts(arg) for arg in op.output_arg],
                "attrs": [attr_facts(attr) for attr in op.attr],
                "stateful": op.is_stateful,
            }
            yield op.name, facts


def value_groups(body, side, graph_args):
    """Names of the operand or result groups; `*` marks a variadic one and `?` an optional one."""
    spelled = {arg["name"].replace("_", "").lower(): arg["name"] for arg in graph_args}
    pattern = rf"^  (\S[^\n]*) get(\w+)\(\) {{\n    (auto|return)[^\n]*getODS{side}\(\d+\)"
    groups = []
    for returned, getter, start in re.findall(pattern, body, re.M):
        snake = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", getter).lower()
        mark = "*" if returned.endswith("_range") else "?" if start == "auto" else ""
        groups.append(spelled.get(getter.replace("_", "").lower(), snake) + mark)
    # A group with no name has no getter, but the op's traits still count it.
    if not groups and side == "Results" and "ZeroResults" not in body:
        return ["" if "OneResult" in body else "*"]
    if not groups and side == "Operands" and "ZeroOperands" not in body:
        return ["" if "OneOperand" in body else "*"]
    return groups


def mlir_ops(graph):
    text = "".join((HEADERS / f"{name}.h.inc").read_text() for name in HEADER_FILES)
    classes = dict(
        re.findall(r"^class (\w+)\b[^;\n]*?((?: : public ::mlir::Op<| \{).*?)^\};", text, re.M | re.S)
    )
    for class_name, body in classes.items():
        if not body.startswith(" : public ::mlir::Op<"):
            continue
        name = re.search(r'StringLiteral\("tf\.(\w+)"\)', body)[1]
        adaptor = classes[f"{class_name}GenericAdaptorBase"]
        properties = {}
        for key, kind in re.findall(r"using (\w+)Ty = ([^;]+);", adaptor):
            required = re.search(rf"this->{key};\s*return ::llvm::cast<", adaptor)
            kind = "DenseI32Array" if "std::array" in kind else kind.split("::")[-1].removesuffix("Attr")
            properties[key] = kind if required or kind == "DenseI32Array" else f"{kind}?"
        attributes = re.findall(r'StringRef\("(\w+)"\)', body)
        bases = body.split("\n", 1)[0]
        signature = graph.get(name, {})
        facts = {
            "operands": value_groups(body, "Operands", signature.get("inputs", [])),
            "results": value_groups(body, "Results", signature.get("outputs", [])),
            "properties": properties,
            "derived": [key for key in attributes if key not in properties],
            "traits": [ours for theirs, ours in TRAITS.items() if re.search(rf"\b{theirs}\b", bases)],
        }
        facts["traits"] = [trait for trait in facts["traits"] if trait != UNTRUE.get(name)]
        yield name, facts | ({"filled": FILLED[name]} if name in FILLED else {})


def main():
    graph = dict(graph_ops())
    mlir = dict(mlir_ops(graph))
    asked = {name: constraints_of(name, facts) for name, facts in mlir.items()}
    lines = sorted(
        {words for by_name, in_order in asked.values() for words in (*by_name.values(), *in_order)}
    )
    TARGET.with_name("constraints.txt").write_text("".join(f"{words}\n" for words in lines))
    for name, (by_name, in_order) in asked.items():
        mlir[name]["constraints"] = [lines.index(words) for words in (*in_order, *by_name.values())]
    with TARGET.open("w") as target:
        for name in sorted(graph.keys() | mlir.keys()):
            facts = {key: table[name] for key, table in (("graph", graph), ("mlir", mlir)) if name in table}
            print(name, json.dumps(facts, separators=(",", ":")), sep="\t", file=target)


if __name__ == "__main__":
    main()
