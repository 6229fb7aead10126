"""`tf-run`: run a module or a TensorFlow graph file with NumPy."""

import ast
import io
import os
import sys
import tokenize
import zipfile
from argparse import Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from tfdialect.ir.arrays import Array
from tfdialect.ir.diagnostics import CompileError
from tfdialect.plugins import load_plugin
from tfdialect.runtime.session import DEFAULT_MAX_STEPS, run

from . import api, files
from .command import CommandParser, add_plugin_argument, run_command
from .output import write_bytes

_WORDS = {"true": True, "false": False, "nan": float("nan"), "inf": float("inf")}


def _make_parser() -> CommandParser:
    parser = CommandParser(
        "tf-run", "Run MLIR text or a TensorFlow model, with its weights and with no TensorFlow."
    )
    parser.add_argument(
        "input", nargs="?", default=files.STANDARD_STREAM, help="a file; standard input by default"
    )
    parser.add_argument(
        "-o", dest="output", metavar="FILE", help="an .npz file for the results, in place of printing"
    )
    for flag, metavar, description in (
        (
            "--feed",
            "NAME=VALUE",
            "0.75, true, [1,2], '\"text\"', an .npy file, or @FILE for a file's bytes",
        ),
        (
            "--fetch",
            "NAME",
            "a tensor to compute; by default, the model's outputs",
        ),
        ("--target", "NAME", "a node to run for its effect, along with the fetches"),
        ("--init", "NAME", "a node to run first, such as a variable's initializer"),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=description)
    parser.add_argument(
        "--function", metavar="NAME", help="the function to run; main, or the only public one"
    )
    parser.add_argument("--signature", metavar="NAME", help="feed and fetch by the keys of this signature")
    files.add_model_arguments(parser)
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="the seed of random ops")
    parser.add_argument(
        "--max-steps", type=int, default=DEFAULT_MAX_STEPS, metavar="N", help="stop after N ops (%(default)s)"
    )
    add_plugin_argument(parser)
    return parser


class _Words(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(_WORDS[node.id.lower()]) if node.id.lower() in _WORDS else node


def _value(text: str) -> Any:
    if text.startswith("@"):
        return Path(text[1:]).read_bytes()
    if text.lower().endswith(".npy"):
        with open(text, "rb") as file:
            try:
                return np.lib.format.read_array(file, allow_pickle=False)
            except (ValueError, EOFError, SyntaxError, tokenize.TokenError) as error:
                raise CompileError(f"{text}: not an array that NumPy can read: {error}") from None
    try:
        return ast.literal_eval(_Words().visit(ast.parse(text.strip(), mode="eval")))
    except (ValueError, SyntaxError, TypeError, RecursionError):
        forms = (
            "a number, true, false, a quoted string, a list of those, an .npy file, or @FILE for its bytes"
        )
        raise CompileError(f"cannot read the value '{text[:80]}': expected {forms}") from None


def parse_feeds(words: Sequence[str]) -> dict[str, Any]:
    feeds: dict[str, Any] = {}
    for word in words:
        name, equals, text = word.partition("=")
        if not equals or name in feeds:
            raise CompileError(
                f"'{name}' is fed twice" if equals else f"--feed takes NAME=VALUE, not '{word}'"
            )
        feeds[name] = _value(text)
    return feeds


def _portable(value: Array) -> Array:
    """In a type that NumPy reads with no pickle and no other package."""
    if value.dtype.hasobject:
        return value.astype(bytes)
    is_native = value.dtype.type.__module__ == "numpy"
    return value if is_native else value.astype(np.int8 if "int" in value.dtype.name else np.float32)


def _archive(results: Mapping[str, Array]) -> bytes:
    """`np.savez` takes names as keywords, and so cannot store one called `file`."""
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, value in results.items():
            with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w", force_zip64=True) as member:
                np.lib.format.write_array(member, _portable(value), allow_pickle=False)
    return buffer.getvalue()


def _lowered(item: object) -> str:
    return str(item).lower()


def _text(name: str, value: Array) -> str:
    formats: Any = {"bool": _lowered, "float_kind": str, "int": str}
    text = np.array2string(_portable(value), 110, separator=", ", prefix=f"{name} = ", formatter=formats)
    return f"{name} = {text}\n"


def _is_model(path: str, model: str) -> bool:
    is_input = os.path.exists(path) and os.path.exists(model) and os.path.samefile(path, model)
    return (
        is_input
        or files.is_graph_file(path)
        or (os.path.exists(path) and files.is_checkpoint(path))
        or path.lower().endswith(".mlir")
    )


def _run(args: Namespace) -> int:
    for path in args.load_plugin or ():
        load_plugin(path)
    feeds = parse_feeds(args.feed)
    if args.output is not None and _is_model(args.output, args.input):
        raise CompileError(f"-o writes the results as an .npz file, but {args.output} names a model")
    if files.is_model(args.input):
        module = api.load(args.input, tags=args.tags, checkpoint=args.checkpoint)
    else:
        files.require_no_checkpoint(args.input, args.checkpoint)
        module = api.parse(files.read_text(args.input), name=files.display_name(args.input))
    results = run(
        module,
        feeds,
        args.fetch,
        targets=args.target,
        init=args.init,
        function=args.function,
        signature=args.signature,
        seed=args.seed,
        max_steps=args.max_steps,
    )
    if args.output is None:
        write_bytes(None, "".join(map(_text, results, results.values())).encode(errors="backslashreplace"))
    else:
        write_bytes(args.output, _archive(results))
    return 0


def main() -> NoReturn:
    run_command(lambda: _run(_make_parser().parse(sys.argv[1:])))
