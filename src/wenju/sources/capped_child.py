"""The script that `capped` starts. Its arguments are a parser's script, and the paths to import from.

It answers each pickled file with the parser's pickled messages, then None. A fault is the message
("error", (the exception's name, its text)). Neither script imports wenju, so that they start quickly.
"""

import os
import pickle
import sys
from importlib.machinery import SourceFileLoader
from types import ModuleType
from typing import Any


def send(message: Any) -> None:
    pickle.dump(message, sys.stdout.buffer)
    sys.stdout.buffer.flush()


def serve(script: str) -> None:
    parser = ModuleType("parser")
    SourceFileLoader("parser", script).exec_module(parser)
    send(os.getpid())
    while sys.stdin.buffer.peek():  # type: ignore[union-attr]
        try:
            for message in parser.parse(pickle.load(sys.stdin.buffer)):
                send(message)
        # A panic in a Rust library is raised as a BaseException.
        except BaseException as error:
            send(("error", (type(error).__name__, str(error))))
        send(None)


if __name__ == "__main__":
    sys.path[:] = sys.argv[2:]
    serve(sys.argv[1])
