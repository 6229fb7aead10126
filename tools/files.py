"""Reading and writing a module in the kind of file that its name says."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from xdsl.dialects.builtin import ModuleOp

from tfdialect.text.printer import print_op

from .command import SOURCES, print_options
from .output import write_bytes

STANDARD_STREAM = "-"


def add_file_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", nargs="?", default=STANDARD_STREAM, help="a file; standard input by default")
    parser.add_argument(
        "-o", dest="output", metavar="FILE", help="where to write; standard output by default"
    )


def display_name(path: str) -> str:
    return "<stdin>" if path == STANDARD_STREAM else path


def read_text(path: str) -> str:
    data = sys.stdin.buffer.read() if path == STANDARD_STREAM else Path(path).read_bytes()
    text = SOURCES[display_name(path)] = data.decode("utf-8-sig", errors="surrogateescape")
    return text


def is_graph_file(path: str | None) -> bool:
    """Whether `path` names anything but MLIR text."""
    return False


def read_graph(args: Namespace) -> ModuleOp:
    raise NotImplementedError


def write_module(module: ModuleOp, args: Namespace) -> None:
    write_bytes(args.output, f"{print_op(module, print_options(args))}\n".encode())
