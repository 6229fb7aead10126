"""`--check`: runs the model as it was read, and the graph that is to be written, on the same inputs."""

from collections.abc import Iterator, Mapping
from math import prod
from typing import Any, cast

import numpy as np
from xdsl.dialects.builtin import ModuleOp
from xdsl.ir import Attribute, Operation

from tfdialect.ir import arrays, attrs, types
from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError, handling_warnings
from tfdialect.ir.node_names import FETCHES, node_for_tensor
from tfdialect.ops.support import widened
from tfdialect.passes.control_flow.pin.values import parse_value
from tfdialect.passes.transforms.cut import cut_at
from tfdialect.passes.transforms.inputs import named_inputs
from tfdialect.runtime.session import run
from tfdialect.translate.graphdef.pruning import prune
from tfdialect.translate.models import Model
from tfdialect.translate.protos import Message

from .job import Rescued, read

_OPEN_SIZES = (3, 1, 8, 64)
"""What is tried for a dimension that is open, until the model takes one."""
_LARGEST_BATCH, _TRIALS, _MOST_ELEMENTS = 3, 2, 1 << 26


class NotChecked(Exception):
    """The message says why."""


def _seeded(type_: Attribute, size: int, generator: np.random.Generator) -> Array:
    shape, dtype = types.shape_of(type_) or (), arrays.numpy_type(type_)
    sizes = [
        (size if axis else min(size, _LARGEST_BATCH)) if n is None else n for axis, n in enumerate(shape)
    ]
    if prod(sizes) > _MOST_ELEMENTS:
        raise NotChecked(f"an input of shape {sizes} is too large to make up")
    if dtype.hasobject:
        return np.array([b"%d" % n for n in generator.integers(100, size=prod(sizes))], object).reshape(sizes)
    if dtype.kind in "biu":  # Small enough for an index or a length, but a byte is a pixel.
        return np.asarray(
            generator.integers(256 if dtype == np.uint8 else min(size, 3) + 1, size=sizes)
        ).astype(dtype)
    return np.asarray(generator.uniform(0, 1, sizes)).astype(dtype)


def _trials(inputs: Mapping[str, Attribute], given: Mapping[str, Any]) -> Iterator[list[dict[str, Any]]]:
    """For each size, a few sets of inputs."""
    made_up = {name: type_ for name, type_ in inputs.items() if name not in given}
    is_open = any(None in (types.shape_of(type_) or ()) for type_ in made_up.values())
    for size in _OPEN_SIZES if is_open else _OPEN_SIZES[:2] if made_up else _OPEN_SIZES[:1]:
        generator = np.random.default_rng(size)
        yield [
            {**{name: _seeded(type_, size, generator) for name, type_ in made_up.items()}, **given}
            for _ in range(_TRIALS if made_up else 1)
        ]


def _difference(name: str, want: Array, got: Array) -> float:
    """The largest, if it is no more than rounding."""
    if (got.shape, got.dtype) != (want.shape, want.dtype):
        found = f"{got.dtype} {list(got.shape)}, and the original gives {want.dtype} {list(want.shape)}"
        raise CompileError(f"the check failed: this output is {found}", name)
    if want.dtype.kind in "biuO":
        if differing := np.count_nonzero(want != got):
            raise CompileError(f"the check failed: {differing} of {want.size} values differ", name)
        return 0.0
    tolerance = 1e-3 if want.itemsize > 2 else 3e-2
    want, got = widened(want), widened(got)
    with np.errstate(all="ignore"):
        same = (want == got) | (np.isnan(want) & np.isnan(got))
        largest = float(
            np.nan_to_num(np.where(same, 0, np.abs(want - got)), nan=np.inf, posinf=np.inf).max(initial=0)
        )
    if largest > tolerance * (scale := float(np.abs(want[np.isfinite(want)]).max(initial=1e-3))):
        raise CompileError(f"the check failed: values of up to {scale:.3g} differ by {largest:.3g}", name)
    return largest


def _original(rescued: Rescued) -> tuple[ModuleOp, dict[str, Array]]:
    """The model with nothing done to it but the cut, and the pinned values to feed it."""
    request = rescued.interface.request
    model = read(request)
    prune(model.graph, rescued.interface.roots)
    module = model.to_module()
    attrs.put(module, FETCHES, list(request.outputs))
    pinned = {node_for_tensor(name): text for name, text in request.pins.items()}
    cut_at(module, [*request.inputs, *request.pins], request.input_shapes)
    fed = named_inputs(module)
    pins = {
        name: arrays.to_array(parse_value(text, cast(Operation, fed[name].owner)))
        for name, text in pinned.items()
    }
    return module, pins


def check(rescued: Rescued, graph: Message, given: Mapping[str, Any]) -> str:
    """`graph` is the GraphDef of the result. A difference beyond rounding is an error."""
    if len(rescued.outputs) > len(rescued.interface.request.outputs):
        raise NotChecked("the model writes variables")
    with handling_warnings(lambda _: None):  # The rescue has given them.
        original, pins = _original(rescued)
        result = Model(None, graph).to_module()
        return _compare(rescued, original, result, pins, given)


def _compare(
    rescued: Rescued,
    original: ModuleOp,
    result: ModuleOp,
    pins: Mapping[str, Array],
    given: Mapping[str, Any],
) -> str:
    request, placeholders = rescued.interface.request, named_inputs(result)
    keys = {key: node_for_tensor(name) for key, name in rescued.interface.signature.inputs.items()}
    given = {keys.get(name) or node_for_tensor(name): value for name, value in given.items()}
    if unknown := set(given) - set(placeholders):
        raise CompileError(f"--feed: '{min(unknown)}' is not an input; they are {', '.join(placeholders)}")
    inputs = {name: placeholders[name].type for name in map(node_for_tensor, request.inputs)}
    outputs = list(map(node_for_tensor, request.outputs))
    fetches, problem = attrs.get_strs(original, FETCHES) or [], ""
    for feeds in _trials(inputs, given):
        try:
            wanted = [run(original, {**pins, **each}, fetches) for each in feeds]
        except CompileError as error:
            problem = problem or str(error).partition("\n")[0].removeprefix("error: ")
            continue
        if any("Random" in kind or kind in ("Multinomial", "TruncatedNormal") for kind in rescued.kinds_left):
            raise NotChecked("the model draws random numbers")
        try:
            found = [run(result, each, outputs, init=rescued.initializers) for each in feeds]
        except CompileError as error:
            raise error.note(
                "the check failed: the original runs on these inputs, and the result does not"
            ) from None
        pairs = zip(wanted, found, strict=True)
        largest = max(
            _difference(name, want[fetch], got[name])
            for want, got in pairs
            for fetch, name in zip(fetches, outputs, strict=True)
        )
        how = (
            "the given input"
            if len(feeds) == 1 and given
            else f"{len(feeds)} seeded input{'s' * (len(feeds) > 1)}"
        )
        return f"on {how}, the largest difference from the original is {largest:.2g}"
    hint = "; --feed NAME=VALUE gives inputs of your own" if not given and "no kernel" not in problem else ""
    raise NotChecked(f"the original does not run: {problem}{hint}")
