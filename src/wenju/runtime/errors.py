"""The errors that users can put right. Each message is one line: the cause, then the remedy."""

from collections.abc import Sequence
from importlib import import_module
from numbers import Integral
from types import ModuleType


class WenjuError(ValueError):
    """Base of every error that wenju raises on purpose."""

    exit_code = 1


class InputError(WenjuError):
    """The input cannot be used."""


class UsageError(WenjuError):
    """The call is wrong, whatever the input."""

    exit_code = 2


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ImportError:
        remedy = f"run pip install '.[{extra}]' in wenju's source folder"
        raise InputError(f"{purpose} needs the {extra} extra: {remedy}") from None


def require_choice(option: str, value: object, choices: Sequence[str]) -> None:
    if value not in choices:
        raise UsageError(f"there is no {option} {value!r}: choose from {', '.join(choices)}")


def require_whole(option: str, value: object, least: int) -> None:
    if not isinstance(value, Integral) or int(value) < least:
        raise UsageError(f"{option} must be a whole number, at least {least}, not {value!r}")
