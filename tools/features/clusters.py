"""`--cluster-report` and `--explain`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.dialects.executor import graph_of
from tfdialect.ir import attrs
from tfdialect.ir.diagnostics import CompileError, warn
from tfdialect.ir.symbols import SymbolTable
from tfdialect.passes.manager import Observer

from ..files import comma_list, is_graph_file
from . import Feature


def _describe(step: ModulePass | None, module: ModuleOp, args: Namespace) -> str:
    """What the clustering pass `step` will decide. With no step, what it decides by default."""
    from tfdialect.passes.clustering.mark import MarkForCompilation

    from .. import cluster_report

    step = step or MarkForCompilation()
    assert isinstance(step, MarkForCompilation)
    if any(not 1 <= len(names) <= 2 for names in args.explain):
        raise CompileError("--explain takes the name of one node, or of two with a comma between them")
    decisions = step.decisions(module)
    explanations = [cluster_report.explain(decisions, names) for names in args.explain]
    if args.cluster_report == "json":
        return cluster_report.report_json(decisions, explanations)
    report = [cluster_report.report_text(decisions)] if args.cluster_report else []
    return "\n\n".join(report + explanations)


def _warn_of_several_outputs(module: ModuleOp) -> None:
    """A session keeps a cluster's kernel by name, and reuses it when other fetches prune the cluster."""
    from tfdialect.dialects.executor.graph_view import GraphView
    from tfdialect.dialects.executor.interface import is_open_graph, output_nodes
    from tfdialect.passes.clustering.decision import CLUSTER

    for function in filter(is_open_graph, SymbolTable(module).functions()):
        graph = graph_of(function)
        assert graph is not None
        view = GraphView(graph)
        if len(output_nodes(function, view)) > 1 and any(attrs.has(op, CLUSTER) for op in view.ops):
            warn(
                "this graph has several outputs, and TensorFlow can crash if one session runs a marked "
                "cluster for different sets of fetches; add -tf-xla-encapsulate-clusters to make that safe"
            )


class Clusters(Feature):
    _text: str | None = None
    _has_marked = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("XLA clusters")
        group.add_argument(
            "--cluster-report",
            action="store_const",
            const="text",
            help="print each cluster's size and ops, and the other nodes by reason; "
            "--cluster-report=json gives JSON",
        )
        for form in ("text", "json"):  # As an optional value, it would swallow the file name after the flag.
            flag = f"--cluster-report={form}"
            group.add_argument(flag, dest="cluster_report", action="store_const", const=form, help=SUPPRESS)
        group.add_argument(
            "--explain",
            type=comma_list,
            action="append",
            default=[],
            metavar="NODE[,NODE]",
            help="say why a node is where it is, or why two are in different clusters",
        )

    def observer(self, args: Namespace) -> Observer | None:
        @contextmanager
        def describe(step: ModulePass, module: ModuleOp) -> Generator[None]:
            if step.name == "tf-xla-mark-for-compilation":
                self._has_marked = True
                if args.cluster_report or args.explain:
                    self._text = _describe(step, module, args)
            yield

        self._text, self._has_marked = None, False
        return describe

    def after_passes(self, module: ModuleOp, args: Namespace) -> str | None:
        if self._has_marked and is_graph_file(args.output):
            _warn_of_several_outputs(module)
        if not args.cluster_report and not args.explain:
            return None
        return self._text or _describe(None, module, args)


FEATURE = Clusters()
