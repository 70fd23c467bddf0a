"""What sets a cluster of numeric rows apart."""

from collections.abc import Sequence

import numpy as np

from wenju.arrays.kernels import Floats

_NOTABLE = 0.5  # standard deviations from a column's mean; a smaller difference is not worth naming
_MOST_TRAITS = 5


def traits(profile: Floats, columns: Sequence[str]) -> list[str]:
    """Describe a cluster in phrases such as "assists high", the most marked first.

    `profile` is the distance of its centre from each column's mean, in standard deviations.
    """
    order = np.argsort(-np.abs(profile), kind="stable")[:_MOST_TRAITS]
    notable = [column for column in order if abs(profile[column]) >= _NOTABLE]
    return [f"{columns[c]} {'high' if profile[c] > 0 else 'low'}" for c in notable] or ["near average"]
