"""The limit on what copying functions for each of their callers may make of a module."""

from collections.abc import Mapping, Sequence

from xdsl.dialects.func import FuncOp

from tfdialect.ir.diagnostics import CompileError
from tfdialect.ir.traversal import walk

MAX_COPIED_OPS = 2_000_000
"""Thirty functions that each call the next twice would come to a billion."""


def require_bounded(callers_first: Sequence[FuncOp], copied: Mapping[FuncOp, Sequence[FuncOp]]) -> None:
    """`copied` has, for each function, the callees of which each copy of it needs a copy."""
    uses = dict.fromkeys(callers_first, 0)
    total = 0
    for function in callers_first:
        copies = max(uses[function], 1)
        if copies > 1 and (total := total + (copies - 1) * sum(1 for _ in walk(function))) > MAX_COPIED_OPS:
            name = function.sym_name.data
            message = (
                f"@{name} would be copied {copies} times, which passes the limit of {MAX_COPIED_OPS} new ops"
            )
            raise CompileError(message, function)
        for callee in copied[function]:
            uses[callee] += copies
