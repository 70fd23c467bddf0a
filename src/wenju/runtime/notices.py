"""Messages to the user during a run. The command line shows them; the library only logs them."""

import logging

log = logging.getLogger("wenju")


def notice(message: str) -> None:
    """Say one line that the user should read."""
    log.info(message)


def progress(message: str) -> None:
    """Say what the run is doing now; the next such message replaces it."""
    log.debug(message)


def counted(number: int, noun: str) -> str:
    """The number with its noun, as in "1 word" or "2,000 words"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
