"""The shape rules, a file for each family of ops. An op with no rule keeps its type."""

import pkgutil
from collections.abc import Sequence
from importlib import import_module

from tfdialect.dialects.definitions import homes
from tfdialect.dialects.inference import infer_results
from tfdialect.dialects.tf import TFOp
from tfdialect.ir.dims import Contradiction
from tfdialect.ir.facts import UNKNOWN, Fact
from tfdialect.ir.limits import MAX_SIZE

from ..table import RULES, Site
from .elementwise import rule_from_traits

# Each module here adds its rules to the table when it is imported.
for _family in pkgutil.iter_modules(__path__):
    import_module(f".{_family.name}", __name__)

_MALFORMED = (LookupError, ValueError, ArithmeticError)
"""What a rule raises on an op with too few operands, or with an attribute that is absent, short or zero."""


def _is_possible(fact: Fact) -> bool:
    return all(size is None or 0 <= size <= MAX_SIZE for size in fact.shape or ())


def results_of(op: TFOp, operands: Sequence[Fact]) -> list[Fact]:
    """What is known of each result of `op`. Raises a Contradiction if it cannot take these operands."""
    if (op.kind in homes() and op.kind != "_XlaHostComputeMlir") or op.kind not in RULES:
        return infer_results(op, operands)
    rule = RULES.get(op.kind) or rule_from_traits(op)
    try:
        found = None if rule is None else rule(Site(op, operands))
    except Contradiction:
        raise
    except _MALFORMED:
        found = None
    each = found if isinstance(found, list) else [found] * len(op.results)
    if len(each) != len(op.results):
        return [UNKNOWN] * len(op.results)
    results = [result if isinstance(result, Fact) else Fact(result) for result in each]
    return [fact if _is_possible(fact) else UNKNOWN for fact in results]
