"""How well clusters agree with known classes."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray


class Agreement(NamedTuple):
    """Scores against known classes. Unassigned documents count as one more cluster, which is never right."""

    nmi: float
    ari: float
    accuracy: float  # under the best one-to-one pairing of clusters with classes
    classes: list[str]
    clusters: list[int]
    confusion: NDArray[np.int64]  # (classes, clusters)


def agreement(truth: Sequence[str], labels: NDArray) -> Agreement:
    from scipy.optimize import linear_sum_assignment
    from sklearn import metrics

    classes = sorted(set(truth))
    code_of = {name: code for code, name in enumerate(classes)}
    codes = [code_of[name] for name in truth]
    clusters, confusion = np.unique(labels), metrics.cluster.contingency_matrix(codes, labels)
    assigned = confusion[:, clusters >= 0]
    accuracy = assigned[linear_sum_assignment(assigned, maximize=True)].sum() / len(labels)
    nmi, ari = metrics.normalized_mutual_info_score(codes, labels), metrics.adjusted_rand_score(codes, labels)
    return Agreement(float(nmi), float(ari), float(accuracy), classes, clusters.tolist(), confusion)
