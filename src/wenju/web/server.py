"""Listen on this machine only, behind a random token."""

import errno
import logging
import os
import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

from werkzeug.serving import WSGIRequestHandler, make_server

from wenju.runtime.errors import InputError
from wenju.web.app import make_app
from wenju.web.session import Session

_LOOPBACK = "127.0.0.1"
_STOP_SECONDS = 0.1  # The server checks this often whether it should stop.


class Addresses(NamedTuple):
    page: str
    # This address works only once. The browser is started with it, as other users can read a command line.
    first_visit: str


class _QuietHandler(WSGIRequestHandler):
    def log(self, *_: object) -> None:
        """Log nothing, since a log of requests would hold the token."""


@contextmanager
def serving(path: Path, port: int = 0, jobs: int | None = None) -> Iterator[Addresses]:
    """Serve a saved result while the block runs. Port 0 is any that is free."""
    with _listening(port) as listener, closing(Session(path, jobs)) as session:
        port, token, ticket = listener.getsockname()[1], secrets.token_urlsafe(24), secrets.token_urlsafe(24)
        app = make_app(session, port, token, ticket)
        app.logger = logging.Logger(
            __name__
        )  # A logger outside wenju's, so that faults go to standard error.
        server = make_server(_LOOPBACK, port, app, True, request_handler=_QuietHandler, fd=listener.fileno())
        threading.Thread(target=server.serve_forever, args=[_STOP_SECONDS], daemon=True).start()
        threading.Thread(target=session.prepare, daemon=True).start()
        try:
            yield Addresses(f"http://{_LOOPBACK}:{port}/{token}/", f"http://{_LOOPBACK}:{port}/{ticket}")
        finally:
            server.shutdown()
            app.logger.disabled = True  # Requests that are still running will fail as Python shuts down.


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((_LOOPBACK, port))
    except OSError as error:
        cause = "it is in use" if error.errno == errno.EADDRINUSE else os.strerror(error.errno or 0).lower()
        raise InputError(f"cannot listen on port {port}: {cause}; give another --port, or none") from None
