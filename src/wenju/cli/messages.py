"""Notices and progress on standard error, and what to do when a standard stream is closed."""

import errno
import logging
import os
import stat
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, TextIO

from wenju.runtime.notices import log
from wenju.runtime.terminal import printable


class _Messages(logging.Handler):
    """Prints notices; on a terminal, also shows progress beside a spinner."""

    def __init__(self) -> None:
        super().__init__()
        self.status: Any = None

    def emit(self, record: logging.LogRecord) -> None:
        message = printable(record.getMessage())
        if record.levelno > logging.DEBUG:
            tell(message)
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


def tell(line: str) -> None:
    """Print on standard error. If that is closed, the line is lost and the work goes on."""
    try:
        print(line, file=sys.stderr, flush=True)
    except OSError:
        _abandon(sys.stderr)


def end_progress() -> None:
    """Stop the spinner, so that it does not run into the results that are printed next."""
    _messages.flush()


@contextmanager
def listening(quiet: bool) -> Iterator[None]:
    """Show the library's notices and progress while the block runs, unless `quiet`."""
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
    """End the block without an error if the output's reader, such as `head`, stops listening."""
    try:
        yield
        sys.stdout.flush()
    except OSError as error:
        if not _is_closed_pipe(error):
            raise
        abandon_output()


def _is_closed_pipe(error: OSError) -> bool:
    if sys.platform == "win32" and error.errno == errno.EINVAL and error.filename is None:
        return stat.S_ISFIFO(
            os.fstat(sys.stdout.fileno()).st_mode
        )  # Windows reports a closed pipe as EINVAL.
    return isinstance(error, BrokenPipeError)


def abandon_output() -> None:
    _abandon(sys.stdout)


def _abandon(stream: TextIO) -> None:
    """Redirect the stream to the null device, or Python's last flush would fail with a traceback."""
    with suppress(OSError):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def open_missing_streams() -> None:
    """Put the null device in place of each standard stream that the caller closed, as `>&-` does.

    In this order each gets its usual descriptor, which would otherwise go to one of the user's files.
    """
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            descriptor = os.open(os.devnull, os.O_RDWR)
            setattr(sys, name, os.fdopen(descriptor, mode, encoding="utf-8", closefd=False))
