"""Runs a parser in a child process, which is ended if it takes too much memory or time.

A small workbook or PDF can ask its parser for gigabytes, and nothing can stop that inside one process.
"""

import atexit
import math
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Generator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.limits import MB

# The child is checked this often. In this time it can fill only some tens of megabytes.
_WATCH_SECONDS = 0.01
_IDLE_MEMORY = 128 * MB  # A child that holds more after a file is not kept for the next.


class OverLimitError(InputError):
    """The file needs more memory or time than it is allowed."""


class CappedParser:
    """One child process, started on first use and kept for later files.

    `script` defines `parse(data)`, which yields (kind, content) messages. See `capped_child`.
    """

    def __init__(self, script: Path) -> None:
        self._script = script
        self._child: Any = None
        self._usage: Any = None
        # This is the id of the process that started the child, or 0. A fork must start a child of its own.
        self._owner = 0
        self._lock = threading.Lock()
        atexit.register(self._end)

    def messages(
        self, data: bytes, memory: float, seconds: float = math.inf
    ) -> Generator[tuple[str, Any], None, None]:
        """Yield the parser's messages, allowing it `memory` more bytes and `seconds` of CPU time.

        Read them all or close the generator, since other threads wait for the child until then.
        """
        with self._lock:
            if self._owner != os.getpid() or self._child.poll() is not None:
                self._start()
            finished, can_be_kept = threading.Event(), False
            limits = (self._usage.memory_info().rss + memory, _seconds_used(self._usage) + seconds)
            threading.Thread(target=_watch, args=(self._usage, *limits, finished), daemon=True).start()
            try:
                pickle.dump(data, self._child.stdin)
                self._child.stdin.flush()
                while message := pickle.load(self._child.stdout):
                    yield message
                can_be_kept = self._usage.memory_info().rss < _IDLE_MEMORY
            except (EOFError, pickle.UnpicklingError, OSError):
                raise OverLimitError(f"more than {memory / MB:,.0f} MB of memory") from None
            finally:
                finished.set()
                if not can_be_kept:
                    self._end()

    def _start(self) -> None:
        import psutil

        server = Path(__file__).with_name("capped_child.py")
        command = [sys.executable, "-I", "-S", str(server), str(self._script), *sys.path]
        pipe = subprocess.PIPE
        self._child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        self._owner = os.getpid()
        # On Windows a virtual environment's python is only a launcher, so the child says which it is.
        self._usage = psutil.Process(pickle.load(self._child.stdout))

    def _end(self) -> None:
        if self._owner == os.getpid():
            self._owner = 0
            # Closing the pipe to a child that has died raises again.
            with suppress(OSError), self._child:
                self._child.kill()


def _seconds_used(process: Any) -> float:
    times = process.cpu_times()
    return times.user + times.system


def _watch(process: Any, most_memory: float, most_seconds: float, finished: threading.Event) -> None:
    """Kill the child at a limit. This runs in the parent, since a parser may block the child's threads."""
    import psutil

    with suppress(psutil.Error):
        while not finished.wait(_WATCH_SECONDS):
            if process.memory_info().rss > most_memory or (
                most_seconds < math.inf and _seconds_used(process) > most_seconds
            ):
                process.kill()
