"""What sets a cluster of numeric rows apart."""

from collections.abc import Sequence

import numpy as np

from wenju.arrays.kernels import Floats

_NOTABLE = 0.5  # standard deviations
_MOST = 5


def traits(profile: Floats, columns: Sequence[str]) -> list[str]:
    """Such as "assists high", from the centre's distance to each column's mean, in standard deviations."""
    order = np.argsort(-np.abs(profile), kind="stable")[:_MOST]
    notable = [column for column in order if abs(profile[column]) >= _NOTABLE]
    return [f"{columns[c]} {'high' if profile[c] > 0 else 'low'}" for c in notable] or ["near average"]
