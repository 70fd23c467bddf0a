"""A run loads the readers of the formats that it meets, and no others."""

import subprocess
import sys

import pytest

from wenju.sources import formats
from wenju.sources.files import kinds

READ_AND_LIST_MODULES = """
import sys
from wenju.sources import ReadOptions, plan
assert [item for share in plan(sys.argv[1], ReadOptions()) for item in share.read()]
print(*sys.modules)
"""
READERS = {module for module, _ in formats._READERS.values()} | {"tables.workbooks", "tables.table"}


@pytest.mark.parametrize(
    ("name", "content", "needed"),
    [
        ("a.txt", "Some words.", {"files.documents"}),
        ("a.jsonl", '{"text": "one"}\n{"text": "two"}\n', {"tables.json_records"}),
        ("a.csv", "id,text\n1,one\n2,two\n", {"tables.readers", "tables.table"}),
    ],
)
def test_only_the_needed_readers_are_imported(save, name, content, needed):
    command = [sys.executable, "-c", READ_AND_LIST_MODULES, save(name, content).parent]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stdout.split()
    assert {module.removeprefix("wenju.sources.") for module in loaded} & READERS == needed


def test_every_extension_has_a_reader_or_a_refusal():
    for kind in set(kinds._KINDS.values()) - {"compressed", *kinds.REFUSALS}:
        assert callable(formats._reader(kind))
