"""Reading and writing a module in the kind of file that its name says."""

import os
import re
import sys
from argparse import ArgumentParser, Namespace, _ActionsContainer  # pyright: ignore[reportPrivateUsage]
from collections.abc import Iterator
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.locations import node_name
from tfdialect.ir.traversal import walk
from tfdialect.text.printer import print_op
from tfdialect.translate.checkpoint import paths

from .command import SOURCES, print_options
from .output import SEPARATORS, write_bytes

STANDARD_STREAM = "-"
_GRAPH_SUFFIXES = (".pb", ".pbtxt", ".meta")
_SEPARATOR = re.compile(r"^[ \t]*// -----[ \t\r]*$", re.M)


def comma_list(text: str) -> list[str]:
    return [item.strip() for item in text.split(",") if item.strip()]


def add_model_arguments(parser: _ActionsContainer) -> None:
    parser.add_argument(
        "--tags", type=comma_list, metavar="A,B", help="which meta graph of a SavedModel to read"
    )
    parser.add_argument(
        "--checkpoint", type=Path, metavar="PATH", help="the weights, if they are not beside the graph"
    )


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "input",
        nargs="?",
        default=STANDARD_STREAM,
        help="MLIR text, a .pb, .pbtxt or .meta, a checkpoint or a SavedModel; standard input by default",
    )
    parser.add_argument(
        "-o",
        dest="output",
        metavar="FILE",
        help="where to write, in the kind that its name says; standard output by default",
    )
    parser.set_defaults(surroundings=None)
    group = parser.add_argument_group("graph files")
    add_model_arguments(group)
    group.add_argument(
        "--like",
        metavar="MODEL",
        help="take signatures, collections and variables for the output from this model",
    )
    group.add_argument(
        "--strip-default-attrs",
        action="store_true",
        help="leave out attributes that are at their defaults, so that an older runtime loads the graph",
    )


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def read_text(path: str) -> str:
    if is_drawing(path):
        raise CompileError(f"{path} names a drawing, which cannot be read back")
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else Path(path).read_bytes()
    text = SOURCES[display_name(path)] = data.decode("utf-8-sig", errors="surrogateescape")
    return text


def text_chunks(text: str, split: bool) -> Iterator[tuple[str, int]]:
    """Each module's text, and the number of its first line."""
    line = 1
    for chunk in _SEPARATOR.split(text) if split else [text]:
        yield chunk, line
        line += chunk.count("\n")


def is_graph_file(path: str | None) -> bool:
    """Whether `path` names a graph file or a SavedModel's folder."""
    if path is None or path == STANDARD_STREAM:
        return False
    return path.lower().removesuffix(".gz").endswith((*_GRAPH_SUFFIXES, *SEPARATORS)) or os.path.isdir(path)


def is_checkpoint(path: str) -> bool:
    """Whether `path` names a checkpoint's weights, and not a graph."""
    return path != STANDARD_STREAM and paths.is_checkpoint(Path(path))


def is_model(path: str) -> bool:
    """Whether the input `path` is one of TensorFlow's files, and not MLIR text."""
    return is_graph_file(path) or is_checkpoint(path)


def require_no_checkpoint(path: str, checkpoint: object) -> None:
    if checkpoint is not None:
        raise CompileError(
            f"{display_name(path)} is MLIR text, and a checkpoint can go only with a graph file"
        )


def is_drawing(path: str | None) -> bool:
    return path is not None and path.lower().endswith((".dot", ".svg"))


def is_bare_graph(path: str | None) -> bool:
    """Whether `path` names a GraphDef with nothing around it."""
    from tfdialect.translate.file_kinds import kind_of_name

    kind = kind_of_name(Path(path or "").name)
    return kind is not None and kind.container == "GraphDef"


def is_graph_output(path: str | None, from_saved_model: bool) -> bool:
    """What came from a SavedModel goes to a new name with no suffix as a SavedModel again."""
    if path is None or path == STANDARD_STREAM or is_graph_file(path):
        return is_graph_file(path)
    return from_saved_model and not Path(path).suffix and not os.path.exists(path)


def read_graph(args: Namespace) -> ModuleOp:
    """Also leaves in `args.surroundings` what the file holds beside the graph."""
    from tfdialect.translate.models import read_model  # Text alone needs no protobuf.

    model = read_model(Path(args.input), args.tags, args.checkpoint)
    module = model.to_module()
    args.surroundings = model.take_surroundings()
    return module


def settle_output(args: Namespace) -> bool:
    """Apply `--like`, and say whether the output is a graph file."""
    if args.like is not None:
        from .graph_files import surroundings_of

        args.surroundings = surroundings_of(args.like, args.tags)
    return is_graph_output(
        args.output, args.surroundings is not None and args.surroundings.folder is not None
    )


def write_module(module: ModuleOp, args: Namespace) -> None:
    """Each kind of output has a branch here. `module` may be changed on the way."""
    if is_drawing(args.output):
        write_drawing(module, args.output, args.draw_scope, args.draw_boxes)
    elif settle_output(args):
        _write_graph(module, args)
    else:
        write_text(module, args)


def write_drawing(
    module: ModuleOp, path: str, scope: str | None = None, most_boxes: int | None = None
) -> None:
    from .drawing import dot

    source = dot.to_dot(module, scope, most_boxes)
    write_bytes(path, dot.to_svg(source) if path.lower().endswith(".svg") else source)


def _write_graph(module: ModuleOp, args: Namespace) -> None:
    from . import graph_files

    if not graph_files.is_exportable(module):
        graph_files.lower_for_export(module)
    graph_files.save_module(module, args.output, args.surroundings, args.strip_default_attrs)


def write_text(module: ModuleOp, args: Namespace) -> None:
    write_bytes(args.output, f"{print_op(module, print_options(args))}\n".encode())
    to_file = args.output not in (None, STANDARD_STREAM) and os.path.isfile(args.output)
    if to_file and not args.mlir_print_debuginfo and any(map(node_name, walk(module))):
        warn(f"{args.output} does not have the names of the nodes; add -mlir-print-debuginfo to keep them")
