import io
import sys
from types import SimpleNamespace

import pytest

from wenju.sources import Document, Note, ReadOptions, Skipped, plan


def _read(inputs, **options):
    items = [item for share in plan(inputs, ReadOptions(**options)) for item in share.read()]
    documents = [item for item in items if isinstance(item, Document)]
    return SimpleNamespace(
        documents=documents,
        ids=[document.id for document in documents],
        texts=[document.text for document in documents],
        skipped={item.source: item.reason for item in items if isinstance(item, Skipped)},
        notes=" ".join(item.message for item in items if isinstance(item, Note)),
    )


@pytest.fixture(scope="session")
def read():
    return _read


@pytest.fixture
def save(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return write


@pytest.fixture
def pipe(monkeypatch):
    return lambda data: monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(data)))
