"""Kernels run as machine code from the cache, and take their arguments as Python would."""

import subprocess
import sys
from typing import Any, NamedTuple

import numpy as np
import pytest
from support import NEWS

from wenju.runtime.compiled import kernel

EVERY_KIND_OF_RUN = """
import sys, numpy as np, wenju
news, out = sys.argv[1:]
wenju.cluster(news).save(out)
wenju.stories(news), wenju.dupes(news), wenju.similar(out, text="银行"), wenju.segment("经济增长", "bimm")
wenju.table(np.arange(60.0).reshape(20, 3), 2)
print("numba" in sys.modules)
"""


def test_a_second_run_finds_every_kernel_in_the_cache(tmp_path):
    def imports_numba(name):
        command = [sys.executable, "-c", EVERY_KIND_OF_RUN, NEWS, tmp_path / name]
        return subprocess.check_output(command, text=True).strip()

    imports_numba("first")
    assert imports_numba("second") == "False"


class Scaling(NamedTuple):
    factor: float
    bounds: tuple[int, int]
    values: Any


def scale_rows(scaling, negates, scaled):
    first, last = scaling.bounds
    for row in range(first, last):
        for column in range(scaled.shape[1]):
            value = scaling.factor * scaling.values[row, column]
            scaled[row, column] = -value if negates else value
    return first - last


VALUES = np.arange(48).reshape(6, 8)
LAYOUTS = {
    "contiguous": VALUES.astype(np.float32),
    "transposed": VALUES.T,
    "backwards, with gaps": VALUES[::-1, ::3],
    "read-only": np.frombuffer(VALUES.astype(np.uint8).tobytes(), np.uint8).reshape(6, 8),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_kernel_does_what_its_python_function_does(layout, tmp_path, monkeypatch):
    monkeypatch.setattr("wenju.runtime.compiled._fingerprint_of_sources", lambda _: "")
    monkeypatch.setenv("WENJU_CACHE", str(tmp_path))
    scaling = Scaling(np.float32(1.5), (1, np.int32(5)), LAYOUTS[layout])
    expected = np.zeros(scaling.values.shape)
    returned = scale_rows(scaling, np.True_, expected)
    for _ in ("compiled", "loaded"):
        found = np.zeros_like(expected)
        assert kernel(scale_rows)(scaling, np.True_, found) == returned == -4
        assert (found == expected).all()
    assert len(list(tmp_path.glob("scale_rows-*"))) == 1


def clear(values):
    for place in range(len(values)):
        values[place] = 0


def test_a_kernel_may_return_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr("wenju.runtime.compiled._fingerprint_of_sources", lambda _: "")
    monkeypatch.setenv("WENJU_CACHE", str(tmp_path))
    values = np.ones(3)
    assert not kernel(clear)(values) and not values.any()
