"""Asks TensorFlow's verifier what each of its ops requires, by showing it ops that are wrong in one place.

The wheel's headers name an op's operands and attributes, but only its error messages give their constraints.
"""

import re

import tensorflow as tf
from xdsl.parser import Parser

from tfdialect.context import TFContext
from tfdialect.dialects.tf import constraints
from tfdialect.ir import dtypes, types

REGIONS = {"IfRegion": 2, "WhileRegion": 2, "CaseRegion": 1, "GeneratorDatasetRegion": 3}
TYPES = [
    types.tensor_type(shape, dtype.element) for shape in (None, (), (1,), (1, 1)) for dtype in dtypes.ALL
]
ITEMS = ["2", "2 : i32", "1.0 : f32", '"a"', "true", "@f", "f32", "#tf_type.shape<>", "{}"]
VALUES = [
    *ITEMS,
    "unit",
    "dense<1> : tensor<i32>",
    "array<i1>",
    *(f"[{', '.join([each] * 5)}]" for each in ITEMS),
]
PARSED = {text: Parser(TFContext(), text).parse_attribute() for text in VALUES}
NO_TYPE, NO_VALUE = "index", "affine_map<() -> ()>"


def complaint(kind, operands, results, attributes):
    arguments = ", ".join(f"%a{index}: {type_}" for index, type_ in enumerate(operands))
    values = ", ".join(f"%a{index}" for index in range(len(operands)))
    entries = ", ".join(f"{name} = {value}" for name, value in attributes.items())
    regions = ", ".join(['{"tf.Yield"() : () -> ()}'] * REGIONS.get(kind, 0))
    op = f'"tf.{kind}"({values}) {regions and f"({regions})"} {{{entries}}}'
    signature = f"({', '.join(operands)}) -> ({', '.join(results)})"
    try:
        tf.mlir.experimental.run_pass_pipeline(
            f"func.func @f({arguments}) {{ {op} : {signature}\nreturn }}", ""
        )
    except tf.errors.OpError as error:
        return error.message.split("\n")[0]
    return ""


def valid_value(words):
    if choice := re.search(r"(?:whose value is |^')(\w+)", words):
        return f'"{choice[1]}"'
    return next(text for text, value in PARSED.items() if constraints.attribute_test(words)(value))


def valid_type(words):
    return str(next(each for each in TYPES if constraints.allows_type(words, constraints.describe(each))))


def constraints_of(kind, facts):
    """The words for each property, and for each operand and then each result. Empty for no constraint."""
    of_properties, attributes = {}, {}
    for name in facts["properties"]:
        if name.endswith("SegmentSizes"):
            count = len(facts[f"{name.removesuffix('SegmentSizes')}s"])
            of_properties[name], attributes[name] = "", f"array<i32: {', '.join('1' * count)}>"
        else:
            of_properties[name] = complaint(kind, [], [], {name: NO_VALUE}).split("constraint: ")[1].strip()
            attributes[name] = valid_value(of_properties[name])
    count = len(facts["operands"])
    given = [NO_TYPE] * (count + len(facts["results"]))
    of_values = [""] * len(given)
    # The verifier stops at the first wrong value. The last one is never mended, since an op's own verifier
    # would run then, and may crash.
    while kind != "Yield" and NO_TYPE in given:
        message = complaint(kind, given[:count], given[count:], attributes)
        if not (found := re.search(r"(operand|result) #(\d+) must be (.*), but got", message)):
            print(f"{kind}: {message}")
            break
        index = int(found[2]) + (count if found[1] == "result" else 0)
        assert given[index] == NO_TYPE, message
        of_values[index], given[index] = found[3], valid_type(found[3])
    return of_properties, of_values
