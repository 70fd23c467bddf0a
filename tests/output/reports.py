"""Reports and their parts, for tests of the page."""

import numpy as np

from wenju.collection.state import Cluster
from wenju.output.report.building import report_of


def bare_cluster(id, name, size, keywords=(), cohesion=0.5, **rest):
    return Cluster(id, name, size, list(keywords), [], cohesion, **rest)


def whole_report(result):
    return report_of(result._collection, np.arange(len(result.ids)))
