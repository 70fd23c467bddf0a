import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn import cluster, datasets
from sklearn.base import clone
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import groups, news, topics

import wenju

seeds = st.integers(0, 10_000)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([wenju.KMeans(3), wenju.KMeans(3, metric="cosine"), wenju.KMeans(method="classic")])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@given(seeds, st.integers(2, 6), st.booleans())
def test_classic_gives_the_labels_of_scikit_learns_lloyd(seed, k, sparse):
    rows = np.random.default_rng(seed).normal(size=(80, 4))
    theirs = cluster.KMeans(k, init=rows[:k], n_init=1, tol=0).fit(rows)
    ours = wenju.KMeans(k, init=rows[:k], method="classic").fit(csr_array(rows) if sparse else rows)
    assert (ours.labels_ == theirs.labels_).all()
    assert ours.cluster_centers_ == pytest.approx(theirs.cluster_centers_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


@given(
    seeds,
    st.sampled_from(["euclidean", "cosine"]),
    st.sampled_from(["auto", "classic"]),
    st.sampled_from(["kmeans++", "random"]),
)
def test_order_and_threads_do_not_matter_and_no_cluster_is_empty(seed, metric, method, init):
    rows = np.random.default_rng(seed).integers(1, 6, size=(60, 3)).astype(float)
    before, options = rows.copy(), {"metric": metric, "method": method, "init": init}
    first = wenju.KMeans(7, n_jobs=1, **options).fit(rows)
    second = wenju.KMeans(7, n_jobs=3, **options).fit(rows[::-1])
    assert (first.labels_ == second.labels_[::-1]).all()
    assert set(first.labels_) == set(range(7))
    assert (first.transform(rows).argmin(axis=1) == first.predict(rows)).all()
    assert (rows == before).all()


def test_centres_far_from_every_point_still_get_members():
    model = wenju.KMeans(3, init=[[1], [90], [1000]], method="classic").fit([[0], [1], [2], [100]])
    assert set(model.labels_) == {0, 1, 2}
    assert np.isfinite(model.cluster_centers_).all()


def test_swaps_find_every_one_of_many_blobs():
    centres = 10.0 * np.array([(x, y) for x in range(7) for y in range(7)])
    rows, truth = datasets.make_blobs(3000, centers=centres, cluster_std=0.8, random_state=0)
    for state in range(3):
        assert groups(wenju.KMeans(49, random_state=state).fit_predict(rows)) == groups(truth)


def test_a_small_far_group_survives_the_sampled_search():
    random = np.random.default_rng(0)
    rows = np.vstack([random.normal(size=(60_000, 2)), random.normal(size=(3, 2)) + 1e3])
    assert sorted(np.bincount(wenju.KMeans(2).fit_predict(rows))) == [3, 60_000]


def test_float32_rows_far_from_the_origin_are_told_apart():
    rows, truth = datasets.make_blobs(300, centers=[[0, 0], [6, 6]], cluster_std=0.5, random_state=0)
    assert groups(wenju.KMeans(2).fit_predict((rows + 1e6).astype(np.float32))) == groups(truth)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (wenju.Vectorizer(min_df=3, max_df=0.04), TfidfVectorizer(min_df=3, max_df=0.04, sublinear_tf=True)),
        (wenju.Vectorizer(weighting="tf"), CountVectorizer()),
    ],
)
def test_vectors_equal_scikit_learns(ours, theirs):
    texts = [f"{text} {text[:13].rpartition(' ')[0]}" for text in topics()[0]]
    matrix, expected = ours.fit_transform(texts), theirs.fit_transform(texts)
    assert set(ours.vocabulary_) == set(theirs.vocabulary_)
    columns = [ours.vocabulary_[term] for term in theirs.get_feature_names_out()]
    np.testing.assert_allclose(matrix[:, columns].toarray(), expected.toarray(), atol=1e-6)
    assert (ours.transform(texts) != matrix).nnz == 0


def test_stop_words_add_to_the_built_in_lists_which_can_be_turned_off():
    texts = ["the cat 的 经济", "the dog"]
    assert set(wenju.Vectorizer(stop_words=["Cat"]).fit(texts).vocabulary_) == {"dog", "经济"}
    assert {"the", "的"} < set(wenju.Vectorizer(common_words=True).fit(texts).vocabulary_)


def test_a_pipeline_clones_and_pickles():
    texts, subjects = news("体育", "旅游", "财经")
    pipeline = make_pipeline(wenju.Vectorizer(user_dict=["民宿"], min_df=2), wenju.KMeans(3, metric="cosine"))
    labels = pipeline.fit_predict(texts)
    assert groups(labels) == groups(subjects)
    assert (clone(pipeline).fit_predict(texts) == labels).all()
    assert (pickle.loads(pickle.dumps(pipeline)).predict(texts) == labels).all()


@pytest.mark.parametrize("common_words", [False, True])
def test_english_stop_words_are_scikit_learns(common_words):
    vectorizer = wenju.Vectorizer(stop_words="english", common_words=common_words)
    assert set(vectorizer.fit(["The fire system saved eleven forests"]).vocabulary_) == {"saved", "forests"}
