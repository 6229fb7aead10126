"""The commands' entry points. They import nothing slow until an interrupt would end the process quietly."""

import gc
import os
import signal
import sys
from collections.abc import Callable
from functools import partial
from importlib import import_module


def _start(command: str) -> None:
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    # A stream that was closed stays unusable, but its number must not go to a file that we open.
    for name, flags in ("stdin", os.O_WRONLY), ("stdout", os.O_RDONLY), ("stderr", os.O_WRONLY):
        if getattr(sys, name) is None:
            setattr(sys, name, os.fdopen(os.open(os.devnull, flags), "r" if name == "stdin" else "w"))
    # NumPy's idle threads spin from the moment it is imported. Only running a model has work for them.
    blas = ("OPENBLAS_THREAD_TIMEOUT", "4") if command == "tf_run" else ("OPENBLAS_NUM_THREADS", "1")
    os.environ.setdefault(*blas)
    gc.disable()  # Imports and the IR make many objects that stay alive. Scanning them can double the time.
    import_module(f".{command}", __package__).main()


tf_opt: Callable[[], None] = partial(_start, "tf_opt")
tf_mlir_translate: Callable[[], None] = partial(_start, "tf_mlir_translate")
tf_rescue: Callable[[], None] = partial(_start, "tf_rescue")
tf_run: Callable[[], None] = partial(_start, "tf_run")
