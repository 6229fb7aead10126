"""Every kernel against TensorFlow's own, on seeded inputs. TensorFlow refuses an input, so must we."""

from importlib import import_module
from pathlib import Path

import numpy as np
import pytest

import tfdialect
from support.kernel_cases import COVERED, Cases, assert_same, f, here, i, in_tensorflow, positive
from support.tensorflow import tf
from tfdialect.dialects import op_table
from tfdialect.dialects.definitions import homes
from tfdialect.runtime import kernels
from tfdialect.runtime.session import run

cases = Cases()
case = cases.add
EDGES = i([0, 1, -1, 7, -7, 2**31 - 1, -(2**31)])
SPECIAL = np.array([0, -0.0, 0.5, 1.5, -2.5, np.inf, -np.inf, np.nan], np.float32)
TRUTHS, COMPLEX = f(2, 3) > 0, (f(2, 3) + 1j * f(2, 3)).astype(np.complex64)
case("StringJoin", [np.array([b"a", b"\xff"], object), np.array(b"c", object)], separator="-")
NUMBERS = np.array([*SPECIAL, -np.nan, 0.1, 1 / 3, 1e-4, 1e-5, 999999.5, 1234567, 1e30, *f(40) ** 21 + 1e-30])
PRINTABLE = [
    NUMBERS,
    NUMBERS.astype(np.float32),
    f(9).astype(np.float16),
    f(9).astype(tf.bfloat16.as_numpy_dtype),
]
PRINTABLE += [EDGES, np.int8([-3, 65]), np.uint8([65]), np.uint64([2**64 - 1]), TRUTHS, f(), f(0, 2)]
for x in PRINTABLE:
    for options in {}, {"precision": 0}, {"scientific": True}, {"shortest": True, "precision": 3}:
        case("AsString", x, **options)
    for fill in "", " ", "+", "-", "0", "x":
        case("AsString", x, width=12, fill=fill)
case("AsString", f(2), scientific=True, shortest=True)
for x in *PRINTABLE, f(7, 3, 8), np.array([bytes(range(256)), "é".encode(), b""], object):
    for summarize in -1, 1, 3:
        case("StringFormat", [x], summarize=summarize)
case("StringFormat", [f(2), np.array(b"{}", object)], template="é {} %s {}!", placeholder="{}")
case("StringFormat", [f(2)], template="%s and %s")
TEXTS = "1| +007\t|-0|-1|+-1|- 1||1.|.5|.|1E3|1e|1e50|1e400|1e-400|-Infinity|nan|1_0|1f|2147483648"
for text in *TEXTS.split("|"), str(2**64 - 1):
    for out_type in tf.float32, tf.float64, tf.int32, tf.int64, tf.uint32, tf.uint64:
        case("StringToNumber", np.array([text.encode()], object), out_type=out_type)


test_kernel = cases.test()


def test_a_parsed_number_is_rounded_once():
    texts = np.array(
        [b"1.00000005960464477539062500001", b"1.000000059604644775390625", b"-1.0000001788139343261718749"],
        object,
    )
    (ours,) = here("StringToNumber", [texts], {})
    assert ours.tobytes() == in_tensorflow("StringToNumber", [texts], {})[0].tobytes()


@pytest.mark.parametrize(
    ("kind", "value", "attributes"),
    [
        ("AsString", COMPLEX, {}),
        ("AsString", np.float32(1e-40), {}),
        ("AsString", f(2), {"fill": "#"}),
        ("StringFormat", COMPLEX, {}),
        ("StringFormat", f(2, 0), {}),
        ("StringFormat", f(2), {"summarize": 0}),
        ("StringToNumber", np.array(b"0x10", object), {}),
    ],
)
def test_text_that_is_not_reproduced_is_refused(kind, value, attributes):
    with pytest.raises(kernels.KernelError, match=r"supported|not a decimal"):
        here(kind, [value], attributes)


def test_every_kernel_has_a_case():
    for path in Path(__file__).parent.glob("test_*kernels*.py"):
        import_module(f"differential.{path.stem}")
    builtin = {kind for kind in homes() if kernels.has_kernel(kind) and op_table.signature(kind)}
    assert sorted(builtin - COVERED - {"Const", "HostConst"}) == []


OPTIMIZERS = sorted(kind for kind in homes() if kind.startswith("ResourceApply"))


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize("kind", OPTIMIZERS)
def test_optimizer(kind, flipped):
    signature, feeds, given, declared = op_table.signature(kind), {}, {}, []
    flags = {name: flipped for name, each in signature.attrs.items() if each.kind == "bool"}
    for index, argument in enumerate(signature.inputs):
        is_variable = argument.type is not None
        value = (
            positive(3) if is_variable or argument.name in ("grad", "delta") else np.float32(positive() / 3)
        )
        value = {"lr_power": -value, "mg": value / 20}.get(argument.name, value)
        feeds[f"arg{index}"], given[argument.name] = value, tf.Variable(value) if is_variable else value
        declared.append("tensor<!tf_type.resource<tensor<3xf32>>>" if is_variable else "tensor<*xf32>")
    switches = ", ".join(f"{name} = {str(flipped).lower()}" for name in flags)
    arguments = ", ".join(f"%a{n}: {type_}" for n, type_ in enumerate(declared))
    module = tfdialect.parse(f"""func.func @main({arguments}) {{
      "tf.{kind}"({", ".join(f"%a{n}" for n in range(len(declared)))})
        {{{switches}}} : ({", ".join(declared)}) -> ()
      return
    }}""")
    variables = [each for each in given.values() if isinstance(each, tf.Variable)]
    getattr(tf.raw_ops, kind)(**{key: getattr(each, "handle", each) for key, each in given.items()}, **flags)
    results = run(module, feeds, list(feeds)[: len(variables)])
    for ours, theirs in zip(results.values(), variables, strict=True):
        assert_same(ours, theirs.numpy())
