"""One line on a terminal that says what a slow command is doing. A pipe or a quick command gets none."""

import shutil
import sys
import threading
import time

_QUIET_SECONDS = 1.0
_REFRESH_SECONDS = 0.25
_ERASE_LINE = "\r\x1b[K"


class _StatusLine:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._stage: str | None = None
        self._visible = False

    def start(self) -> None:
        if sys.stderr.isatty():
            threading.Thread(target=self._refresh, daemon=True).start()

    def _refresh(self) -> None:
        started = time.monotonic()
        time.sleep(_QUIET_SECONDS)
        while True:
            with self._lock:
                if self._stage is not None:
                    line = f"[{time.monotonic() - started:.0f} s] {self._stage}"
                    print(
                        _ERASE_LINE + line[: shutil.get_terminal_size().columns - 1],
                        end="",
                        file=sys.stderr,
                        flush=True,
                    )
                    self._visible = True
            time.sleep(_REFRESH_SECONDS)

    def show(self, stage: str | None) -> None:
        self._stage = stage

    def hide(self) -> None:
        """Before anything else is printed. The line comes back with the next stage."""
        with self._lock:
            if self._visible:
                print(_ERASE_LINE, end="", file=sys.stderr, flush=True)
            self._stage, self._visible = None, False


status = _StatusLine()
