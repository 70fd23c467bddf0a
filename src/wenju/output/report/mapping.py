"""Where the documents of a report lie on its map."""

import numpy as np
from numpy.typing import NDArray

from wenju.arrays import sparse
from wenju.collection.state import Collection
from wenju.describe.layout import lay_out
from wenju.output.report.sampling import mapped_clusters
from wenju.search.alike import NEIGHBOURS, neighbours_among
from wenju.search.meaning import finder_for


class Atlas:
    """The vectors and neighbours of the documents at `rows`. Edits to the clusters don't change them."""

    def __init__(self, collection: Collection, rows: NDArray) -> None:
        self.rows = rows
        finder = finder_for(collection.corpus, collection.settings)
        vectors = finder.vectors(rows)
        self._matrix = vectors.matrix
        if collection.settings.has_meaning:
            self.neighbours = finder.neighbours(vectors, NEIGHBOURS)
        else:
            self.neighbours = neighbours_among(self._matrix)

    def places(self, collection: Collection) -> tuple[NDArray, NDArray]:
        """The x and y of each document. They are NaN for one whose cluster is not drawn."""
        clusters = mapped_clusters(collection)
        if not clusters:
            return np.zeros(0), np.zeros(0)
        labels, ids = collection.assignments.labels[self.rows], [cluster.id for cluster in clusters]
        positions = np.where(np.isin(labels, ids), np.searchsorted(ids, labels), -1)
        similarity = collection.similarity
        if similarity is None:  # It is not saved for stories, which can number many thousands.
            centres = sparse.unit_rows(sparse.group_sums(self._matrix, positions, len(ids)))
            similarity = (centres @ centres.T).toarray()
        points = lay_out(positions, similarity, self.neighbours.rows).round(2)
        return points.real.copy(), points.imag.copy()
