"""`tf-mlir-translate`: between graph files and MLIR text, with upstream's flags and in upstream's forms."""

import linecache
import sys
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from xdsl.dialects.builtin import FileLineColLoc, ModuleOp
from xdsl.ir import Block, Region

from tfdialect.dialects.executor import FetchOp, GraphOp, IslandOp, MergeOp, SwitchOp
from tfdialect.dialects.tf import TFOp
from tfdialect.ir import attrs, functions
from tfdialect.ir.diagnostics import CompileError, try_each
from tfdialect.ir.node_names import MAIN
from tfdialect.ir.symbols import SymbolTable
from tfdialect.ir.traversal import walk
from tfdialect.passes.manager import run_passes
from tfdialect.passes.registry import pass_class
from tfdialect.text.parser import parse_module
from tfdialect.text.printer import print_op
from tfdialect.translate import file_kinds, models
from tfdialect.translate.file_kinds import FileKind
from tfdialect.translate.graphdef import upgrades
from tfdialect.translate.graphdef.boundary import Request
from tfdialect.translate.graphdef.conventions import UPSTREAM
from tfdialect.translate.graphdef.debug_info import Stacks
from tfdialect.translate.graphdef.export_nodes import ExportOptions
from tfdialect.translate.graphdef.exporter import export_function, export_graph
from tfdialect.translate.graphdef.feed_flags import parse_feeds
from tfdialect.translate.graphdef.import_nodes import ImportOptions
from tfdialect.translate.graphdef.importer import import_graph
from tfdialect.translate.protos import Message

from . import files, graph_files
from .command import CommandParser, add_print_arguments, print_options, run_command
from .output import write_bytes

_TRANSLATIONS = {
    "graphdef-to-mlir": "import a graph file",
    "graphdef-to-splatted-mlir": "import it with one repeated value in each constant",
    "savedmodel-signaturedefs-to-mlir": "import a SavedModel's signatures, in the tf_saved_model dialect",
    "savedmodel-objectgraph-to-mlir": "import the objects of a TensorFlow 2 SavedModel, in that dialect",
    "mlir-to-graphdef": "export a module; to standard output, as text",
    "test-only-mlir-to-tf-nodedef": "write the one op of main as a NodeDef, as text",
}
_IMPORT_VALUES = {
    "tf-input-arrays": "the tensors that become arguments: a,b:1",
    "tf-input-data-types": "their types: DT_INT32,DT_RESOURCE(2,3:DT_FLOAT); an empty one is the graph's",
    "tf-input-shapes": "their shapes: 1,?,3:*:4; an empty one is a scalar",
    "tf-output-arrays": "the tensors that become results",
    "tf-control-output-arrays": "the nodes that must run",
    "tf-savedmodel-tags": "the tags of the meta graph: serve,gpu",
    "tf-savedmodel-exported-names": "the signatures or the objects to import; all by default",
    "tf-debug-info": "a file with a GraphDebugInfo as text, whose Python stacks go into locations and errors",
    "tf-xla-compile-device-type": "with -tf-graph-as-function, set _xla_compile_device_type on main",
}
_IMPORT_SWITCHES = {
    "tf-prune-unused-nodes": "keep only what the outputs need",
    "tf-graph-as-function": "make the _Arg and _Retval nodes arguments and results",
    "tf-convert-legacy-fed-inputs": "read the type of a LegacyFedInput from its output_types",
    "tf-upgrade-legacy": "name shared resources, and turn v1 control flow into If and While",
    "tf-enable-shape-inference-on-import": "run tf-shape-inference",
    "tf-enable-unconditionally-use-set-output-shapes-on-import": "take result shapes from _output_shapes",
    "tf-enable-soft-placement-on-import": "with -tf-graph-as-function, set allow_soft_placement on main",
    "tf-set-original-tf-func-name-on-import": "accepted for upstream's scripts; names are always recorded",
    "print-after-all": "accepted for upstream's scripts; it does nothing",
}
_EXPORT_SWITCHES = {
    "tf-export-entry-func-to-flib": "write main as a library function too, and no graph",
    "tf-export-original-func-name": "call each function by its tf._original_func_name",
    "split-input-file": "treat each piece between '// -----' lines as a module of its own",
}
_TEXT = FileKind("GraphDef", is_text=True)


def _make_parser() -> CommandParser:
    parser = CommandParser("tf-mlir-translate", "Translate between TensorFlow graph files and MLIR text.")
    files.add_file_arguments(parser)
    modes = parser.add_mutually_exclusive_group(required=True)
    for name, description in _TRANSLATIONS.items():
        modes.add_argument(
            f"--{name}", dest="translation", action="store_const", const=name, help=description
        )
    importing, exporting = parser.add_argument_group("import"), parser.add_argument_group("export")
    for name, description in _IMPORT_VALUES.items():
        importing.add_argument(f"--{name}", default="", metavar="TEXT", help=description)
    for group, switches in (importing, _IMPORT_SWITCHES), (exporting, _EXPORT_SWITCHES):
        for name, description in switches.items():
            group.add_argument(f"--{name}", action="store_true", help=description)
    exporting.add_argument(
        "--tf-export-function", metavar="NAME", help="write this function alone, as a FunctionDef"
    )
    add_print_arguments(parser)
    return parser


def _read_model(args: Namespace) -> models.Model:
    if args.input != files.STANDARD_STREAM:
        return models.read_model(Path(args.input), args.tags)
    return models.Model(None, file_kinds.decode(sys.stdin.buffer.read(), _TEXT, "<stdin>"))


def _note_frames(error: CompileError, frames: Sequence[FileLineColLoc]) -> None:
    for index, frame in enumerate(frames):
        source = linecache.getline(frame.filename.data, frame.line.data).strip()
        error.note(("called from here" if index else "made here") + (source and f": {source}"), frame)


def _import(args: Namespace) -> ModuleOp:
    model = _read_model(args)
    options = ImportOptions(
        conventions=UPSTREAM,
        use_output_shapes=args.tf_enable_unconditionally_use_set_output_shapes_on_import,
        original_function_names=True,
    )
    request = Request(
        parse_feeds(args.tf_input_arrays, args.tf_input_data_types, args.tf_input_shapes),
        files.comma_list(args.tf_output_arrays),
        files.comma_list(args.tf_control_output_arrays),
        prune=args.tf_prune_unused_nodes,
        graph_as_function=args.tf_graph_as_function,
        convert_legacy_fed_inputs=args.tf_convert_legacy_fed_inputs,
    )
    stacks = Stacks(files.read_text(args.tf_debug_info)) if args.tf_debug_info else None
    try:
        module = import_graph(model.graph, model.op_defs, options, request)
    except CompileError as error:
        _note_frames(error, stacks.of(error.diagnostics[-1].location) if stacks else ())
        raise
    if stacks:
        stacks.put_on(module)
    if args.tf_graph_as_function and (main := SymbolTable(module).get(MAIN)) is not None:
        attrs.put(main, "allow_soft_placement", args.tf_enable_soft_placement_on_import)
        if args.tf_xla_compile_device_type:
            attrs.put(main, "_xla_compile_device_type", args.tf_xla_compile_device_type)
    passes: list[str] = []
    if args.tf_upgrade_legacy:
        upgrades.name_shared_resources(module)
        if any(isinstance(op, SwitchOp | MergeOp) for op in walk(module)):
            passes.append("tf-functionalize-control-flow")
    if args.tf_enable_shape_inference_on_import:
        passes.append("tf-shape-inference")
    run_passes(module, [pass_class(name)() for name in passes])
    if args.translation == "graphdef-to-splatted-mlir":
        upgrades.splat_constants(module)
    return module


def _export(args: Namespace) -> None:
    options = ExportOptions(
        conventions=UPSTREAM,
        strip_default_attrs=args.strip_default_attrs,
        entry_to_library=args.tf_export_entry_func_to_flib,
        original_function_names=args.tf_export_original_func_name,
    )
    messages: list[Message] = []

    def export(chunk: tuple[str, int]) -> None:
        module = parse_module(chunk[0], files.display_name(args.input), first_line=chunk[1])
        symbol = args.tf_export_function
        messages.append(export_function(module, symbol, options) if symbol else export_graph(module, options))

    try_each(files.text_chunks(files.read_text(args.input), args.split_input_file), export)
    if not files.settle_output(args):
        write_bytes(args.output, b"".join(file_kinds.encode(message, _TEXT) for message in messages))
    elif len(messages) > 1:
        raise CompileError("a graph file holds one module, but -split-input-file gave several")
    elif args.tf_export_function and not args.output.lower().removesuffix(".gz").endswith((".pb", ".pbtxt")):
        raise CompileError("a FunctionDef can be written only as a .pb or a .pbtxt")
    else:
        graph_files.write_graph(messages[0], args.output, args.surroundings, args.strip_default_attrs)


def _export_node(args: Namespace) -> None:
    """The op is exported as a graph of one node, which then loses its name and its inputs."""
    module = parse_module(files.read_text(args.input), files.display_name(args.input))
    symbols = SymbolTable(module)
    main = symbols.get(MAIN)
    ops = list(main.body.ops) if main is not None and len(main.body.blocks) == 1 else []
    if main is None or len(ops) != 2 or not isinstance(op := ops[0], TFOp):
        raise CompileError("the function `main` must be present, and hold one op of the tf dialect", main)
    block = Block(arg_types=op.operand_types)
    island = IslandOp.wrap(op.clone(dict(zip(op.operands, block.args, strict=True))))
    block.add_ops([GraphOp(Block([island, FetchOp([])])), functions.make_return([])])
    symbols.erase(main)
    symbols.insert(
        functions.make_function(MAIN, functions.function_type(op.operand_types, []), Region(block))
    )
    node = export_graph(module, ExportOptions(conventions=UPSTREAM)).node[-1]
    node.name = "node_name"
    node.ClearField("input")
    node.attr.pop("_output_shapes", None)
    write_bytes(args.output, file_kinds.encode(node, _TEXT))


def _run(argv: Sequence[str]) -> int:
    args = _make_parser().parse(argv)
    if files.is_drawing(args.output):
        raise CompileError(f"{args.output} names a drawing, and only tf-opt draws")
    if args.translation == "mlir-to-graphdef":
        _export(args)
    elif files.is_graph_file(args.output):
        raise CompileError(f"-{args.translation} writes text, but {args.output} names a graph file").note(
            "tf-opt converts one kind of graph file to another"
        )
    elif args.translation == "test-only-mlir-to-tf-nodedef":
        _export_node(args)
    elif args.translation.startswith("savedmodel-"):
        from .saved_model_import import import_saved_model  # It imports NumPy.

        tags, names = map(files.comma_list, (args.tf_savedmodel_tags, args.tf_savedmodel_exported_names))
        by_objects = "objectgraph" in args.translation
        module = import_saved_model(
            Path(args.input), tags or args.tags, args.checkpoint, names, by_objects=by_objects
        )
        write_bytes(args.output, f"{print_op(module, print_options(args))}\n".encode())
    else:
        files.write_text(_import(args), args)
    return 0


def main() -> NoReturn:
    run_command(lambda: _run(sys.argv[1:]))
