"""The importer and the exporter."""

from growth import Case

from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.transforms.entry import make_entry_function
from tfdialect.translate import protos
from tfdialect.translate.graphdef.conventions import UPSTREAM
from tfdialect.translate.graphdef.exporter import export_graph
from tfdialect.translate.graphdef.import_nodes import ImportOptions
from tfdialect.translate.graphdef.importer import import_graph

FLOAT = 1


def _add(nodes, name, op, inputs, type_key="T"):
    node = nodes.add(name=name, op=op, input=inputs)
    node.attr[type_key].type = FLOAT
    return node


def chain(count):
    graph = protos.new("GraphDef")
    _add(graph.node, "n0", "Placeholder", [], "dtype")
    for index in reversed(range(count)):
        _add(graph.node, f"n{index + 1}", "AddV2", [f"n{index}", "n0"])
    return graph


def fan(count):
    graph = protos.new("GraphDef")
    for index in range(count):
        _add(graph.node, f"x{index}", "Placeholder", [], "dtype")
        _add(graph.node, f"y{index}", "Neg", [f"x{index}"])
    _add(graph.node, "sum", "AddN", [f"x{index}" for index in range(count)]).attr["N"].i = count
    return graph


def call_chain(count):
    graph = chain(0)
    graph.node.add(name="call", op="f0", input=["n0"])
    for index in range(count):
        function = graph.library.function.add(ret={"y": "inner:y:0"})
        function.signature.name = f"f{index}"
        function.signature.input_arg.add(name="x", type=FLOAT)
        function.signature.output_arg.add(name="y", type=FLOAT)
        _add(function.node_def, "inner", f"f{index + 1}" if index + 1 < count else "Neg", ["x"])
    return graph


def _cases(make_graph, size):
    def importer(options):
        def prepare(count):
            graph = make_graph(count)
            return lambda: import_graph(graph, options=options)

        return prepare

    def exporter(count):
        module = import_graph(make_graph(count))
        make_entry_function(SymbolTable(module).get("main"))
        return lambda: export_graph(module)

    def entry(count):
        main = SymbolTable(import_graph(make_graph(count))).get("main")
        return lambda: make_entry_function(main)

    shape = make_graph.__name__.replace("_", " ")
    return [
        Case(f"importer: {shape}", importer(ImportOptions()), size),
        Case(f"importer as upstream: {shape}", importer(ImportOptions(conventions=UPSTREAM)), size),
        Case(f"exporter: {shape}", exporter, size),
        *([] if make_graph is call_chain else [Case(f"entry function: {shape}", entry, size)]),
    ]


CASES = [*_cases(chain, 500), *_cases(fan, 300), *_cases(call_chain, 100)]
