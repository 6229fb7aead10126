"""Converts random v1 programs, and compares each with the original in a Session. Needs TensorFlow.

python scripts/fuzz_functionalize.py 0 1000      the first seed, and the one after the last
python scripts/fuzz_functionalize.py 0 1000 switches     graphs of bare Switches and Merges
"""

import gc
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "test"))

from support.conversion import check_random_program
from support.random_programs import random_program, random_switches
from support.tensorflow import tf

GENERATORS = {"programs": random_program, "switches": random_switches}


def main(first, last, kind="programs"):
    gc.freeze()  # TensorFlow leaves millions of objects for the collector to walk.
    failures = 0
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(int(first), int(last)):
            try:
                faults = check_random_program(seed, Path(folder), GENERATORS[kind])
            except tf.errors.OpError as error:
                faults = [error.message]
            if faults:
                failures += 1
                print(f"seed {seed}: {faults[0]}", flush=True)
    print(f"{failures} of {int(last) - int(first)} programs were refused or gave a wrong result")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) in (3, 4) else __doc__)
