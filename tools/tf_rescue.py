"""`tf-rescue`: from an old model to one that the converters take."""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NoReturn

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.passes.control_flow.pin import parse_pins
from tfdialect.passes.pipelines.export import DialectToExecutor
from tfdialect.passes.pipelines.targets import TARGETS, Target, target_named
from tfdialect.passes.transforms.inputs import parse_shapes
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.protos import Message

from . import api, files, graph_files
from .command import CommandParser, run_command
from .output import write_bytes
from .progress import status
from .rescue import job
from .rescue.report import report
from .rescue.request import Request


def _make_parser() -> CommandParser:
    parser = CommandParser(
        "tf-rescue",
        "Turn a checkpoint, a SavedModel or an old graph into a frozen graph that converters take.",
    )
    parser.add_argument(
        "input", metavar="MODEL", help="a checkpoint or its .meta, a SavedModel, a .pb or a .pbtxt"
    )
    parser.add_argument(
        "-o",
        dest="output",
        metavar="FILE",
        required=True,
        help="a .pb, a .pbtxt, an .mlir, or a folder for a SavedModel",
    )
    parser.add_argument(
        "--for",
        dest="target",
        type=str.lower,
        choices=TARGETS,
        default="tensorflow",
        help="what will read it",
    )
    for flag, description in (
        ("--inputs", "the tensors to feed, which may be any; n:1 becomes the node n_1"),
        ("--outputs", "the tensors to keep; by default, those of the serving signature"),
    ):
        parser.add_argument(
            flag, type=files.comma_list, action="extend", default=[], metavar="A,B", help=description
        )
    for flag, metavar, description in (
        ("--pin", "NAME=VALUE", "make a flag a constant, as in is_training=false (repeatable)"),
        ("--input-shapes", "NAME=DIMS", "fix a shape, as in image=1,224,224,3; ? is any size (repeatable)"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=description)
    parser.add_argument("--signature", metavar="NAME", help="take the inputs and outputs from this signature")
    files.add_model_arguments(parser)
    parser.add_argument(
        "--check", action="store_true", help="compare the result with the original, on seeded inputs"
    )
    parser.add_argument(
        "--feed",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="check on this input: a literal or an .npy file",
    )
    return parser


def _is_text(path: str) -> bool:
    return path == files.STANDARD_STREAM or path.lower().endswith(".mlir")


def _require_fit(args: Namespace, target: Target) -> None:
    """Before the work, and so that no input is lost."""
    path = args.output
    if target.writes_text and not _is_text(path):
        raise CompileError(f"--for {args.target} writes MLIR text, so -o must name an .mlir file")
    if not (_is_text(path) or files.is_graph_file(path) or not (Path(path).suffix or os.path.exists(path))):
        raise CompileError(f"cannot tell what to write to {path}: name a .pb, a .pbtxt, an .mlir or a folder")
    if os.path.exists(path) and os.path.exists(args.input):
        source, written = Path(args.input).resolve(), Path(path).resolve()
        if written in (source, source.parent) or (written.parent == source and written.stem == "saved_model"):
            raise CompileError(
                f"-o {path} would write over the model, which cannot be made again from the result"
            )


def _feeds(args: Namespace) -> dict[str, Any] | None:
    """None if there is to be no check."""
    if not args.check and not args.feed:
        return None
    from .tf_run import parse_feeds

    return parse_feeds(args.feed)


def _export(module: ModuleOp) -> Message:
    """The module has been verified, and is not needed afterwards."""
    DialectToExecutor().run(module)
    return export_graph(module)


def _check(rescued: job.Rescued, graph: Message, feeds: Mapping[str, Any]) -> str:
    from .rescue.check import NotChecked, check

    status.show("checking")
    try:
        verdict = check(rescued, graph, feeds)
        return verdict if rescued.graph is rescued.module else f"{verdict}, before the lowering to StableHLO"
    except NotChecked as reason:
        warn(f"could not check the result: {reason}")
        return "not done"


def _run(args: Namespace) -> int:
    request = Request(
        path=args.input,
        inputs=args.inputs,
        outputs=args.outputs,
        signature=args.signature,
        tags=args.tags,
        checkpoint=args.checkpoint,
        pins=parse_pins(args.pin),
        input_shapes=parse_shapes(args.input_shapes),
        target=args.target,
        output=args.output,
    )
    target = target_named(args.target)
    _require_fit(args, target)
    feeds = _feeds(args)
    rescued = job.rescue(request)
    status.show(f"writing {args.output}")
    text = f"{api.to_text(rescued.module, debug_info=True)}\n" if _is_text(args.output) else None
    graph = None if text and feeds is None else _export(rescued.graph)
    verdict = "" if feeds is None or graph is None else _check(rescued, graph, feeds)
    if text is None:
        graph_files.write_graph(graph, args.output, graph_files.serving_surroundings(rescued.module))
    else:
        write_bytes(args.output, text.encode())
    lines = f"{report(rescued, target, args.output, verdict)}\n"
    if args.output == files.STANDARD_STREAM:
        print(lines, end="", file=sys.stderr, flush=True)
    else:
        write_bytes(None, lines.encode(errors="backslashreplace"))
    return 0


def main() -> NoReturn:
    run_command(lambda: _run(_make_parser().parse(sys.argv[1:])))
