"""A dense embedding of sparse, non-negative rows, in which groups are round and far apart."""

import numpy as np
from scipy.sparse import csr_array

from wenju.arrays import sparse
from wenju.arrays.kernels import Floats
from wenju.runtime import threads

DAMPING = 10.0  # keeps rare columns and short rows from claiming directions of their own
ITERATIONS = 6  # more would settle the last directions better, at two sparse products each
TAPER = 2.0  # the last 1 / TAPER of the directions fade out
_ROWS_PER_TASK = 2_500  # of a dense product; it is fixed, so that sums don't depend on the number of threads
_SPARE_DIRECTIONS = 4  # subspace iteration converges faster with a few more directions than are kept


def embed(matrix: csr_array, dimensions: int, random: np.random.Generator) -> Floats:
    """Return a dense unit row for each row, from the leading singular vectors, weighted by their values.

    The vectors are found by subspace iteration.
    """
    row_mass, column_mass = sparse.row_sums(matrix)[0], sparse.column_sums(matrix)[0]
    balanced = sparse.scaled(matrix, _damped(row_mass), _damped(column_mass))
    transposed = balanced.T.tocsr()
    padded = -(-(dimensions + _SPARE_DIRECTIONS) // 16) * 16  # a multiple of 16 fills the vector registers
    width = min(padded, *matrix.shape)
    basis = random.standard_normal((matrix.shape[0], width), np.float32)
    for _ in range(ITERATIONS):
        image = sparse.multiply(balanced, sparse.multiply(transposed, basis))
        values, basis = _orthonormal(image)
    # The last directions are the least settled; fading them out keeps the random start from mattering.
    fade = np.minimum(1, TAPER * (1 - np.arange(min(dimensions, width)) / dimensions))
    return sparse.unit_rows(basis[:, :dimensions] * (np.sqrt(values[:dimensions]) * fade).astype(np.float32))


def _damped(mass: Floats) -> Floats:
    """The factor for each row or column: smaller for heavy ones, and 1 for one of average mass."""
    return np.sqrt((1 + DAMPING) * mass.mean() / (mass + DAMPING * mass.mean()))


def _orthonormal(vectors: Floats) -> tuple[Floats, Floats]:
    """Singular values and left vectors, largest first. Directions lost in rounding become zero."""
    rows = len(vectors)
    products = threads.over_rows(
        lambda start, stop: vectors[start:stop].T @ vectors[start:stop], rows, _ROWS_PER_TASK
    )
    squares, rotation = np.linalg.eigh(np.sum(products, axis=0, dtype=np.float64))
    values = np.sqrt(np.where(squares > 1e-7 * squares[-1], squares, 0))[::-1]
    rotation, basis = (
        (rotation[:, ::-1] * sparse.reciprocal(values)).astype(np.float32),
        np.empty_like(vectors),
    )
    threads.over_rows(
        lambda start, stop: np.matmul(vectors[start:stop], rotation, out=basis[start:stop]),
        rows,
        _ROWS_PER_TASK,
    )
    return values, basis
