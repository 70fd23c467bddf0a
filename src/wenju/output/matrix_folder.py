"""The folder that `wenju vectorize` writes."""

from pathlib import Path

from scipy.sparse import save_npz

from wenju.output.jsontext import json_bytes
from wenju.represent.vectorizing import Vectors
from wenju.runtime.atomic import new_folder, require_free

_FILES = {"matrix.npz", "vocabulary.txt", "ids.json"}


def check(folder: Path) -> None:
    """Refuse a folder that holds anything but the files of an earlier `vectorize`."""
    require_free(folder, folder.is_dir() and {path.name for path in folder.iterdir()} == _FILES)


def write(vectors: Vectors, folder: Path) -> None:
    with new_folder(folder) as draft:
        save_npz(draft / "matrix.npz", vectors.matrix, compressed=False)
        (draft / "vocabulary.txt").write_bytes("".join(f"{term}\n" for term in vectors.vocabulary).encode())
        (draft / "ids.json").write_bytes(json_bytes(vectors.ids))
