"""The numeric side of stories: the bounded search, the linking, and the cut."""

import numpy as np
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse import csr_array, random_array
from scipy.spatial.distance import squareform

from wenju.arrays.sparse import unit_rows
from wenju.neighbors import near
from wenju.neighbors.linking import Graph, Groups, link
from wenju.neighbors.near import Dated, heaviest, heaviest_means, near_matches
from wenju.neighbors.near_kernels import APART_DAYS, SAME_DAYS
from wenju.neighbors.stories import Placer, centre_scores, find_stories, shortened
from wenju.runtime import threads


def random_rows(count, columns, density, seed):
    return unit_rows(random_array((count, columns), density=density, rng=seed, dtype=np.float32).tocsr())


def planted(sizes, seed=0, columns=20_000, pool=12, drawn=8, noise=6):
    """Shuffled rows that each draw from their story's own columns, and their true labels."""
    rng = np.random.default_rng(seed)
    truth = rng.permutation(np.repeat(np.arange(len(sizes)), sizes))
    pools = rng.integers(columns, size=(len(sizes), pool))
    own = rng.permuted(pools[truth], axis=1)[:, :drawn]
    indices = np.hstack([own, rng.integers(columns, size=(len(truth), noise))])
    weights = rng.uniform(0.8, 1.2, indices.size).astype(np.float32)
    rows = csr_array((weights, (np.arange(indices.size) // (drawn + noise), indices.ravel())))
    return shortened(unit_rows(rows)), truth


def partition(labels):
    """The groups of two or more."""
    groups = (np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0]))
    return {tuple(group) for group in groups if len(group) > 1}


def undated(rows):
    return Dated(rows, np.full(rows.shape[0], np.nan, np.float32))


@pytest.mark.parametrize("seed", range(3))
def test_heaviest_means_agree_with_dense_arithmetic(seed):
    rows, labels = random_rows(60, 40, 0.2, seed), np.random.default_rng(seed).permutation(60) % 17
    means, squares = heaviest_means(rows, labels, 5)
    for label in range(17):
        mean = rows.toarray()[labels == label].mean(axis=0)
        best = np.argsort(-mean)[:5]
        assert means[[label]].indices.tolist() == best.tolist()
        assert means[[label]].data == pytest.approx(mean[best], abs=1e-6)
        assert squares[label] == pytest.approx(mean @ mean, abs=1e-6)


@pytest.mark.parametrize("dated", [False, True])
def test_a_small_search_is_exact(dated):
    rows = heaviest(random_rows(150, 200, 0.15, 1), 64)
    days = np.random.default_rng(0).integers(80, size=150).astype(np.float32)
    days[:: 7 if dated else 1] = np.nan
    asked, among, searched = np.arange(0, 150, 2), np.arange(0, 150, 3), Dated(rows, days)
    gaps = np.nan_to_num(abs(days[:, None] - days))
    scores = (rows @ rows.T).toarray() * np.interp(gaps, [SAME_DAYS, APART_DAYS], [1, 0])
    np.fill_diagonal(scores, 0)
    found = near_matches(searched, asked, searched, among, 4)
    assert (found.rows == among[np.argsort(-scores[asked][:, among])[:, :4]]).all()
    assert found.scores == pytest.approx(np.take_along_axis(scores[asked], found.rows, 1), abs=1e-5)


def test_the_bounded_search_finds_the_nearest_with_exact_scores(monkeypatch):
    monkeypatch.setattr(near, "EXACT_ROWS", 0)
    monkeypatch.setattr(near, "POSTINGS_READ", 200)
    rows, _ = planted([3] * 400, columns=1500)
    searched, everyone, scores = undated(rows), np.arange(1200), (rows @ rows.T).toarray()
    np.fill_diagonal(scores, 0)
    found = near_matches(searched, everyone, searched, everyone, 3)
    assert np.mean(found.rows[:, 0] == scores.argmax(axis=1)) > 0.97
    assert found.scores == pytest.approx(np.take_along_axis(scores, found.rows, 1), abs=1e-5)


def complete_graph(rows):
    scores = (rows @ rows.T).tocoo()
    apart = scores.row != scores.col
    return Graph(scores.row[apart], scores.col[apart], scores.data[apart])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("cut", [0.1, 0.2, 0.35])
def test_linking_without_slack_is_average_linkage(seed, cut):
    rows, ones = random_rows(80, 40, 0.12, seed), np.ones(80)
    tree = linkage(squareform(1 - (rows @ rows.T).toarray(), checks=False).clip(0), "average")
    found = link(complete_graph(rows), Groups(ones, ones, cut * ones, ones < 0), slack=0)
    assert partition(found) == partition(fcluster(tree, 1 - cut, "distance"))


def test_slack_joins_the_halves_of_a_varied_group():
    graph = Graph(np.array([0]), np.array([1]), np.array([0.15], np.float32))
    for cohesion, expected in [(1.0, [0, 1]), (0.3, [0, 0])]:
        groups = Groups(np.full(2, 20.0), np.full(2, cohesion), np.full(2, 0.2), np.zeros(2, np.bool_))
        assert link(graph, groups, slack=0.5).tolist() == expected


@pytest.mark.parametrize("largest", [40, 4000])
def test_stories_of_any_size_are_found_and_the_rest_stay_alone(largest):
    rows, truth = planted([largest, 25, 9, 4, 3, 2] + [1] * 100)
    labels = find_stories(rows).labels
    assert (labels == np.where(truth < 6, truth, -1)).all()


def test_threads_change_nothing():
    rows, _ = planted([5] * 1000, columns=3000)
    with threads.use(1):
        one = find_stories(rows)
    with threads.use(3):
        three = find_stories(rows)
    assert (one.labels == three.labels).all()
    assert one.cut == three.cut


def test_the_cut_rises_where_unrelated_rows_are_alike_by_chance():
    sparse, crowded = (find_stories(planted([1] * 800, columns=columns)[0]) for columns in (50_000, 600))
    assert crowded.cut > sparse.cut + 0.1
    assert np.mean(crowded.labels >= 0) < 0.1


def test_tightness_splits_loose_stories():
    rows, _ = planted([10] * 20, drawn=6)
    placed = [np.mean(find_stories(rows, tightness=value).labels >= 0) for value in (0.7, 2, 4)]
    assert placed[0] == 1 > placed[1] > placed[2]


def test_the_same_rows_months_apart_are_different_stories():
    rows, _ = planted([60])
    season = np.arange(60) % 3
    days = 738_000 + 90.0 * season + np.arange(60) % 5
    assert partition(find_stories(rows, days).labels) == partition(season)
    days[:3] = np.nan  # rows without a day join one of them, and bridge none
    assert partition(find_stories(rows, days).labels[3:]) == partition(season[3:])


def test_a_daily_notice_does_not_chain_through_the_year():
    rows, days = planted([365], drawn=12, noise=1)[0], np.arange(365.0)
    labels = find_stories(rows, days).labels
    assert labels.min() == 0
    assert max(np.ptp(days[labels == label]) for label in np.unique(labels)) < 120


def test_known_stories_keep_their_members_and_never_merge():
    rows, truth = planted([12, 6, 2, 1])
    known = np.full(len(truth), -1)
    known[np.flatnonzero(truth == 0)[:8]] = [4, 4, 4, 4, 7, 7, 7, 7]
    known[truth == 3] = 7
    labels = find_stories(rows, known=known).labels
    assert (labels[known >= 0] == known[known >= 0]).all()
    assert set(labels[truth == 0]) == {4, 7}
    assert (set(labels[truth == 1]), set(labels[truth == 2])) == ({8}, {9})


def test_a_very_long_row_still_matches_its_copy():
    long = random_rows(3, 20_000, 0.3, 0)
    assert find_stories(shortened(long[[0, 1, 2, 0]])).labels.tolist() == [0, -1, -1, 0]


@pytest.mark.parametrize("count", [0, 1, 3, 2500])
def test_empty_rows_stand_alone(count):
    rows = shortened(csr_array((count, 0), dtype=np.float32))
    assert find_stories(rows).labels.tolist() == [-1] * count


def test_scores_are_cosines_with_the_mean_of_the_story():
    rows, labels = random_rows(40, 50, 0.2, 0), np.arange(40) % 5 * 2 - 2
    labels[labels < 0] = -1
    means = np.array([rows.toarray()[labels == label].mean(axis=0) for label in labels])
    cosines = (rows.toarray() * unit_rows(means)).sum(axis=1)
    assert centre_scores(rows, labels) == pytest.approx(np.where(labels < 0, 0, cosines), abs=1e-5)


def test_a_placer_puts_held_out_rows_in_their_stories_unless_months_have_passed():
    rows, truth = planted([20] * 5 + [1] * 60)
    expected = np.where(truth < 5, 3 * truth, -1)
    placer = Placer.of(rows[:100], np.zeros(100), 1, expected[:100])
    assert (placer.place(rows[100:], np.ones(60))[0] == expected[100:]).all()
    assert (placer.place(rows[100:], np.full(60, 90))[0] == -1).all()


def test_a_short_row_between_two_stories_goes_to_the_much_larger_one():
    rows = np.zeros((64, 100), np.float32)
    rows[:60, :3], rows[60:63, 3:6] = 1, 1
    rows[np.arange(63), 10 + np.arange(63)] = 1
    rows[63, [0, 1, 3, 4]] = 1, 1, 1.2, 1.2
    assert find_stories(shortened(unit_rows(csr_array(rows)))).labels.tolist() == [0] * 60 + [1] * 3 + [0]
