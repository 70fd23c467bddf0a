"""Notices and progress, on standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from wenju.output.terminal import printable
from wenju.runtime.notices import log


class _Messages(logging.Handler):
    """Prints notices; on a terminal, also shows progress beside a spinner."""

    def __init__(self) -> None:
        super().__init__()
        self.status: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.levelno > logging.DEBUG:
            print(message, file=sys.stderr)
        elif sys.stderr.isatty():
            if self.status is None:
                from rich.console import Console

                self.status = Console(stderr=True, markup=False).status(message)
                self.status.start()
            self.status.update(message)

    def flush(self) -> None:
        if self.status is not None:
            self.status.stop()
            self.status = None


_messages = _Messages()


def end_progress() -> None:
    """Call it before printing results."""
    _messages.flush()


@contextmanager
def listening(quiet: bool) -> Iterator[None]:
    with ExitStack() as stack:
        if not quiet:
            stack.callback(log.setLevel, log.level)
            stack.callback(log.removeHandler, _messages)
            stack.callback(end_progress)
            log.setLevel(logging.DEBUG)
            log.addHandler(_messages)
        yield


@contextmanager
def quiet_about_closed_pipes() -> Iterator[None]:
    """A reader such as `head` may stop listening; that is no fault."""
    try:
        yield
        sys.stdout.flush()
    except BrokenPipeError:
        abandon_output()


def abandon_output() -> None:
    """Or Python's last flush would fail again, with a traceback."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
