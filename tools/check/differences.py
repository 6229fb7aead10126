"""What can be told apart in two runs of one function on the same invented inputs."""

from collections import Counter
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import cast

import numpy as np
from xdsl.ir import Operation

from tfdialect.ir.arrays import Array
from tfdialect.runtime.state import Value

from .comparing import agree, contents
from .invented import Event, InventedState
from .inventor import Call


@dataclass
class Outcome:
    runtime: InventedState
    results: dict[str, Value]
    """Without those that were dead."""
    steps: int


@dataclass
class Difference:
    text: str
    at: Operation | None = None
    needs_order: bool = True
    """Whether ops that were in no order before the pass could explain it."""
    only_lost_order: bool = False


def describe(value: object) -> str:
    """`value` is the `contents` of one."""
    if isinstance(value, tuple):
        return f"({', '.join(map(describe, cast(tuple[object, ...], value)[:8]))})"
    if isinstance(value, np.ndarray):
        array = cast(Array, value)
        return f"{' '.join(np.array2string(array, threshold=12, separator=', ').split())} : {array.dtype}"
    return "no value" if value is None else str(value)


def _changed(what: str, before: Value, after: Value) -> str | None:
    old, new = contents(before), contents(after)
    return None if agree(old, new) else f"{what} is {describe(old)} before, and {describe(new)} after"


def differences(before: Outcome, after: Outcome) -> Iterator[Difference]:
    old, new = before.runtime, after.runtime
    yield from _effect_counts(old.record.effects, new.record.effects)
    for name in old.variables | new.variables:
        values = [
            runtime.variables[name].value if name in runtime.variables else None for runtime in (old, new)
        ]
        final = [old.initial_value(name) if value is None else value for value in values]
        if text := _changed(f"variable '{name}'", *final):
            yield Difference(text, needs_order=old.record.writes[name] == new.record.writes[name])
    for name, value in before.results.items():
        if text := _changed(f"'{name}'", value, after.results.get(name)):
            yield Difference(text)
    yield from _effect_order(old.record.effects, new.record.effects)
    if not old.record.races:
        for name in new.record.races:
            text = f"a write of variable '{name}' is no longer ordered with another use of it"
            yield Difference(text, only_lost_order=True)
    if not old.record.misfits:
        for op, type_, value in new.record.misfits:
            yield Difference(
                f"'{op.name}' is said to give '{type_}', but gives shape {list(value.shape)}", op
            )


def _effect_counts(before: list[Event], after: list[Event]) -> Iterator[Difference]:
    old, new = (Counter(effect.call for effect in effects) for effects in (before, after))
    names = [Counter(effect.call.name for effect in effects) for effects in (before, after)]
    for effect in before + after:
        call = effect.call
        if old[call] != new[call]:
            text = f"{call.name}{describe(call.inputs)} runs {old[call]} times before, and {new[call]} after"
            others = (each for each in new if each.name == call.name and each not in old and each is not call)
            if (other := next(others, None)) is not None:
                text += f", where it runs on {describe(other.inputs)}"
            yield Difference(text, effect.op, needs_order=names[0][call.name] == names[1][call.name])


def _effect_order(before: list[Event], after: list[Event]) -> Iterator[Difference]:
    """Effects on the same thing that were in order still are.

    A pass may leave them in no order by putting them in regions that run side by side.
    """
    unmatched: dict[Call, list[Event]] = {}
    for effect in reversed(after):
        unmatched.setdefault(effect.call, []).append(effect)
    pairs = {old: unmatched[old.call].pop() for old in before if unmatched.get(old.call)}
    repeats = Counter(effect.call for effect in before)
    # Equal calls can be paired only if they are in one order themselves, as in a loop.
    last: dict[Call, Event] = {}
    ambiguous: set[Call] = set()
    for effect in before:
        if repeats[effect.call] > 1 and effect.call in last and not effect.past & last[effect.call].bit:
            ambiguous.add(effect.call)
        last[effect.call] = effect
    latest: dict[Hashable, dict[object, list[Event]]] = {}
    """For each thing and each lane after the pass, the effects that none so far comes after."""
    for old, new in pairs.items():
        for thing in () if old.call in ambiguous else old.touches:
            lanes = latest.setdefault(thing, {})
            for lane, frontier in lanes.items():
                for earlier in (
                    each for each in frontier if old.past & each.bit and each.call is not old.call
                ):
                    swapped = pairs[earlier].past & new.bit
                    if swapped or (lane is new.lane and not new.past & pairs[earlier].bit):
                        now = "after it" if swapped else "in no order with it"
                        text = f"{earlier.call.name} ran before {old.call.name}, and now runs {now}"
                        yield Difference(text, new.op, needs_order=False, only_lost_order=not swapped)
            lanes[new.lane] = [each for each in lanes.get(new.lane, ()) if not old.past & each.bit] + [old]
