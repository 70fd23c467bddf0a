"""What a run tells its user on the way. The command line listens; a library call is silent unless logged."""

import logging

log = logging.getLogger("wenju")


def notice(message: str) -> None:
    """Say one line that the user should read."""
    log.info(message)


def progress(message: str) -> None:
    """Say what the run is doing now; the next such message replaces it."""
    log.debug(message)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
