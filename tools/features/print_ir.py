"""`-mlir-print-ir-*`: the IR before and after passes, on standard error."""

import sys
from argparse import SUPPRESS, ArgumentParser, Namespace
from collections.abc import Generator, Sequence
from contextlib import contextmanager
from dataclasses import replace

from xdsl.dialects.builtin import ModuleOp
from xdsl.passes import ModulePass

from tfdialect.ir.diagnostics import CompileError
from tfdialect.passes.base import Pipeline
from tfdialect.passes.manager import Observer, flatten
from tfdialect.passes.options import find_class, unknown_pass
from tfdialect.text.printer import print_op

from ..command import print_options
from ..files import comma_list
from ..progress import status
from . import Feature


def _step_names(names: Sequence[str]) -> set[str]:
    """A pipeline stands for each of its passes."""
    found = set(names)
    for name in names:
        if (cls := find_class(name)) is None:
            raise CompileError(unknown_pass(name))
        found.update(step.name for step in flatten([cls()] if issubclass(cls, Pipeline) else ()))
    return found


class PrintIR(Feature):
    order = 45  # Around --check-semantics, whose refusal is a failure of the pass.

    def add_arguments(self, parser: ArgumentParser) -> None:
        group = parser.add_argument_group("the IR on standard error")
        for when in "before", "after":
            flag = f"--mlir-print-ir-{when}"
            group.add_argument(
                flag, type=comma_list, action="extend", default=[], metavar="A,B", help=f"{when} these passes"
            )
            group.add_argument(f"{flag}-all", action="store_true", help=f"{when} each pass")
        for flag, description in (
            ("--mlir-print-ir-after-change", "only after those that change it"),
            ("--mlir-print-ir-after-failure", "only after one that fails"),
            ("--mlir-print-ir-module-scope", SUPPRESS),  # It is always the whole module.
        ):
            group.add_argument(flag, action="store_true", help=description)

    def observer(self, args: Namespace) -> Observer | None:
        before, after = _step_names(args.mlir_print_ir_before), _step_names(args.mlir_print_ir_after)
        only_changes, only_failure = args.mlir_print_ir_after_change, args.mlir_print_ir_after_failure
        after_all = args.mlir_print_ir_after_all or (not after and (only_changes or only_failure))
        options = print_options(args)

        def dump(title: str, module: ModuleOp, generic: bool = False) -> None:
            status.hide()
            text = print_op(module, replace(options, generic=generic or options.generic))
            print(f"// -----// IR Dump {title} //----- //\n{text}", file=sys.stderr)

        @contextmanager
        def printing(step: ModulePass, module: ModuleOp) -> Generator[None]:
            is_chosen = after_all or step.name in after
            if args.mlir_print_ir_before_all or step.name in before:
                dump(f"Before {step.name}", module)
            exact = replace(options, elide_above=None)
            old = print_op(module, exact) if is_chosen and only_changes else None
            try:
                yield
            except Exception:
                if is_chosen:  # Only the generic form can show an op that is not valid.
                    dump(f"After {step.name} Failed", module, generic=True)
                raise
            if is_chosen and not only_failure and (old is None or old != print_op(module, exact)):
                dump(f"After {step.name}", module)

        return printing if before or after or after_all or args.mlir_print_ir_before_all else None


FEATURE = PrintIR()
