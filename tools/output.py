"""Writes output so that a failure at any point leaves the old file as it was."""

import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from .progress import status

SEPARATORS = ("/", os.sep)
_OPEN_STREAM = re.compile(r"/dev/(std(out|err)|fd/\d+)|/proc/\w+/fd/\d+")


def write_bytes(path: str | os.PathLike[str] | None, data: bytes | Iterable[bytes]) -> None:
    """None and `-` are standard output. Only a file that can be replaced gets parts before all are made."""
    parts = [data] if isinstance(data, bytes) else data
    if path is None or path == "-":
        status.hide()
        sys.stdout.flush()
        with open(
            sys.stdout.fileno(), "wb", closefd=False
        ) as stream:  # An unbuffered one may write only part.
            stream.writelines(list(parts))
        return
    with suppress(FileNotFoundError):
        if not stat.S_ISREG(os.stat(path).st_mode) or _OPEN_STREAM.fullmatch(os.path.abspath(path)):
            with open(path, "ab") as stream:  # A device, a pipe or a redirection cannot be replaced.
                stream.writelines(list(parts))
            return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
    try:
        with partial.open("wb") as stream:
            stream.writelines(parts)
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
