"""Choosing k for tables of numbers, through the default scaling."""

import numpy as np
import pytest
from support import SHARED, needs_shared

import wenju

APART = 7  # the least distance between two centres, in standard deviations


def blobs(seed, columns=None):
    """3 to 6 clear blobs of 15 to 50 rows, Gaussian or uniform, in unlike units; and their number."""
    random = np.random.default_rng(seed)
    k, columns = random.integers(3, 7), columns or random.integers(1, 7)
    while True:
        centres = random.uniform(0, APART * (1.6 * k if columns == 1 else 3.2), (k, columns))
        if np.linalg.norm(centres[:, None] - centres, axis=2)[np.triu_indices(k, 1)].min() >= APART:
            break
    draw = random.normal if seed % 2 else lambda size: random.uniform(-(3**0.5), 3**0.5, size)
    parts = [c + random.uniform(0.6, 1.1) * draw(size=(random.integers(15, 51), columns)) for c in centres]
    return np.vstack(parts) * 10 ** random.uniform(-2, 2, columns), k


def share_found(draws, **options):
    choices = [(wenju.table(rows, **options).choice, k) for rows, k in draws]
    return np.mean([choice.k == k and choice.has_structure for choice, k in choices])


def test_clear_blobs_give_their_number():
    assert share_found(map(blobs, range(60))) >= 0.95


@pytest.mark.parametrize(
    "change",
    [
        lambda rows: np.round(rows / rows.std(axis=0) * 8),
        lambda rows: np.column_stack([rows, 2.54 * rows[:, 0], np.ones(len(rows))]),
        lambda rows: np.repeat(rows, 2, axis=0),
    ],
    ids=["whole numbers", "needless columns", "each row twice"],
)
def test_the_way_that_blobs_are_written_down_does_not_matter(change):
    assert share_found((change(rows), k) for rows, k in (blobs(seed, 2) for seed in range(20))) >= 0.9


@pytest.mark.parametrize("columns", [2, 3, 6])
def test_clear_directions_give_their_number(columns):
    random = np.random.default_rng(columns)
    directions = np.eye(columns) if columns > 2 else np.array([[1, 0], [1, 1], [0, 1]])
    rows = np.repeat(directions, 30, axis=0) + random.normal(0, 0.04, (30 * len(directions), columns))
    rows *= random.uniform(1, 9, (len(rows), 1))
    assert wenju.table(rows, metric="cosine").choice.k == len(directions)


@pytest.mark.parametrize("columns", [1, 2, 5])
@pytest.mark.parametrize("draw", ["normal", "uniform"])
def test_one_small_blob_is_not_shattered(columns, draw):
    choice = wenju.table(getattr(np.random.default_rng(0), draw)(size=(90, columns))).choice
    assert (choice.k <= 4, choice.has_structure) == (True, False)


def test_columns_with_many_zeros_are_not_shattered():
    random = np.random.default_rng(0)
    assert wenju.table(random.exponential(size=(900, 3)) * (random.random((900, 3)) < 0.5)).choice.k <= 8


@pytest.mark.parametrize("shape", [(3, 1), (4, 20), (12, 20), (30, 3)])
@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
def test_tiny_tables_get_finite_scores(shape, metric):
    rows = np.random.default_rng(0).integers(1, 5, shape) + 5 * np.arange(shape[0])[:, None]
    if metric == "cosine" and shape[1] == 1:
        rows = np.column_stack([rows, [1, 9, 40]])
    assert np.isfinite(wenju.table(rows, metric=metric).choice.scores).all()


@needs_shared
@pytest.mark.parametrize(
    ("file", "k"),
    [
        ("cases/three-blobs.txt", 3),
        ("cases/five-segments.csv", 5),
        ("data/tables/s1.csv", 15),
        ("data/tables/s3.csv", 15),
        ("data/tables/unbalance.csv", 8),
        ("data/tables/a3.csv", 50),
        ("data/tables/birch1.csv", 100),
    ],
)
def test_known_tables_give_their_number(file, k):
    is_csv = file.endswith("csv")
    rows = np.loadtxt(SHARED / file, delimiter="," if is_csv else None, skiprows=int(is_csv))
    assert wenju.table(rows[:, :2]).choice.k == k
