"""What a Unix shell does to `*.txt` and `~`, which Windows leaves to each program.

typer does it only when it reads the arguments itself, and then to options' values too: `--exclude *.log`
would exclude the first log in the current folder and read the others.
"""

import glob
import os
from typing import Any

import typer


def expanded(arguments: list[str], app: typer.Typer) -> list[str]:
    group: Any = typer.main.get_command(app)
    command = group.commands.get(arguments[0]) if arguments else None
    if command is None:
        return arguments
    options = [option for option in command.params if option.param_type_name == "option"]
    take_values = {name for option in options if not option.is_flag for name in option.opts}
    result = []
    for before, argument in zip(["", *arguments], arguments, strict=False):
        result += [argument] if before in take_values else _matches(argument)
    return result


def _matches(argument: str) -> list[str]:
    path = os.path.expanduser(argument) if argument.startswith(("~/", "~\\")) else argument  # noqa: PTH111
    pattern = path.replace("[", "[[]")  # on Windows, brackets are only part of a name
    return sorted(glob.glob(pattern, recursive=True)) or [path]  # noqa: PTH207
