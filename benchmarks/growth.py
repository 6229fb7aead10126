"""How time and memory grow when the input is ten times larger.

    python benchmarks/growth.py [WORD ...]      the cases whose names hold any of the words; all by default

Each module in cases/ has `CASES`, a list of `Case`. Times are CPU seconds with the collector off, as in
the commands. Noise only adds time, so each is the least of three runs; the large input runs again only
while it is over the limit.
"""

import gc
import importlib
import multiprocessing
import pkgutil
import sys
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tfdialect.ir.limits import room_for_nesting
from tfdialect.passes.pipeline_text import parse_pipeline
from tfdialect.text.parser import parse_module

LIMIT = 13
RUNS = 3


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[int], Callable[[], object]]
    """Makes an input of the given size, and returns the work to measure."""
    size: int = 1000


def pass_case(pipeline, shape, make_text, size=1000, after=""):
    """`pipeline` on the MLIR text `make_text(size)`, once the passes in `after` have run unmeasured."""

    def prepare(count):
        module, steps = parse_module(make_text(count)), parse_pipeline(pipeline)
        for step in parse_pipeline(after):
            step.run(module)
        return lambda: [step.run(module) for step in steps]

    return Case(f"{pipeline}: {shape}", prepare, size)


def _in_child(function):
    """Runs in a fork, so that every measurement starts from the same heap."""
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.get_context("fork").Process(target=lambda: sender.send(function()))
    child.start()
    sender.close()
    result = receiver.recv()
    child.join()
    return result


def _seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def _peak_bytes(work):
    tracemalloc.start()
    work()
    return tracemalloc.get_traced_memory()[1]


def _measure(case, size, enough=0.0):
    """The least time of a few runs, which stop at one under `enough`; and the peak memory."""
    case.prepare(max(2, case.size // 100))()  # Imports and caches are not growth.
    work, seconds = case.prepare(size), []
    while len(seconds) < RUNS and min(seconds, default=enough) >= enough:
        seconds.append(_in_child(lambda: _seconds(work)))
    return min(seconds), _in_child(lambda: _peak_bytes(work))


def _growth(case):
    small, least = _in_child(lambda: _measure(case, case.size))
    large, most = _in_child(lambda: _measure(case, 10 * case.size, enough=LIMIT * small))
    return small, large, (large / small, most / max(least, 1))


def main(words):
    gc.disable()
    modules = [found.name for found in pkgutil.iter_modules([str(Path(__file__).with_name("cases"))])]
    cases = [case for name in modules for case in importlib.import_module(f"cases.{name}").CASES]
    print(f"{'size':>7} {'seconds':>8} {'at 10x':>8} {'time':>6} {'memory':>6}")
    over = 0
    for case in cases:
        if not words or any(word in case.name for word in words):
            small, large, ratios = _growth(case)
            over += max(ratios) > LIMIT
            mark = "  OVER" if max(ratios) > LIMIT else ""
            print(
                f"{case.size:7} {small:8.3f} {large:8.3f} {ratios[0]:5.1f}x {ratios[1]:5.1f}x",
                f" {case.name}{mark}",
                flush=True,
            )
    return int(over > 0)


if __name__ == "__main__":
    with room_for_nesting():
        sys.exit(main(sys.argv[1:]))
