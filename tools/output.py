"""Writes output so that a failure at any point leaves the old file as it was."""

import os
import shutil
import sys
from pathlib import Path

from .progress import status


def write_bytes(path: str | os.PathLike[str] | None, data: bytes) -> None:
    """None and `-` are standard output."""
    if path is None or path == "-":
        status.hide()
        sys.stdout.flush()
        sys.stdout.buffer.write(data)
        return
    if Path(path).exists() and not Path(path).is_file():  # A device or a pipe cannot be replaced.
        Path(path).write_bytes(data)
        return
    target = Path(path).resolve()
    partial = target.with_name(f".{target.name[:100]}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        if target.exists():
            shutil.copymode(target, partial)
        partial.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror, os.fspath(path)) from None
    finally:
        partial.unlink(missing_ok=True)
