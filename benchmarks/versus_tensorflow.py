"""Runs us and TensorFlow 2.21 on the same work, as whole processes, and prints the ratios of their CPU times.

    python benchmarks/versus_tensorflow.py [JOB ...] [--model JOB=FILE ...] [--oracle oracle.py]

It makes the inputs of `weights`, `resnet` and `islands` itself. The other jobs need a model, which it looks
for under ../shared. TensorFlow's functionalization has no Python binding, so `mtcnn` and `faster_rcnn` also
need a program that runs it as `oracle.py functionalize IN OUT`, and prints the seconds of the pass alone.
"""

import argparse
import os
import subprocess
import sys
import sysconfig
import tempfile
from functools import partial
from pathlib import Path
from typing import NamedTuple

from cases.text import island_chain

SCRIPTS = Path(sysconfig.get_path("scripts"))
SHARED = Path(__file__).resolve().parents[2] / "shared"
TENSORFLOW = [sys.executable, Path(__file__).with_name("tensorflow_side.py")]
MODELS = {
    "cifar_ckpt": "models/cifar_ckpt/model.ckpt.meta",
    "ssd_hand": "models/ssd_hand/model.ckpt.meta",
    "mtcnn": "graphs/public/blaueck+tf-mtcnn/mtcnn.pb",
    "faster_rcnn": "graphs/public/RashadGarayev+FireDetection/faster_rcnn_fire.ckpt.meta",
    "pose": "graphs/public/ildoonet+tf-pose-estimation/mobilenet_v2_small_graph_opt.pb",
}


class Usage(NamedTuple):
    seconds: float
    peak_bytes: int
    printed: str


def run_once(argv):
    environment = os.environ | {"TF_CPP_MIN_LOG_LEVEL": "3"}
    with (
        tempfile.TemporaryFile() as errors,
        subprocess.Popen(argv, stdout=subprocess.PIPE, stderr=errors, env=environment) as process,
    ):
        printed = process.stdout.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
        if status:
            errors.seek(0)
            sys.exit(f"failed: {' '.join(map(str, argv))}\n{errors.read().decode(errors='replace')}")
    return Usage(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024, printed)


# Each job makes what input it needs, and returns our command and TensorFlow's.


def rescue(outputs, model, scratch, args):
    target = scratch / "out.pb"
    ours = [SCRIPTS / "tf-rescue", model, "--outputs", outputs, "-o", target]
    return ours, [*TENSORFLOW, "freeze", model, outputs, target]


def weights(_, scratch, args):
    run_once([*TENSORFLOW, "make_checkpoint", scratch / "large"])
    return rescue("output", scratch / "large.meta", scratch, args)


def functionalize(model, scratch, args):
    ours = [SCRIPTS / "tf-opt", model, "-tf-functionalize-control-flow", "-o", scratch / "out.pb"]
    return ours, [sys.executable, args.oracle, "functionalize", model, scratch / "out.pb"]


def pose(model, scratch, args):
    image, target, output = scratch / "image.npy", scratch / "out.npz", "Openpose/concat_stage7"
    run_once([*TENSORFLOW, "make_image", image])
    ours = [SCRIPTS / "tf-run", model, "--feed", f"image={image}", "--fetch", output, "-o", target]
    return ours, [*TENSORFLOW, "run", model, "image", image, output, target]


def resnet(_, scratch, args):
    source, target = scratch / "in.pb", scratch / "out.pb"
    run_once([*TENSORFLOW, "make_resnet", source])
    return [SCRIPTS / "tf-opt", source, "-o", target], [*TENSORFLOW, "round_trip", source, target]


def islands(_, scratch, args):
    source, target = scratch / "in.mlir", scratch / "out.mlir"
    source.write_text(island_chain(10_000))
    return [SCRIPTS / "tf-opt", source, "-o", target], [*TENSORFLOW, "reprint", source, target]


JOBS = {
    "cifar_ckpt": ("`tf-rescue` on a CIFAR checkpoint", partial(rescue, "Output")),
    "ssd_hand": (
        "`tf-rescue` on an SSD checkpoint",
        partial(rescue, "detection_boxes,detection_scores,num_detections"),
    ),
    "weights": ("`tf-rescue` on 1 GiB of weights", weights),
    "mtcnn": ("Functionalize mtcnn", functionalize),
    "faster_rcnn": ("Functionalize Faster R-CNN", functionalize),
    "pose": ("`tf-run` on OpenPose, 368 by 368", pose),
    "resnet": ("Import and export ResNet50", resnet),
    "islands": ("Parse and print 10,000 islands", islands),
}


def compare(title, commands, count):
    runs = [[run_once(argv) for argv in commands] for _ in range(count)]  # In turns, so that noise hits both.
    us, them = (min(side) for side in zip(*runs, strict=True))
    print(
        f"| {title} | {us.seconds:.2f} s | {them.seconds:.2f} s | {us.seconds / them.seconds:.2f} "
        f"| {float(them.printed):.2f} s | {us.peak_bytes / 1e6:,.0f} MB | {them.peak_bytes / 1e6:,.0f} MB |",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("jobs", nargs="*", metavar="JOB", help=f"{', '.join(JOBS)}; all by default")
    parser.add_argument("--model", action="append", default=[], metavar="JOB=FILE")
    parser.add_argument("--oracle", type=Path, default=SHARED / "oracle/oracle.py")
    parser.add_argument("--runs", type=int, default=3, help="the quickest of these counts")
    args = parser.parse_args()
    given = {job: Path(path) for job, _, path in (each.partition("=") for each in args.model)}
    if unknown := sorted({*args.jobs} - JOBS.keys() | given.keys() - MODELS.keys()):
        parser.error(f"no such job, or one that takes no model: {', '.join(unknown)}")
    models = {job: SHARED / path for job, path in MODELS.items()} | given
    print("| Job | tfdialect | TensorFlow | Ratio | TensorFlow without start-up | Our peak | Its peak |")
    print("|---" * 7 + "|")
    for job in args.jobs or JOBS:
        (title, prepare), model = JOBS[job], models.get(job)
        needed = [model, args.oracle if prepare is functionalize else None]
        if missing := [path for path in needed if path is not None and not path.exists()]:
            print(f"skipped {job}: there is no {missing[0]}", file=sys.stderr)
            continue
        with tempfile.TemporaryDirectory() as scratch:
            compare(title, prepare(model, Path(scratch), args), args.runs)


if __name__ == "__main__":
    main()
