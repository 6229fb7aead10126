"""`--cluster-report` and `--explain`."""

from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Generator
from contextlib import contextmanager

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.diagnostics import CompileError
from tfdialect.passes.manager import Observer

from ..files import comma_list
from . import Feature


def _describe(step: ModulePass | None, module: ModuleOp, args: Namespace) -> str | None:
    """What `step` will decide, if it is the clustering pass. With no step, what that decides by default."""
    from tfdialect.passes.clustering.mark import MarkForCompilation

    from .. import cluster_report

    step = step or MarkForCompilation()
    if not isinstance(step, MarkForCompilation):
        return None
    if any(not 1 <= len(names) <= 2 for names in args.explain):
        raise CompileError("--explain takes the name of one node, or of two with a comma between them")
    decisions = step.decisions(module)
    writers = {"text": cluster_report.report_text, "json": cluster_report.report_json}
    texts = [writers[args.cluster_report](decisions)] if args.cluster_report else []
    return "\n\n".join(texts + [cluster_report.explain(decisions, names) for names in args.explain])


class Clusters(Feature):
    _text: str | None = None

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("XLA clusters")
        group.add_argument(
            "--cluster-report",
            action="store_const",
            const="text",
            help="print each cluster's size and ops, and the other nodes by reason; --cluster-report=json gives JSON",
        )
        group.add_argument(
            "--cluster-report=json", dest="cluster_report", action="store_const", const="json", help=SUPPRESS
        )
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
            self._text = _describe(step, module, args) or self._text
            yield

        self._text = None
        return describe if args.cluster_report or args.explain else None

    def after_passes(self, module: ModuleOp, args: Namespace) -> str | None:
        if not args.cluster_report and not args.explain:
            return None
        return self._text or _describe(None, module, args)


FEATURE = Clusters()
