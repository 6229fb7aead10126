"""Mutations of our own test inputs give a result or a diagnostic: no other exception, and no hang.

TFDIALECT_SEEDS=100000 pytest test/unit/test_fuzz.py     # the long run
"""

import os
import random
import re
import signal
import traceback

import pytest

import tfdialect
from support.commands import ROOT
from tfdialect.ir.diagnostics import handling_warnings
from tfdialect.passes.pipeline_text import parse_pipeline
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import PrintOptions, print_op

COUNT = int(os.environ.get("TFDIALECT_SEEDS", 2000))
SECONDS_EACH = 10
TOKEN = re.compile(rb'"[^"\n]{0,40}"|[%@#!^]?[\w.]+|\s+|.', re.S)
ODD_TOKENS = [
    b"-1",
    b"0",
    b"9" * 30,
    b"4294967296",
    b"1.0e999",
    b"0x",
    b'""',
    b'"\\FF"',
    b"?",
    b"*",
    b"[]",
    b"\0",
]


def mutate(generator, data, vocabulary):
    tokens = TOKEN.findall(data)
    for _ in range(generator.choice([1, 1, 2, 4])):
        at = generator.randrange(len(tokens) + 1)
        end = at + generator.choice([1, 1, 1, 2, 8])
        first = b"".join(tokens[at : at + 1])[:1]
        alike = [token for token in generator.choices(vocabulary, k=60) if token[:1] == first]
        tokens[at:end] = generator.choice(
            [
                [],
                tokens[at:end] * 2,
                [generator.choice(vocabulary)],
                [generator.choice(ODD_TOKENS)],
                [generator.randbytes(1)],
                alike[:1] + tokens[at + 1 : end],
                alike[:1] + tokens[at + 1 : end],
            ]
        )
    mutated = b"".join(tokens)
    return mutated[: generator.randrange(len(mutated) + 1)] if generator.random() < 0.03 else mutated


def fuzz(share, seeds, consume):
    def time_out(*_):
        raise TimeoutError

    vocabulary = [token for seed in seeds for token in TOKEN.findall(seed)]
    faults, outcomes = {}, set()
    previous = signal.signal(signal.SIGVTALRM, time_out)
    for number in range(int(COUNT * share)):
        generator = random.Random(number)
        data = mutate(generator, generator.choice(seeds), vocabulary)
        signal.setitimer(signal.ITIMER_VIRTUAL, SECONDS_EACH)
        try:
            with handling_warnings(lambda _: None):
                consume(data)
            outcomes.add("result")
        except tfdialect.CompileError as error:
            outcomes.add("diagnostic" if str(error) else "silence")
        except Exception as error:
            ours = [
                frame for frame in traceback.extract_tb(error.__traceback__) if "/xdsl/" not in frame.filename
            ]
            faults.setdefault(
                f"{ours[-1].filename}:{ours[-1].lineno} {type(error).__name__}", (number, str(error)[:200])
            )
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
    signal.signal(signal.SIGVTALRM, previous)
    assert not faults, "\n".join(f"{place}: input {found}" for place, found in faults.items())
    assert outcomes == {"result", "diagnostic"}


def test_parser():
    def consume(data):
        module = parse_module(data.decode(errors="surrogateescape"))
        parse_module(print_op(module, PrintOptions(debug_info=True, generic=True)))
        print_op(module)

    chunks = [
        chunk for path in sorted(ROOT.glob("test/*/*.mlir")) for chunk in path.read_bytes().split(b"// -----")
    ]
    seeds = [re.sub(rb"(?m)^\s*//.*\n", b"", chunk) for chunk in chunks]
    fuzz(0.7, [seed for seed in seeds if len(seed) < 3500], consume)


def test_pipeline_grammar():
    seeds = [
        b"builtin.module(func.func(canonicalize{test-convergence max-iterations=3},cse),symbol-dce)",
        b"inline{default-pipeline=''},builtin.module(tf-executor-graph-pruning{ops-to-preserve=tf.A,tf.B})",
        b'tf-standard-pipeline{enable-inliner=true}, tf-shape-inference{input-arg-shapes="1,2:?"}',
    ]
    fuzz(0.1, seeds, lambda data: parse_pipeline(data.decode(errors="surrogateescape")))


@pytest.mark.parametrize("suffix", [".pb", ".pbtxt"])
def test_importer(tmp_path, suffix):
    def consume(data):
        (tmp_path / f"in{suffix}").write_bytes(data)
        module = tfdialect.load(tmp_path / f"in{suffix}")
        tfdialect.to_text(module)
        tfdialect.save(module, tmp_path / "out.pb")

    module, seeds = tfdialect.load(ROOT / "examples/old_model.pbtxt"), []
    for passes in "", "tf-functionalize-control-flow":
        tfdialect.run_passes(module, passes)
        tfdialect.save(module, tmp_path / f"seed{suffix}")
        seeds.append((tmp_path / f"seed{suffix}").read_bytes())
    fuzz(0.1, seeds, consume)
