"""Each step of `auto` earns its place, and its kernels agree with plain versions."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn.metrics import adjusted_rand_score
from support import topics, word

import wenju
from wenju.arrays import sparse
from wenju.kmeans import choice, kernels, mixture
from wenju.kmeans import topics as method
from wenju.kmeans.lloyd import Loop
from wenju.kmeans.points import Points, RecallingPoints


def random_rows(random, rows=24, columns=11):
    values = random.random((rows, columns)) * (random.random((rows, columns)) < 0.5)
    values[np.arange(rows), random.integers(columns, size=rows)] = 1
    return sparse.unit_rows(csr_array(values.astype(np.float32)))


def plain_scores(rows, labels, row, k, size_weight):
    """The log likelihood of a row in each cluster, counted afresh without it."""
    prior = rows.sum(axis=0) ** mixture.PRIOR_POWER + 1e-9
    prior *= mixture.SMOOTHING * len(rows) / k / prior.sum()
    scores = []
    for cluster in range(k):
        members = rows[(labels == cluster) & (np.arange(len(rows)) != row)]
        words = members.sum(axis=0) + prior
        size = max(len(members), mixture.SMALL_CLUSTER * len(rows) / k)
        scores.append(
            rows[row] @ np.log(words / words.sum()) + size_weight * np.linalg.norm(rows[row]) * np.log(size)
        )
    return np.array(scores)


@given(st.integers(0, 1000), st.integers(2, 9), st.sampled_from([0, 0.7]))
def test_a_sweep_moves_each_row_to_its_likeliest_cluster(seed, k, size_weight):
    random = np.random.default_rng(seed)
    rows = mixture.shares(random_rows(random))
    labels = random.permutation(np.minimum(np.arange(24) // 2, k - 1)).astype(np.int32)
    visit, margins = random.permutation(24)[:20].astype(np.int32), np.zeros(24, np.float32)
    swept, state = labels.copy(), mixture._mixture(rows, labels, k, size_weight)
    room, dense = np.empty((3, state.logs.shape[1]), np.float32), rows.toarray().astype(np.float64)

    kernels.sweep(sparse.rows_of(rows), visit, swept, state, False, room, margins)
    assert (swept == labels).all()
    for row in visit[np.bincount(labels)[labels[visit]] > 1]:
        scores = plain_scores(dense, labels, row, k, size_weight)
        lead = scores[labels[row]] - np.delete(scores, labels[row]).max()
        assert margins[row] == pytest.approx(lead, abs=1e-4)

    moved = kernels.sweep(sparse.rows_of(rows), visit, swept, state, True, room, margins)
    assert moved == np.count_nonzero(swept != labels)
    for row in visit:
        if np.count_nonzero(labels == labels[row]) > 1:  # A cluster's last row stays.
            scores = plain_scores(dense, labels, row, k, size_weight)
            assert scores[swept[row]] == pytest.approx(scores.max(), abs=1e-4)
            assert margins[row] == pytest.approx(scores.max() - np.sort(scores)[-2], abs=1e-4)
            labels[row] = swept[row]
    assert (swept == labels).all()


@given(st.integers(0, 1000))
def test_a_held_out_score_is_the_cosine_with_a_centre_made_without_the_row(seed):
    random = np.random.default_rng(seed)
    matrix, labels = random_rows(random), random.permutation(np.arange(24) % 3)
    rows, expected = matrix.toarray().astype(np.float64), []
    for row, label in enumerate(labels):
        centre = rows[(labels == label) & (np.arange(24) != row)].sum(axis=0) ** method.CENTRE_POWER
        expected.append(rows[row] @ centre / np.linalg.norm(centre))
    found = method.held_out_scores(matrix, labels, sparse.group_sums(matrix, labels, 3))
    assert found == pytest.approx(expected, abs=2e-3)


def test_a_column_tells_most_when_one_cluster_alone_uses_it():
    rows = mixture.shares(csr_array(np.array([[1, 1, 0, 0], [1, 0, 1, 0], [1, 0, 0.5, 0.5]] * 2, np.float32)))
    everywhere, in_one, in_two, _ = mixture.information(rows, np.arange(6) % 3, 3)
    assert everywhere < 0.01 < in_two < in_one <= np.log(3)


def mixed(own, own_pool, shared, shared_pool, k=4, rows=600):
    """Texts of a few words of their topic, and others that every topic uses."""
    rng, truth = random.Random(0), np.arange(k * rows) % k

    def text(topic):
        telling = [10_000 * (topic + 1) + n for n in rng.sample(range(own_pool), own)]
        return " ".join(map(word, telling + rng.sample(range(shared_pool), shared)))

    return list(map(text, truth.tolist())), truth


def agreement(texts, truth, **options):
    return adjusted_rand_score(truth, wenju.cluster(texts, len(set(truth)), **options).labels)


def test_refinement_mends_what_the_embedding_gets_wrong(monkeypatch):
    texts, truth = mixed(3, 100, 12, 60)
    with_it = agreement(texts, truth)
    monkeypatch.setattr(mixture, "SWEEPS", 0)
    assert with_it > 0.95
    assert agreement(texts, truth) < 0.5


def test_refinement_that_favours_large_clusters_keeps_vague_rows_in_them():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(3, dtype=np.int32), [800, 100, 100])
    values = (random.random((1000, 100)) < 0.04).astype(np.float32)
    values[np.arange(1000), random.integers(100, size=1000)] = 1
    rows = mixture.shares(csr_array(values))
    kept = [(mixture.refine(rows, labels, 3, Loop(), favours) == 0).sum() for favours in (False, True)]
    assert kept[0] < 500 < 700 < kept[1]


def test_reweighting_lets_one_telling_word_outvote_many_that_tell_nothing(monkeypatch):
    texts, _ = mixed(3, 200, 8, 150)
    asked, wanted = mixed(1, 200, 60, 150, rows=100)

    def right():
        result = wenju.cluster(texts, 4)
        return np.mean(result.assign(asked).labels == result.labels[wanted])

    with_it = right()
    monkeypatch.setattr(method, "INFORMATION_POWER", 0.0)
    assert with_it > 0.98
    assert right() < 0.9


def test_the_pass_over_all_documents_makes_the_centres_that_all_would_make():
    texts, _ = topics(3, 500, 6, 150)
    whole, sampled = (
        wenju.cluster(texts, 3, sample_size=size, weighting="tf", min_df=1) for size in (None, 450)
    )
    assert sampled.scores == pytest.approx(whole.scores, abs=1e-4)


def test_long_texts_lean_to_a_finer_k_and_short_ones_to_a_coarser(monkeypatch):
    def tilt(words):
        texts, _ = topics(4, 60, words, 200)
        leaning = dict(wenju.cluster(texts, "2..8").choice.scores)
        with monkeypatch.context() as patched:
            patched.setattr(choice, "K_POWER_BY_TERMS", {0: 0.0})
            level = dict(wenju.cluster(texts, "2..8").choice.scores)
        return leaning[8] / level[8] - leaning[2] / level[2]

    assert tilt(10) < 0 < tilt(80)


@given(st.integers(0, 1000), st.sampled_from(["euclidean", "cosine"]))
def test_recalled_gains_give_the_same_nearest_centres(seed, metric):
    random = np.random.default_rng(seed)
    points = Points(random.standard_normal((40, 5)), metric)
    recalling, centres = RecallingPoints(points), random.standard_normal((6, 5))
    for _ in range(8):  # Centres move, change places, come and go.
        centres = np.vstack([centres, random.standard_normal((2, 5))])
        centres = random.permutation(centres)[: random.integers(5, 8)]
        for found, expected in zip(recalling.nearest(centres), points.nearest(centres), strict=True):
            assert found == pytest.approx(expected)
