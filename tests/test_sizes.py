"""Subjects of unequal size, and seeds that take only what is theirs."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from support import NEWS, groups, topics, word

import wenju
from wenju.kmeans import seeded, sizes


def lopsided(slices=4, rows=120, small=(70, 60, 50)):
    """One subject of several look-alike slices, and small subjects. All share some everyday words."""
    rng = random.Random(0)

    def words(pool, count, among):
        return [word(100 * pool + n) for n in rng.sample(range(among), count)]

    texts = [words(1, 5, 25) + words(10 + n % slices, 5, 25) for n in range(slices * rows)]
    texts += [words(30 + subject, 8, 40) for subject, size in enumerate(small) for _ in range(size)]
    truth = np.repeat(np.arange(1 + len(small)), [slices * rows, *small])
    return [" ".join(text + words(2, 3, 60)) for text in texts], truth


def test_a_large_subject_is_one_cluster_and_small_ones_keep_theirs(monkeypatch):
    texts, truth = lopsided()
    lines = []
    assert groups(wenju.cluster(texts, 4, trace=lines.append).labels) == groups(truth)
    assert any("regrouping" in line for line in lines)
    monkeypatch.setattr(sizes, "MOST_CLUSTERS", 0)
    assert groups(wenju.cluster(texts, 4).labels) != groups(truth)


def test_a_lopsided_result_is_the_same_in_any_order_and_assign_reproduces_it(tmp_path):
    texts, _ = lopsided(rows=500)
    texts += topics(1, 150, 3, 60, first=0)[0] + [
        f"{word(200 + n % 60)} {word(n % 7 + 3000)}" for n in range(99)
    ]
    result = wenju.cluster(texts, 5, jobs=1)
    assert (wenju.cluster(texts[::-1], 5, jobs=2).labels[::-1] == result.labels).all()
    result.save(tmp_path / "out")
    assert (wenju.load(tmp_path / "out").assign(texts).labels == result.labels).all()


def test_a_document_in_doubt_goes_to_the_large_cluster(monkeypatch):
    texts, _ = lopsided()
    rng = random.Random(1)
    vague = [" ".join(word(200 + n) for n in rng.sample(range(60), 5)) for _ in range(200)]
    taken = (wenju.cluster(texts, 4).assign(vague).labels == 0).sum()
    monkeypatch.setattr(sizes, "OFFSET_SHARE", 0.0)
    assert taken > (wenju.cluster(texts, 4).assign(vague).labels == 0).sum() + 20


def test_even_clusters_get_no_offsets():
    assert not sizes.size_offsets(np.array([30.0, 25, 25, 20]), 0.2).any()
    assert np.diff(sizes.size_offsets(np.array([70.0, 20, 10]), 0.2)).max() < 0


def mean_cosine(first, second):
    return np.mean([a @ b for a in first for b in second if a is not b])


@given(st.integers(0, 1000))
def test_likeness_is_the_mean_cosine_between_over_those_within(seed):
    random = np.random.default_rng(seed)
    rows, labels = random.random((18, 7)), random.permutation(np.repeat([0, 1, 2], [9, 6, 3]))
    members = [list(rows[labels == group]) for group in range(3)]
    means = np.array([[mean_cosine(first, second) for second in members] for first in members])
    likeness = means / np.sqrt(np.outer(np.diag(means), np.diag(means)))
    measured = sizes._measured(csr_array(rows), labels)
    assert measured.likeness_to(1) == pytest.approx(likeness[1])
    assert measured.likeness() == pytest.approx(likeness[labels][:, labels][labels != labels[:, None]].mean())


@given(st.integers(0, 1000))
def test_each_move_is_scored_as_if_it_had_been_made(seed):
    random = np.random.default_rng(seed)
    pieces = sizes.Groups.of(csr_array(random.random((28, 9))), np.arange(28) % 7)
    clusters = random.permutation([0, 0, 0, 1, 1, 2, 2])
    scored = sizes._likeness_after_joining(*sizes._with_each_piece_apart(pieces, clusters))
    piece, (first, second) = random.integers(7), random.permutation(4)[:2]
    clusters[piece] = 3
    clusters[clusters == first] = second
    made = pieces.joined(np.unique(clusters, return_inverse=True)[1])
    assert scored[piece, first, second] == pytest.approx(made.likeness())


def with_subject_words(count=5, rows=80):
    """A third of the texts of each topic use its word."""
    texts, truth = topics(count, rows, 8, 40)
    names = ["tennis", "banking", "cookery", "sailing", "opera"]
    return [f"{text} {names[truth[n]] * (n % 3 == 0)}" for n, text in enumerate(texts)], np.array(truth)


def test_a_seed_takes_its_subject_and_free_clusters_take_the_rest(notices):
    texts, truth = with_subject_words()
    for k in (None, 5):
        labels = wenju.cluster(texts, k, seed_words={"sport": "tennis", "money": "banking"}).labels
        assert ((labels < 2) == (truth < 2)).all()
        assert (labels[truth < 2] == truth[truth < 2]).all()
    assert "free clusters for the documents that belong to no seed" in notices.text


def test_a_seed_document_takes_only_its_subject():
    result = wenju.cluster(NEWS, seed_docs=["财经/01.txt"])
    assert {name[:2] for name, label in zip(result.ids, result.labels, strict=True) if label == 0} == {"财经"}


@pytest.mark.parametrize("options", [{"k": 2}, {"method": "classic"}])
def test_as_many_clusters_as_seeds_take_every_document(options):
    texts, _ = with_subject_words()
    texts = [f"{text} today" for text in texts]
    result = wenju.cluster(texts, seed_words={"sport": "tennis", "money": "banking"}, **options)
    assert set(result.labels) == {0, 1}


def test_no_cluster_is_added_when_the_seeds_cover_everything():
    texts, truth = with_subject_words(3)
    result = wenju.cluster(texts, seed_words={name: name for name in ("tennis", "banking", "cookery")})
    assert (result.labels == truth).all()


@pytest.mark.parametrize("options", [{}, {"k": 4}, {"sample_size": 900}])
def test_a_seed_that_names_a_detail_takes_just_the_documents_that_mention_it(options):
    texts, _ = topics(3, 400, 12, 60)
    mentions = np.arange(1200) % 19 == 0
    texts = [f"{text} {'invoice' * mention}" for text, mention in zip(texts, mentions.tolist(), strict=True)]
    result = wenju.cluster(texts, seed_words={"bills": "invoice"}, **options)
    assert ((result.labels == 0) == mentions).all()
    assert (result.assign([f"{texts[1]} invoice", f"{texts[1]} {word(7)}"]).labels == 0).tolist() == [
        True,
        False,
    ]


@given(st.integers(0, 1000))
def test_no_offset_sorts_more_rows_rightly(seed):
    random = np.random.default_rng(seed)
    members = np.arange(30) < 8
    scores = random.random((30, 3)) + np.outer(members, [0.8, 0, 0])

    def right(offset):
        return np.count_nonzero(((scores + np.array([offset, 0, 0])).argmax(axis=1) == 0) == members)

    assert right(seeded.literal_offset(scores, members, 0)) >= max(map(right, np.linspace(-1, 1, 101)))


@given(st.integers(0, 1000), st.integers(3, 40), st.integers(1, 3), st.integers(0, 4))
def test_any_small_pile_gives_each_seed_a_cluster_and_as_many_as_were_asked_for(seed, rows, count, extra):
    rng = random.Random(seed)
    texts = [
        f"{word(n % 3)} {word(50 + n)} " + " ".join(map(word, rng.sample(range(3, 25), 3)))
        for n in range(rows)
    ]
    k = min(count + extra, rows) if extra else None
    seeds = {"seed_words": {str(n): word(n) for n in range(1, count)}, "seed_docs": ["1"]}
    result = wenju.cluster(texts, k, **seeds)
    assert result.labels[0] == count - 1
    assert len(result.clusters) == k if k else len(result.clusters) >= count
