"""Vectors to clusters. Each method fits a corpus, and then places, splits and discovers in its own way."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from wenju.methods.base import Method
    from wenju.settings import Settings

_MODULES = {"topics": "topics", "table": "numbers", "stories": "stories"}


def method_for(settings: "Settings") -> "Method":
    """The method for the settings' kind of result. It is imported only now, so that the others are not."""
    return import_module(f"wenju.methods.{_MODULES[settings.kind]}").METHOD
