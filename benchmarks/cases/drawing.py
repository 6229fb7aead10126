"""Folding a graph and writing it as DOT. What Graphviz then lays out does not grow with the graph."""

from growth import Case

from tfdialect.tools.drawing.dot import to_dot
from tfdialect.translate.graphdef.importer import import_graph

from .translate import call_chain, chain, fan


def nested_scopes(count):
    graph = chain(count)
    for node in graph.node:
        node.name, *node.input[:] = ("/".join(name) + "/op" for name in (node.name, *node.input))
    return graph


def _case(make_graph, size):
    def prepare(count):
        module = import_graph(make_graph(count))
        return lambda: to_dot(module)

    return Case(f"drawing: {make_graph.__name__.replace('_', ' ')}", prepare, size)


CASES = [_case(chain, 400), _case(fan, 300), _case(nested_scopes, 400), _case(call_chain, 100)]
