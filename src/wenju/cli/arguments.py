"""Adjustments to the arguments before typer parses them."""

import glob
import os
from itertools import pairwise
from typing import Any

import typer


def expanded(arguments: list[str], app: typer.Typer) -> list[str]:
    """Expand `*.txt` and `~` as a Unix shell does, since Windows leaves that to each program.

    typer would also expand the values of options: `--exclude *.log` would then exclude only the first log
    in the current folder, and read the others.
    """
    take_values = _options_with_values(arguments, app)
    if take_values is None:
        return arguments
    result = []
    for before, argument in pairwise(["", *arguments]):
        result += [argument] if before in take_values else _matches(argument)
    return result


def with_minus_one_as_cluster(arguments: list[str], app: typer.Typer) -> list[str]:
    """Let -1 name the unassigned documents, as it does in the CSV.

    typer would take it for an option, so the options are put first and all else after `--`.
    """
    if "-1" not in arguments or arguments[0] not in ("edit", "show"):
        return arguments
    take_values = _options_with_values(arguments, app) or set()
    end = arguments.index("--") if "--" in arguments else len(arguments)
    options, others = [], []
    for before, argument in pairwise(arguments[:end]):
        if before in take_values or (argument.startswith("-") and argument not in ("-", "-1")):
            options.append(argument)
        else:
            others.append(argument)
    if options and options[-1] in take_values:  # Its value is missing, and `--` must not stand in for it.
        return [arguments[0], *options]
    return [arguments[0], *options, "--", *others, *arguments[end + 1 :]]


def _options_with_values(arguments: list[str], app: typer.Typer) -> set[str] | None:
    """The command's options that are followed by a value, or None if no command is named."""
    group: Any = typer.main.get_command(app)
    command = group.commands.get(arguments[0]) if arguments else None
    if command is None:
        return None
    options = [option for option in command.params if option.param_type_name == "option"]
    return {name for option in options if not option.is_flag for name in option.opts}


def _matches(argument: str) -> list[str]:
    path = os.path.expanduser(argument) if argument.startswith(("~/", "~\\")) else argument  # noqa: PTH111
    pattern = path.replace("[", "[[]")  # On Windows, brackets are ordinary characters of a name.
    return sorted(glob.glob(pattern, recursive=True)) or [path]  # noqa: PTH207
