"""Random ops. They have TensorFlow's distributions, but not its numbers.

An op's numbers depend on the run's seed, on the op's name and on how often it has run. So a pass that
moves it changes nothing, and one that copies it does.
"""

from __future__ import annotations

from collections.abc import Callable
from hashlib import sha256
from typing import TYPE_CHECKING

from xdsl.dialects.builtin import i64
from xdsl.ir import Operation, SSAValue

from ..dialects import tf, tf_type
from ..dialects.definitions import Hook, define
from ..dialects.effects import Effect, Effects
from ..ir import elements, types
from ..ir.arrays import Array, NumpyType, np
from ..ir.diagnostics import OpError
from ..ir.dims import require
from ..rewrite.terms import Handle, Term, in_terms
from ..rewrite.values import may_have_rank, origin
from ..runtime.state import Context, identity_of
from .support import ints, scalar

if TYPE_CHECKING:
    from numpy.random import Generator

    from ..lowering import Hlo, Tensor


def seeded(*key: object) -> Generator:
    return np.random.default_rng(int.from_bytes(sha256(repr(key).encode(errors="replace")).digest()))


def _next_generator(context: Context, op: Operation) -> Generator:
    runtime, name = context.run.runtime, f"{op.name} {identity_of(op)} {context.replica or 0}"
    runtime.draws[name] += 1
    return seeded(runtime.seed, name, runtime.draws[name])


def _uniform(generator: Generator, shape: list[int], dtype: NumpyType) -> Array:
    steps = 2 ** {2: 7, 4: 23, 8: 52}[dtype.itemsize]  # Finer ones could round up to 1.
    return np.asarray(generator.integers(steps, size=shape) / steps)


def _normal(generator: Generator, shape: list[int], dtype: NumpyType) -> Array:
    return generator.standard_normal(shape)


def _truncated_normal(generator: Generator, shape: list[int], dtype: NumpyType) -> Array:
    values = generator.standard_normal(shape)
    while (outside := np.abs(values) > 2).any():
        values[outside] = generator.standard_normal(int(outside.sum()))
    return values


def _drawing(draw: Callable[[Generator, list[int], NumpyType], Array]) -> Hook:
    def execute(
        context: Context, shape: Array, *seed: Array, op: Operation, result_dtype: NumpyType
    ) -> Array:
        generator = seeded(ints(seed[0])) if seed else _next_generator(context, op)
        return draw(generator, ints(shape), result_dtype)

    return execute


def _uniform_integers(context: Context, shape: Array, low: Array, high: Array, *, op: Operation) -> Array:
    return np.asarray(_next_generator(context, op).integers(scalar(low), scalar(high), ints(shape)))


def _shuffle(context: Context, value: Array, *, op: Operation) -> Array:
    require(value.ndim > 0, "the input must not be a scalar")
    return _next_generator(context, op).permutation(value)


def _multinomial(context: Context, logits: Array, count: Array, *, op: Operation) -> Array:
    noise = _next_generator(context, op).gumbel(size=(len(logits), scalar(count), logits.shape[1]))
    return np.argmax(logits[:, None] + noise, -1)


def _lowering(distribution: str) -> Hook:
    def lower(
        hlo: Hlo, shape: Tensor, *limits: Tensor, result_dtype: NumpyType, seed: int, seed2: int
    ) -> Tensor:
        require(
            not seed and not seed2, "it has a seed, and StableHLO cannot give TensorFlow's numbers for that"
        )
        low, high = limits or (hlo.constant(0, result_dtype), 1)
        return hlo.random(distribution, low, high, shape.ints)

    return lower


_SHAPED = "{*s} -> *s"
_DRAWS = Effects(writes=("random",))
# Each RandomUniform has state of its own, so there is no order between two.


def _verify_uniform(shape: SSAValue) -> None:
    require(may_have_rank(shape, 1), "shape must be 1D tensor")


define(
    "RandomUniform",
    verify=_verify_uniform,
    infer=_SHAPED,
    execute=_drawing(_uniform),
    effects=Effects(Effect.WRITES),
    lower=_lowering("UNIFORM"),
)
define(
    "RandomStandardNormal",
    infer=_SHAPED,
    execute=_drawing(_normal),
    effects=_DRAWS,
    lower=_lowering("NORMAL"),
)
define("TruncatedNormal", infer=_SHAPED, execute=_drawing(_truncated_normal), effects=_DRAWS)
define(
    "RandomUniformInt", infer=_SHAPED, execute=_uniform_integers, effects=_DRAWS, lower=_lowering("UNIFORM")
)
define("ParameterizedTruncatedNormal", infer=_SHAPED, effects=_DRAWS)
define("RandomShuffle", execute=_shuffle, effects=_DRAWS)
define("RandomGamma RandomPoisson RandomPoissonV2", infer="{*s} *p -> [*s,*p]", effects=_DRAWS)
define("Multinomial", infer="[b,?] {n} -> [b,n]", execute=_multinomial, effects=_DRAWS)
define("StatelessRandomUniform", infer=_SHAPED, execute=_drawing(_uniform))
define("StatelessRandomNormal", infer=_SHAPED, execute=_drawing(_normal))
define("StatelessTruncatedNormal", infer=_SHAPED, execute=_drawing(_truncated_normal))
define(
    """NonDeterministicInts StatelessParameterizedTruncatedNormal StatelessRandomBinomial
    StatelessRandomGammaV* StatelessRandomNormalV2 StatelessRandomPoisson StatelessRandomUniform*Int*
    StatelessRandomUniformV2 StatelessTruncatedNormalV2""",
    infer=_SHAPED,
)
define("StatelessMultinomial", infer="[b,?] {n} -> [b,n]")
define("StatelessShuffle StochasticCastToInt", infer="*s -> *s")
define("*CandidateSampler", infer="[b,?] -> [@num_sampled] [b,@num_true] [@num_sampled]")
define("ComputeAccidentalHits", infer="-> [?]")
define("NearestNeighbors", infer="[n,?] -> [n,?]")
define("StatelessRandomGetKeyCounter", infer="-> [1] [2]")
define("StatelessRandomGetKeyCounterAlg", infer="-> [1] [2] []")
define("StatefulStandardNormalV2 StatefulTruncatedNormal StatefulUniform*", infer="_ _ {*s} -> *s")

_COUNTER_WORDS = {1: 2, 2: 1, 3: 2}
"""By algorithm: Philox, ThreeFry, and the one that the device picks."""
_LONGEST_STATE = 3
_DRAWS_PER_SKIP = 256


@in_terms
def _read_and_skip(state: Handle, algorithm: Term, delta: Term) -> Term:
    builder, op, word = state.builder, state.builder.op, tf_type.unsigned(64)
    require(types.subtypes(state.value.type), "the handle's type does not say what it holds")
    number = (elements.to_ints(tf.constant_value(origin(algorithm.value))) or [0])[0]
    if number not in _COUNTER_WORDS:
        raise OpError(op, "needs a constant algorithm: 1 (Philox), 2 (ThreeFry) or 3 (automatic)")
    size = types.element_count(types.subtypes(state.value.type)[0])
    if size is None or not _COUNTER_WORDS[number] < size <= _LONGEST_STATE:
        raise OpError(op, f"needs a state of {_COUNTER_WORDS[number] + 1} to {_LONGEST_STATE} words")
    old = state.read()
    unpack = tf.create(
        "Unpack", [old.value], [types.scalar_type(old.element)] * size, {"axis": 0}, op.location
    )
    words = [Term(builder, value) for value in builder.add(unpack).results]
    carry = delta * _DRAWS_PER_SKIP
    for index in range(_COUNTER_WORDS[number]):
        before = words[index].cast(word)
        after = before + carry
        words[index], carry = after.cast(old.element), after.compare("Less", before).cast(word)
    state.assign(builder.call("Pack", words, old.value.type, {"axis": 0}))
    padding = tf.ConstOp(elements.from_numbers([0, _LONGEST_STATE - size], (1, 2), i64), location=op.location)
    return builder.call("Pad", [old, Term(builder, builder.add(padding).results[0])], op.results[0].type)


define("RngReadAndSkip", infer="-> [3]", decompose=_read_and_skip)
