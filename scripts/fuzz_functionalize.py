"""Converts random v1 programs, and compares each with the original in a Session. Needs TensorFlow.

python scripts/fuzz_functionalize.py 0 1000      the first seed, and the one after the last
python scripts/fuzz_functionalize.py 0 1000 switches     graphs of bare Switches and Merges
python scripts/fuzz_functionalize.py 0 500 lowered       and back to Switch and Merge
python scripts/fuzz_functionalize.py 0 1000 lists        programs with TensorArrays and lists, lowered
"""

import gc
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "test"))

from support.conversion import check_lowered_again, check_random_program
from support.list_programs import TALLY, check_list_program
from support.random_programs import random_switches
from support.tensorflow import tf

CHECKS = {
    "programs": check_random_program,
    "switches": partial(check_random_program, generate=random_switches),
    "lowered": check_lowered_again,
    "lists": check_list_program,
}


def main(first, last, kind="programs"):
    gc.freeze()  # TensorFlow leaves millions of objects for the collector to walk.
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(last)):
            try:
                faults = CHECKS[kind](seed, Path(folder))
            except tf.errors.OpError as error:
                faults = [error.message]
            if faults:
                failures += 1
                print(f"seed {seed}: {faults[0]}", flush=True)
    print(f"{failures} of {int(last) - int(first)} programs were refused or gave a wrong result")
    print(*(f"{what}: {count}\n" for what, count in TALLY.items()), sep="", end="")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
