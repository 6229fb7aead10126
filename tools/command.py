"""What the commands share: MLIR's way of writing flags, and reporting errors with no traceback."""

import os
import signal
import sys
from argparse import Action, ArgumentParser, HelpFormatter, Namespace
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NoReturn

from tfdialect import __version__
from tfdialect.ir.diagnostics import CompileError, Diagnostic, handling_warnings
from tfdialect.ir.limits import room_for_nesting
from tfdialect.passes.foreign import require_new_names
from tfdialect.passes.options import BOOLEANS, unknown_pass
from tfdialect.plugins import load_plugin
from tfdialect.text.printer import PrintOptions

from .progress import status

_BROKEN_PIPE = 141
"""What a shell reports for SIGPIPE, which Windows lacks."""
SOURCES: dict[str, str] = {}
"""The text of each file that has been read, by name, for errors to quote."""


class _Formatter(HelpFormatter):
    def __init__(self, prog: str):
        super().__init__(prog, max_help_position=36, width=110)


class CommandParser(ArgumentParser):
    """Takes any long flag with one dash or two."""

    def __init__(self, prog: str, description: str):
        super().__init__(prog, description=description, allow_abbrev=False, formatter_class=_Formatter)
        self.add_argument("--version", action="version", version=f"{prog} (tfdialect) {__version__}")

    def parse(self, argv: Sequence[str]) -> Namespace:
        """MLIR lets a switch be given as `-flag=true` or `-flag=false`. The last one counts."""
        words: list[str] = []
        switched_off: dict[str, bool] = {}
        for word in argv:
            flag, equals, value = word.partition("=")
            name = flag.lstrip("-")
            if name == flag or not name[:1].isalpha():
                words.append(word)
                continue
            if (action := self.flag_named(name)) is None:
                self.error(unknown_pass(name, [each.lstrip("-") for each in self._option_string_actions]))
            spelled = f"--{name}" if len(name) > 1 else f"-{name}"
            state = BOOLEANS.get(value.lower() if equals else "true") if action.nargs == 0 else None
            switched_off[action.dest] = state is False and action.const is True
            if state is not False:
                words.append(spelled if state else spelled + equals + value)
        args = self.parse_args(words)
        vars(args).update({name: False for name, is_off in switched_off.items() if is_off})
        return args

    def flag_named(self, name: str) -> Action | None:
        return self._option_string_actions.get(f"--{name}") or self._option_string_actions.get(f"-{name}")

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: error: {message}\n")


def add_plugin_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--load-plugin",
        action="append",
        metavar="FILE.py",
        help="take passes, dialects and ops from this file",
    )


def load_plugins(argv: Sequence[str]) -> None:
    """Before the other arguments are read, since those may name the plug-ins' passes."""
    for word, following in zip(argv, [*argv[1:], ""], strict=False):
        flag, equals, value = word.partition("=")
        if flag in ("-load-plugin", "--load-plugin") and (path := value if equals else following):
            load_plugin(path)
    require_new_names()


def add_print_arguments(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("MLIR text")
    for flag, description in (
        ("--mlir-print-debuginfo", "print locations, which hold the names of nodes"),
        ("--mlir-print-local-scope", "print each location in place, with no aliases"),
        ("--mlir-print-op-generic", "print every op in the generic form"),
        ("--print-for-xdsl", "print text that xDSL's own parser reads exactly"),
    ):
        group.add_argument(flag, action="store_true", help=description)
    group.add_argument(
        "--mlir-elide-elementsattrs-if-larger",
        type=int,
        metavar="N",
        help="leave out the values of constants with more than N elements",
    )


def print_options(args: Namespace) -> PrintOptions:
    return PrintOptions(
        debug_info=args.mlir_print_debuginfo,
        local_scope=args.mlir_print_local_scope,
        generic=args.mlir_print_op_generic,
        for_xdsl=args.print_for_xdsl,
        elide_above=args.mlir_elide_elementsattrs_if_larger,
    )


def report(diagnostic: Diagnostic) -> None:
    status.hide()
    with suppress(OSError):  # There is nowhere else to say it. The exit status still tells.
        print(diagnostic.render(SOURCES), file=sys.stderr, flush=True)


class _Stopped(BaseException):
    """A signal asks the process to end. On the way out, partial files are removed."""


def _stop(number: int, _: object) -> NoReturn:
    signal.signal(number, signal.SIG_IGN)
    raise _Stopped(number)


def _status_of(command: Callable[[], int]) -> int:
    try:
        for number in signal.Signals:
            if number.name in ("SIGINT", "SIGTERM", "SIGHUP") and signal.getsignal(number) != signal.SIG_IGN:
                signal.signal(number, _stop)
        with handling_warnings(report), room_for_nesting():
            code = command()
        sys.stdout.flush()
        return code
    except CompileError as error:
        for diagnostic in error.diagnostics:
            report(diagnostic)
    except BrokenPipeError:
        return _BROKEN_PIPE
    except OSError as error:
        report(Diagnostic("error", f"{error.filename}: {error.strerror}" if error.filename else str(error)))
    except MemoryError:
        report(Diagnostic("error", "out of memory"))
    except RecursionError:
        report(Diagnostic("error", "the input nests too deeply for this version of Python"))
    except _Stopped as stop:
        return 128 + stop.args[0]
    return 1


def run_command(command: Callable[[], int]) -> NoReturn:
    """Run a command's body, and end the process with its status."""
    status.start()
    code = _status_of(command)
    status.hide()
    os._exit(code)  # Taking a large module apart takes as long as reading it.
