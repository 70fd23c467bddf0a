"""CI runs the tests once with NUMBA_BOUNDSCHECK=1. That shows something only if the checks fire."""

import os
import subprocess
import sys

# A kernel whose helper reads one item past the end of a view. The item exists, so that is safe unchecked.
OVERRUN = """
import numpy as np
from wenju.arrays.hashing import hash_spans
try:
    hash_spans(np.zeros(9, np.uint32)[:4], np.array([0, 5]))
    print("unnoticed")
except IndexError:
    print("caught")
"""


def test_an_overrun_is_caught_though_unchecked_code_is_in_the_cache(tmp_path):
    def outcome(checks):
        environment = os.environ | {"WENJU_CACHE": str(tmp_path), "NUMBA_BOUNDSCHECK": checks}
        return subprocess.check_output([sys.executable, "-c", OVERRUN], env=environment, text=True).strip()

    assert [outcome("0"), outcome("1")] == ["unnoticed", "caught"]
    assert len(list(tmp_path.glob("hash_spans-*"))) == 2
