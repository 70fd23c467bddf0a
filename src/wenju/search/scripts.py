"""Traditional characters and their simplified forms, one for one.

Clustering converts whole phrases. A search cannot: its words must fold the same alone as inside any text.
"""

from functools import cache

import numpy as np

from wenju.tokens.characters import TRADITIONAL, simplified, text_of
from wenju.tokens.jieba_tables import tables


@cache
def script_pairs() -> tuple[str, str]:
    """Two strings of equal length: the traditional characters, and the simplified form of each."""
    # 乾 is not marked as traditional, since simplified text has it too; but 乾燥 must find 干燥.
    traditional = text_of(np.flatnonzero(tables().folding & TRADITIONAL).astype(np.uint32)) + "乾"
    # The blanks keep neighbours from being converted as a phrase.
    return traditional, simplified(" ".join(traditional))[::2]
