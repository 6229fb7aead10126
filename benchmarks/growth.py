"""How time and memory grow when the input is ten times larger.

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
from argparse import ArgumentParser, RawDescriptionHelpFormatter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.ir.limits import room_for_nesting
from tfdialect.passes.base import Pass
from tfdialect.passes.pipeline_text import parse_pipeline
from tfdialect.text.parser import parse_module

LIMIT = 13
RUNS = 3


@dataclass(frozen=True)
class Case:
    name: str
    prepare: Callable[[int], Callable[[], object]]
    """Makes an input of the given size, and returns the work to measure."""
    size: int = 250

    def prepare_tiny(self):
        return self.prepare(max(4, self.size // 30))


@dataclass(frozen=True)
class PassRun:
    steps: Sequence[Pass]
    module: ModuleOp

    def __call__(self):
        for step in self.steps:
            step.run(self.module)


def pass_case(pipeline, shape, make_text, size=250, after="", then=lambda module: module):
    """`pipeline` on the MLIR text `make_text(size)`, once `after` and `then` have run on it unmeasured."""

    def prepare(count):
        PassRun(parse_pipeline(after), module := parse_module(make_text(count)))()
        return PassRun(parse_pipeline(pipeline), then(module))

    return Case(f"{pipeline}: {shape}", prepare, size)


def all_cases():
    modules = [found.name for found in pkgutil.iter_modules([str(Path(__file__).with_name("cases"))])]
    return [case for name in modules for case in importlib.import_module(f"cases.{name}").CASES]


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
    work, seconds = case.prepare(size), []
    while len(seconds) < RUNS and min(seconds, default=enough) >= enough:
        seconds.append(_in_child(lambda: _seconds(work)))
    return min(seconds), _in_child(lambda: _peak_bytes(work))


def _growth(case, scale):
    size = round(case.size * scale)
    small, least = _in_child(lambda: _measure(case, size))
    large, most = _in_child(lambda: _measure(case, 10 * size, enough=LIMIT * small))
    return size, small, large, (large / small, most / max(least, 1))


def main():
    parser = ArgumentParser(description=__doc__, formatter_class=RawDescriptionHelpFormatter)
    parser.add_argument("words", nargs="*", help="run only the cases whose names hold any of these")
    parser.add_argument("--scale", type=float, default=1, help="multiply every size by this")
    args = parser.parse_args()
    cases = [case for case in all_cases() if any(word in case.name for word in args.words or [""])]
    if not cases:
        parser.error("no case has such a name")
    print(f"{'size':>7} {'seconds':>8} {'at 10x':>8} {'time':>6} {'memory':>6}")
    gc.disable()
    over = 0
    for case in cases:
        case.prepare_tiny()()  # Imports and caches are not growth.
        try:
            size, small, large, ratios = _growth(case, args.scale)
        except EOFError:  # The child has said why.
            over += 1
            print(f"{case.name}  FAILED", flush=True)
            continue
        over += max(ratios) > LIMIT
        mark = "  OVER" if max(ratios) > LIMIT else ""
        figures = f"{size:7} {small:8.3f} {large:8.3f} {ratios[0]:5.1f}x {ratios[1]:5.1f}x"
        print(f"{figures}  {case.name}{mark}", flush=True)
    print(f"{over} of {len(cases)} cases failed or are over {LIMIT} times")
    return int(over > 0)


if __name__ == "__main__":
    with room_for_nesting(), handling_warnings(lambda warning: None):
        sys.exit(main())
