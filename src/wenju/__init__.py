"""Cluster Chinese and English documents into named groups."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wenju.api import cluster, dupes, editing, load, similar, stories, table, vectorize
    from wenju.clustering import Clustering
    from wenju.estimators import KMeans, Vectorizer
    from wenju.runtime.errors import InputError, UsageError, WenjuError
    from wenju.tokens.tokenizer import segment

__all__ = [
    "Clustering",
    "InputError",
    "KMeans",
    "UsageError",
    "Vectorizer",
    "WenjuError",
    "cluster",
    "dupes",
    "editing",
    "load",
    "segment",
    "similar",
    "stories",
    "table",
    "vectorize",
]

# Each name is imported on first use, so that `wenju --help` loads no numeric library.
_HOMES = {
    "KMeans": "estimators",
    "Vectorizer": "estimators",
    "segment": "tokens.tokenizer",
    **dict.fromkeys(("InputError", "UsageError", "WenjuError"), "runtime.errors"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'wenju' has no attribute {name!r}")
    return getattr(import_module(f"wenju.{_HOMES.get(name, 'api')}"), name)


def __dir__() -> list[str]:
    return __all__
