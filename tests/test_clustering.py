import gzip
import json
import random
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score
from support import ENGLISH, NEWS, PAGES, SHARED, groups, needs_shared, news, process, topics, word

import wenju
from wenju.collection import batch, shelf
from wenju.describe.layout import lay_out
from wenju.describe.tree import cluster_tree
from wenju.kmeans.choice import _adjusted_rand
from wenju.tokens.tokenizer import METHODS


@pytest.mark.parametrize(("path", "truth", "k"), [(NEWS, "folders", 6), (ENGLISH, "label", 4)])
def test_the_samples_subjects_are_found_without_k(path, truth, k):
    result = wenju.cluster(path)
    assert (result.choice.k, result.choice.has_structure) == (k, True)
    assert result.evaluate(truth).accuracy > 0.95
    assert [c.size for c in result.clusters] == sorted(np.bincount(result.labels), reverse=True)


@needs_shared
@pytest.mark.parametrize("tokenizer", METHODS)
@pytest.mark.parametrize("k", [2, None])
def test_the_six_texts(tokenizer, k):
    result = wenju.cluster(SHARED / "examples" / "six-texts", k, tokenizer=tokenizer)
    assert groups(result.labels) == {frozenset({0, 1, 2}), frozenset({3, 4, 5})}
    assert k or result.choice.has_structure


@needs_shared
@pytest.mark.parametrize(("name", "k", "floor"), [("zh_tc10", 10, 0.72), ("en_agnews", 4, 0.6)])
def test_quality_floor(name, k, floor):
    with gzip.open(SHARED / "data" / "text" / f"{name}.jsonl.gz") as lines:
        records = [json.loads(line) for line in lines]
    labels = wenju.cluster([record["text"] for record in records], k).labels
    assert normalized_mutual_info_score([record["label"] for record in records], labels) >= floor


def test_rows_with_nothing_in_common_are_still_clustered():
    for k, wanted in ((2, {0, 1}), (3, {0, 1, 2}), (None, {0, 1})):
        assert set(wenju.cluster(["苹果 香蕉", "汽车 轮胎", "足球 裁判"], k).labels) == wanted


@pytest.mark.parametrize(
    ("texts", "options", "message"),
    [
        (["的 了", "。。。"], {"k": 2}, "stop words"),
        (["。。。", "！"], {"k": 2}, "punctuation"),
        (["苹果", "汽车"], {"k": 2, "min_df": 2}, "--min-df"),
        (["苹果 香蕉", "汽车 轮胎"] * 3, {"k": 3}, "only 2 distinct documents"),
        (["苹果 香蕉"], {"k": 2}, "only 1 distinct document,"),
        (["苹果 香蕉"], {}, "only 1 distinct document,"),
        (["苹果", "苹果", "汽车"], {"seed_docs": ["1", "2"]}, "seeds 1 and 2 are identical"),
        (["苹果", "404", "汽车"], {"seed_docs": ["1", "2"]}, "seed 2 has no usable words"),
        (["苹果", "汽车"], {"seed_docs": ["9"]}, "id '9'"),
        (["苹果", "汽车"], {"seed_words": {"体育": "比赛"}}, "比赛"),
        (["苹果", "汽车"], {"k": "5..2"}, "range must rise"),
        (["苹果", "汽车"], {"k": 0}, "from 1"),
        (["苹果", "汽车"], {"tokeniser": "fmm"}, "no option 'tokeniser'"),
    ],
)
def test_what_cannot_be_clustered_is_explained(texts, options, message):
    with pytest.raises(wenju.WenjuError, match=message):
        wenju.cluster(texts, **options)


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_documents_without_terms_stay_in_the_output_with_a_reason(method):
    rows = list(wenju.cluster(["", "404", "的 了", *news()[0]], 6, method=method).assignments())
    assert [(row.cluster, row.note[:7]) for row in rows[:3]] == [
        (-1, "no text"),
        (-1, "only st"),
        (-1, "only st"),
    ]
    assert {row.cluster for row in rows[3:]} == set(range(6))


def test_isolated_rows_take_no_cluster():
    texts, truth = topics()
    texts += [f"{word(9000 + n)} {word(9100 + n)}" for n in range(60)]
    for state in range(20):
        assert groups(wenju.cluster(texts, 3, random_state=state).labels[:300]) == groups(truth)
    assert wenju.cluster(texts).choice.k == 3


def test_order_threads_batches_and_spilling_change_nothing(monkeypatch):
    noise = topics(1, 2400, 12, 300, first=9)[0]
    texts = [f"{text} {more}" for text, more in zip(topics(4, 600, 2)[0], noise, strict=True)]
    for options in ({}, {"sample_size": 2100}, {"method": "classic", "sample_size": 500}):
        first = wenju.cluster(texts, 5, jobs=1, **options)
        with monkeypatch.context() as patched:
            patched.setattr(batch, "DOCUMENTS", 170)
            patched.setattr(shelf, "MEMORY_BYTES", 0)
            second = wenju.cluster(texts[::-1], 5, jobs=3, **options)
        assert (first.labels == second.labels[::-1]).all()
        assert (first.scores == second.scores[::-1]).all()
        assert [c.keywords for c in first.clusters] == [c.keywords for c in second.clusters]


def test_the_hash_seed_changes_nothing():
    first, second = (
        process("cluster", NEWS, "--format", "json", env={"PYTHONHASHSEED": s}).stdout for s in "12"
    )
    assert first == second != b""


def test_a_sample_finds_the_topics_and_all_documents_are_placed():
    texts, truth = topics(rows=400)
    assert groups(wenju.cluster(texts, 3, sample_size=300).labels) == groups(truth)


def test_identical_texts_share_a_cluster_and_the_rest_are_still_grouped():
    texts, subjects = news("体育", "健康")
    result = wenju.cluster(["默认好评"] * 200 + texts, 3)
    assert len(set(result.labels[:200])) == 1
    assert min(result.labels) == 0
    assert not set(result.labels[200:][np.array(subjects) == "体育"]) & set(
        result.labels[200:][np.array(subjects) == "健康"]
    )
    assert sum(int(name) <= 200 for cluster in result.clusters for name in cluster.typical) <= 1


def test_a_reprinted_story_neither_captures_a_cluster_nor_fills_the_typical_ones():
    texts, subjects = news()
    result = wenju.cluster(texts + [f"{word(n)}网转载 {texts[0][: -1 - n % 9]}" for n in range(150)], 6)
    assert adjusted_rand_score(subjects, result.labels[:60]) > 0.9
    assert sum(name == "1" or int(name) > 60 for cluster in result.clusters for name in cluster.typical) <= 1


def test_keywords_set_clusters_apart():
    bodies = ["battery batteries solar panel charge", "pasta sauce olive oil basil"]
    texts = [
        f"记者 2031年3月 报道 Monday the {bodies[n % 2]}, {word(n)} {word(n + 2)} {word(n + 4)}"
        for n in range(12)
    ]
    clusters = wenju.cluster(texts, 2).clusters
    said = " ".join(keyword for cluster in clusters for keyword in cluster.keywords)
    assert said.count("batter") == 1
    assert not any(common in said for common in ("记者", "2031", "报道", "月", "Monday", "the"))


def test_keywords_include_phrases():
    rng = random.Random(0)
    phrases = ["real estate", "新能源汽车"]
    texts = [
        f"{text}; {phrases[label]}; {word(rng.randrange(50))}"
        for text, label in zip(*topics(2, 30), strict=True)
    ]
    assert sorted(cluster.keywords[0] for cluster in wenju.cluster(texts, 2).clusters) == phrases


def test_names_are_distinct_even_when_clusters_are_alike():
    clusters = wenju.cluster(["apple " * n + "pear" for n in range(1, 6)], 5).clusters
    assert len({cluster.name for cluster in clusters}) == 5


def test_pages_group_by_subject_not_by_site():
    result = wenju.cluster(PAGES, 2)
    assert groups(result.labels) == groups(["sport" in name for name in result.ids])


def test_k_can_be_bounded_and_chance_is_not_called_structure(notices):
    assert 8 <= len(wenju.cluster(NEWS, "8..10").clusters) <= 10
    assert not wenju.cluster(topics(1, 400, 10, 300)[0]).choice.has_structure
    assert "no clear structure" in notices.text


@pytest.mark.parametrize("method", ["auto", "classic"])
def test_seeded_clusters_keep_their_names_and_order(method, notices):
    seeds = {
        "seed_words": {"玩": "景区，游客,火星基地", "球": ["比赛", "球队"]},
        "seed_docs": ["钱=财经/01.txt"],
    }
    result = wenju.cluster(NEWS, 6, method=method, **seeds)
    assert [cluster.name for cluster in result.clusters[:3]] == ["玩", "球", "钱"]
    assert [cluster.typical[0][:2] for cluster in result.clusters[:3]] == ["旅游", "体育", "财经"]
    assert len(result.clusters) == 6
    assert "火星基地" in notices.text


def test_seed_documents_stay_in_their_clusters_even_on_one_subject():
    seeds = ["体育/01.txt", "体育/02.txt", "体育/03.txt"]
    result = wenju.cluster(NEWS, seed_docs=seeds)
    assert [result.labels[result.ids.index(seed)] for seed in seeds] == [0, 1, 2]


def test_a_minimum_score_leaves_exactly_the_poor_fits_out(result):
    middle = float(np.median(result.scores))
    assert ((wenju.cluster(NEWS, 6, min_score=middle).labels < 0) == (result.scores < middle)).all()
    assert all(row.runner_up not in (-1, row.cluster) for row in result.assignments())


def test_scores_against_the_truth():
    result = wenju.cluster([*topics(2, 4, 5, 6)[0], ""], 2)
    agreement = result.evaluate(list("aaabbbbba"))
    assert agreement.accuracy == pytest.approx(7 / 9)
    assert agreement.confusion.sum(axis=1).tolist() == [4, 5]


@given(st.integers(0, 1000), st.integers(2, 12))
def test_the_tree_is_scipys_average_linkage(seed, k):
    distances = pdist(np.random.default_rng(seed).normal(size=(k, 3)))
    joins, expected = cluster_tree(-squareform(distances)), linkage(distances, "average")
    assert [sorted(join[:2]) for join in joins] == expected[:, :2].tolist()
    assert [-join[2] for join in joins] == pytest.approx(expected[:, 2])


def test_clusters_are_apart_on_the_map():
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(-1, 8), [3, 200, 90, 50, 20, 9, 4, 2, 1])
    points = lay_out(labels, random.random((8, 8)), random.integers(-1, len(labels), (len(labels), 5)))
    assert np.isnan(points[:3]).all()
    distances = np.abs(points[3:, None] - points[3:]) + np.diag(np.full(len(labels) - 3, np.inf))
    assert (labels[3:][distances.argmin(axis=1)] == labels[3:]).mean() > 0.98


def test_nothing_is_dense_in_documents_times_terms_or_documents_squared(tmp_path):
    texts, _ = topics(50, 400, 4, 400)
    tracemalloc.start()
    result = wenju.cluster(texts, "2..8")
    result.save(tmp_path / "out")
    matches = wenju.similar(texts, all=True, n=1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert len(matches) == 20_000
    assert peak < 200e6  # Either matrix would take over 1 GB in 32-bit floats.


def test_seed_words_hold_when_one_class_is_far_larger():
    rng = random.Random(0)
    large = [f"hotel {text}" if rng.random() < 0.8 else text for text in topics(3, 150, vocabulary=30)[0]]
    small = [
        f"{seed} {text}" for seed, n in (("fruit", 7), ("phone", 8)) for text in topics(1, 20, first=n)[0]
    ]
    labels = wenju.cluster(
        large + small, 3, seed_words={seed: seed for seed in ("hotel", "fruit", "phone")}
    ).labels
    assert labels.tolist() == [0] * 450 + [1] * 20 + [2] * 20


def test_a_cluster_that_is_mostly_one_text_is_named_after_it():
    assert "好评" in wenju.cluster(["默认好评"] * 200 + news("体育", "健康")[0], 2).clusters[0].name


def test_a_stop_word_takes_its_inflections_along_and_a_seed_may_be_one_character():
    clusters = wenju.cluster(["goals match", "goal match", "bank rate"], 2, stop_words=["goals"]).clusters
    assert "goal" not in str([(cluster.name, cluster.keywords) for cluster in clusters])
    texts = [f"{'猫狗'[label]} {text}" for text, label in zip(*topics(2, 110, 120, 300), strict=True)]
    assert (
        wenju.cluster(texts, seed_words={"dog": "狗", "cat": "猫"}).labels.tolist() == [1] * 110 + [0] * 110
    )
    assert {int(match.id) <= 110 for match in wenju.similar(texts, text="猫")} == {True}


def test_the_trace_shows_copies():
    lines, texts = [], ["cat purr"] * 3 + ["cat sofa", "bank rate", "bank loan"]
    wenju.cluster(texts, seed_docs=["1", "5"], method="classic", weighting="tf", trace=lines.append)
    assert {"  members of 0: 1 (x3), 4", "  centre of 0: cat 1.000, purr 0.750, sofa 0.250"} < set(lines)


@pytest.mark.parametrize(
    "options",
    [
        {"seed_words": {"a": ","}},
        {"seed_words": ["cat"]},
        {"random_state": None},
        {"trace": True},
        {"jobs": 1.5},
        {"min_score": 5},
    ],
)
def test_a_wrong_call_is_a_usage_error(options):
    with pytest.raises(wenju.UsageError):
        wenju.cluster(NEWS, 2, **options)


@given(st.integers(0, 1000))
def test_the_rand_index_is_scikit_learns(seed):
    first, noise = np.random.default_rng(seed).integers(4, size=(2, 50))
    assert _adjusted_rand(first, first // 2 + noise // 3) == pytest.approx(
        adjusted_rand_score(first, first // 2 + noise // 3)
    )
