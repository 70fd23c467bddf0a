"""The command that opens a saved result in the browser."""

import logging
import threading
import time
import webbrowser
from contextlib import suppress
from typing import Annotated

from typer import Option

from wenju.cli import options as o
from wenju.cli.messages import end_progress
from wenju.runtime.errors import import_extra
from wenju.runtime.notices import log, notice


@o.shared(o.JOBS)
def serve(
    saved: o.Saved,
    port: Annotated[
        int,
        Option(min=0, max=65535, help="The port to listen on; any free one by default.", show_default=False),
    ] = 0,
    no_browser: Annotated[
        bool, Option("--no-browser", help="Print the address without opening a browser.")
    ] = False,
    **options: int | None,
) -> None:
    """Search, read and correct a whole saved result in the browser, on this machine only.

    Example: wenju serve out
    """
    import_extra("flask", "serve", "wenju serve")
    from wenju.web.server import serving

    with serving(saved, port, options["jobs"]) as addresses, suppress(KeyboardInterrupt):
        end_progress()
        if log.level == logging.DEBUG:
            log.setLevel(logging.INFO)  # Show no progress: nothing would stop its spinner.
        print(addresses.page, flush=True)
        notice("Whoever has this address can read and change the result. Ctrl-C stops serving.")
        if not no_browser:  # In a thread, since some browsers return only when they are closed.
            threading.Thread(target=webbrowser.open, args=[addresses.first_visit], daemon=True).start()
        while True:
            time.sleep(3600)
