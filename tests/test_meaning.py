"""Embeddings beside words. A made-up model stands in for a real one: it knows each word's subject."""

import csv
import json
import random
import sys
import zlib

import numpy as np
import pytest
from support import groups, topics, word

import wenju
from wenju.methods.meaning import LEAST_SHARE
from wenju.output.report.mapping import Atlas
from wenju.represent import embedding, encoder, vector_cache
from wenju.search.alike import alike_among
from wenju.search.meaning import finder_for

WIDTH = 24


def pile(subjects=3, rows=40, seed=0, first=0):
    """Texts that share almost no words, their subjects, and vectors that show the subjects."""
    rng = random.Random(seed)
    labels = [subject for subject in range(first, first + subjects) for _ in range(rows)]
    texts = [" ".join(word(100_000 * (s + 1) + rng.randrange(100_000)) for _ in range(4)) for s in labels]
    return texts, labels, np.array([*map(meaning_of, texts)])


def meaning_of(text, model=0):
    """A word's second letter says its subject."""
    total = np.zeros(WIDTH)
    for each in text.split():
        subject, own = (
            np.random.default_rng([model, zlib.crc32(part.encode())]) for part in (each[:2], each)
        )
        total += subject.standard_normal(WIDTH) + own.standard_normal(WIDTH)
    return total


@pytest.fixture
def models(monkeypatch, tmp_path):
    """Two models' folders, and the list of all that they are asked to embed."""
    asked = []

    class Model:
        passage_bytes = 100

        def __init__(self, name):
            self.number = int(name[-1])

        def encode(self, texts):
            asked.extend(texts)
            return np.array([meaning_of(text, self.number) for text in texts], np.float32)

    monkeypatch.setattr(encoder.Encoder, "_model", property(lambda self: Model(self.name)))
    monkeypatch.setattr(vector_cache, "folder", lambda: tmp_path / "cache")
    for name in ("model0", "model1", "copy0"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "weights").write_text(name)
    return tmp_path / "model0", tmp_path / "model1", asked


def write_lines(path, texts):
    path.write_text("\n".join(texts))
    return path


def test_vectors_find_the_subjects_that_words_cannot():
    texts, labels, vectors = pile()
    assert wenju.cluster(texts, 3).evaluate(labels).nmi < 0.3
    result = wenju.cluster(texts, 3, vectors=vectors)
    assert groups(result.labels) == groups(labels)
    assert all(c.keywords and set(c.keywords) <= set(" ".join(texts).split()) for c in result.clusters)
    assert groups(wenju.cluster(texts, vectors=vectors).labels) == groups(labels)


def test_vectors_that_say_nothing_leave_it_to_the_words():
    texts, labels = topics(4, 60)
    noise = np.random.default_rng(0).standard_normal((len(texts), WIDTH))
    assert wenju.cluster(texts, 4, vectors=noise).evaluate(labels).nmi > 0.95


def test_two_languages_stay_together_where_few_texts_have_a_vector():
    """Six vocabularies: three subjects in two languages, each language with its everyday words."""
    texts, kinds = topics(6, 100, words=5)
    everyday = topics(2, 300, words=8, vocabulary=30, first=6)[0]
    subjects, rng = np.array(kinds) % 3, np.random.default_rng(0)
    vectors = (np.eye(WIDTH)[subjects] + 0.15 * rng.standard_normal((600, WIDTH))) * (
        rng.random((600, 1)) < 0.2
    )
    result = wenju.cluster(map(" ".join, zip(texts, everyday, strict=True)), 3, vectors=vectors)
    assert result.evaluate(subjects).accuracy > 0.95


@pytest.mark.parametrize("languages", [1, 2])
def test_in_a_large_corpus_words_lead_only_if_they_agree_with_the_vectors(monkeypatch, languages):
    monkeypatch.setattr("wenju.methods.meaning.MANY_ROWS", 100)
    monkeypatch.setattr("wenju.methods.meaning.MANY_PER_CLUSTER", 10)
    texts, kinds = topics(3 * languages, 100)
    everyday = topics(languages, 300, words=8, vocabulary=30, first=6)[0]
    subjects = np.array(kinds) % 3
    vectors = np.eye(WIDTH)[subjects] + 0.15 * np.random.default_rng(0).standard_normal((len(texts), WIDTH))
    texts = [*map(" ".join, zip(texts, everyday, strict=True))]
    result = wenju.cluster(texts, 3, vectors=vectors)
    assert groups(result.labels) == groups(subjects)
    assert (result._collection.model.representation.share == LEAST_SHARE) == (languages == 1)
    assert (result.assign(texts, vectors=vectors).labels == result.labels).all()


def test_order_threads_batches_and_scale_change_nothing(monkeypatch):
    texts, _, vectors = pile(4, 30)
    first, order = wenju.cluster(texts, 7, vectors=vectors, jobs=1), np.random.default_rng(0).permutation(120)
    monkeypatch.setattr("wenju.collection.batch.DOCUMENTS", 17)
    second = wenju.cluster([texts[row] for row in order], 7, vectors=vectors[order] * 2.0**600, jobs=3)
    assert (first.labels[order] == second.labels).all() and (first.scores[order] == second.scores).all()


def test_equal_texts_with_different_vectors_stay_distinct():
    _, labels, vectors = pile()
    result = wenju.cluster(["photo without a caption"] * len(labels), 3, vectors=vectors)
    assert groups(result.labels) == groups(labels)
    assert result.move("1", result.labels[-1]).change.moved == 1


@pytest.mark.parametrize(
    "spelling", [json.dumps, lambda v: str(np.array(v)), lambda v: ";".join(map(str, v))]
)
def test_a_column_holds_the_vectors(run, tmp_path, spelling):
    texts, labels, vectors = pile()
    with (tmp_path / "rows.csv").open("w", newline="") as file:
        csv.writer(file).writerows(
            [["note", "Embedding"], *zip(texts, map(spelling, vectors.tolist()), strict=True)]
        )
    made = run("cluster", "rows.csv", "-k", 3, "--vectors", "embedding", "-o", "out", "--format", "csv").rows
    assert groups([row["cluster"] for row in made]) == groups(labels)
    again = run("assign", "out", "rows.csv", "--format", "csv").rows
    assert [(row["cluster"], row["score"]) for row in again] == [
        (row["cluster"], row["score"]) for row in made
    ]


def test_where_picks_the_vectors_with_their_rows():
    texts, labels, vectors = pile(4)
    records = [{"text": text, "kind": label} for text, label in zip(texts, labels, strict=True)]
    result = wenju.cluster(records, 3, where="kind!=1", vectors=vectors)
    assert result.evaluate("kind").accuracy == 1


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda v: v[:-1], "119 rows for 120 documents"),
        (lambda v: np.where(np.arange(120)[:, None] == 6, np.nan, v), "document 7 holds a NaN"),
        (lambda v: v[:, 0], "table of numbers"),
        (lambda v: v.astype(object), "table of numbers"),
    ],
)
def test_bad_vectors_are_one_line(run, tmp_path, spoil, message):
    texts, _, vectors = pile()
    np.save(tmp_path / "v.npy", spoil(vectors))
    ran = run("cluster", write_lines(tmp_path / "a.txt", texts), "-q", "--vectors", "v.npy", code=1)
    assert message in ran.err and ran.err.count("\n") == 1


def test_new_documents_need_vectors_of_the_same_width():
    texts, _, vectors = pile()
    result = wenju.cluster(texts, 3, vectors=vectors)
    for call in (result.assign, result.add):
        with pytest.raises(ValueError, match="23 numbers, but the earlier ones have 24"):
            call(texts, vectors=vectors[:, 1:])
        with pytest.raises(ValueError, match="give the new documents' as --vectors"):
            call(texts)
    with pytest.raises(ValueError, match="made with words alone"):
        wenju.cluster(texts, 3).assign(texts, vectors=vectors)


def test_a_saved_result_places_grows_and_takes_edits_by_meaning(tmp_path):
    texts, labels, vectors = pile(4)
    wenju.cluster(texts, 4, vectors=vectors).save(tmp_path / "out")
    result = wenju.load(tmp_path / "out")
    assert (result.assign(texts, vectors=vectors).labels == result.labels).all()
    more, _, more_vectors = pile(4, seed=1)
    assert (result.assign(more, vectors=more_vectors).labels == result.labels).all()
    assert result.add(texts, vectors=vectors).change.unchanged == len(texts)

    result.merge(0, 1).split(0)
    assert groups(result.labels) == groups(labels)
    placed = result.add(more, vectors=more_vectors).labels >= 0  # The worst fits wait.
    assert placed.mean() > 0.8 and groups(result.labels[placed]) == groups(np.array(labels * 2)[placed])
    result.save(tmp_path / "out")
    assert groups(wenju.cluster(tmp_path / "out", 4).labels) == groups(labels + labels)
    assert len(wenju.load(tmp_path / "out").undo().ids) == len(texts)


def test_a_new_cluster_teaches_by_meaning():
    texts, _, vectors = pile(3)
    more, _, more_vectors = pile(3, seed=1)
    result = wenju.cluster(texts, 1, vectors=vectors).new("first", map(str, range(1, 41)))
    placed = result.assign(more, vectors=more_vectors).labels
    assert (placed == result.labels).mean() > 0.9


def test_a_new_subject_is_discovered_and_no_other():
    texts, _, vectors = pile(3, 100)
    result = wenju.cluster(texts, 3, vectors=vectors)
    usual, _, usual_vectors = pile(3, 20, seed=1)
    assert len(result.assign(usual, vectors=usual_vectors, discover=True).clusters) == 3
    more, labels, more_vectors = pile(4, 30, seed=2)
    assert result.assign(more, vectors=more_vectors, discover=True).evaluate(labels).accuracy > 0.9


def test_stories_link_texts_that_share_no_word():
    texts = [" ".join(map(word, range(4 * row, 4 * row + 4))) for row in range(60)]
    vectors = np.random.default_rng(0).standard_normal((60, 200))
    vectors[1:3], vectors[4] = vectors[0] + 0.3 * vectors[1:3], vectors[3] + 0.3 * vectors[4]
    assert not wenju.stories(texts).clusters
    result = wenju.stories(texts, vectors=vectors)
    assert result.labels.tolist() == [0, 0, 0, 1, 1] + [-1] * 55
    assert result.assign(["another telling"], vectors=vectors[3:4]).labels.tolist() == [1]
    assert result.add(["another telling"], vectors=vectors[9:10]).labels[[9, 60]].tolist() == [2, 2]


def test_similar_goes_by_meaning(models, tmp_path):
    texts, labels, vectors = pile()
    every = wenju.similar(texts, all=True, n=3, vectors=vectors)
    assert len(every) == 360 and all(labels[int(m.query) - 1] == labels[int(m.id) - 1] for m in every)
    one = wenju.similar(texts, to="5", n=3, vectors=vectors)
    assert [m.id for m in one] == [m.id for m in every if m.query == "5"]
    wenju.cluster(texts, 3, model=models[0]).save(tmp_path / "out")
    found = wenju.similar(tmp_path / "out", text=pile(1, 1, seed=9, first=2)[0][0])
    assert [labels[int(m.id) - 1] for m in found] == [2] * 10


def test_the_map_and_a_document_s_neighbours_go_by_meaning():
    texts, labels, vectors = pile()
    collection, subjects = wenju.cluster(texts, 3, vectors=vectors)._collection, np.array(labels)
    assert (subjects[Atlas(collection, np.arange(120)).neighbours.rows] == subjects[:, None]).all()
    beside = alike_among(finder_for(collection.corpus, collection.settings), 50)
    assert beside and {labels[row] for row, _, _ in beside} == {1}


@pytest.mark.parametrize("rows", [1, 2, 3, 5])
@pytest.mark.parametrize("width", [1, 2, 300])
@pytest.mark.parametrize("spread", [0, 1])
def test_the_smallest_and_dullest_vectors_work(rows, width, spread, tmp_path):
    texts, vectors = pile(1, rows)[0], 1 + spread * np.random.default_rng(0).standard_normal((rows, width))
    result = wenju.cluster(texts, min(rows, 2), vectors=vectors)
    assert set(result.labels) == set(range(min(rows, 2)))
    assert (result.assign(texts, vectors=vectors).labels == result.labels).all()
    assert len(wenju.stories(texts, vectors=vectors).labels) == rows
    assert all(0 < match.score <= 1 for match in result.similar(all=True))


def test_nothing_is_embedded_twice(models, tmp_path):
    model, _, asked = models
    texts, labels, _ = pile()
    result = wenju.cluster(texts + texts[:5] + [" "], 3, model=model)
    assert groups(result.labels[:120]) == groups(labels) and result.labels[-1] == -1
    assert sorted(text for text in asked if text in texts) == sorted(texts)
    asked.clear()
    wenju.cluster(texts, 4, model=model)
    assert not asked
    stored = next((tmp_path / "cache").iterdir())
    assert texts[0].split()[0].encode() not in stored.read_bytes()
    assert sys.platform == "win32" or stored.parent.stat().st_mode & 0o077 == 0
    stored.write_bytes(b"damaged" * 1000)  # The result has its own vectors.
    result.add([*texts, "one more"])
    assert "one more" in asked and not set(asked) & set(texts)


def test_boilerplate_is_not_embedded(models, tmp_path):
    model, _, asked = models
    advert = "\nSubscribe to our weekly newsletter today and get ten percent off any kitchen appliance."
    texts, labels, _ = pile()
    texts = [f"{text} {other}" for text, other in zip(texts, pile(seed=1)[0], strict=True)]
    result = wenju.cluster([text + advert * (n % 2) for n, text in enumerate(texts)], 3, model=model)
    assert groups(result.labels) == groups(labels)
    result.save(tmp_path / "out")
    added, query = pile(1, 2, seed=9)[0]
    result.add([added + advert])
    wenju.similar(tmp_path / "out", text=query + advert)
    assert {texts[1], added, query} <= set(asked)
    assert not any("newsletter" in text for text in asked)


def test_the_cache_is_bounded(models, monkeypatch):
    monkeypatch.setattr(vector_cache, "MOST_BYTES", 3 * 8)
    vector_cache.store("m", list("abcde"), np.ones((5, 4), np.float16))
    assert [found is not None for found in vector_cache.fetch("m", list("abcde"))] == [False] * 2 + [True] * 3
    assert vector_cache.fetch("other", ["e"]) == [None]


def test_a_result_refuses_another_model_and_follows_its_own(models, tmp_path):
    model, other, _ = models
    texts, _, _ = pile()
    result = wenju.cluster(texts, 3, model=model)
    with pytest.raises(ValueError, match=r"which is not .*model1"):
        result.assign(texts, model=other)
    assert (result.assign(texts, model=tmp_path / "copy0").labels == result.labels).all()


def test_a_long_text_is_not_judged_by_its_opening(models):
    labels = pile(3, 20)[1]
    opening = " ".join(pile(1, 3, first=7)[0])
    long_texts = [f"{opening} {' '.join(pile(1, 6, seed, label)[0])}" for seed, label in enumerate(labels)]
    assert wenju.cluster(long_texts, 3, model=models[0]).evaluate(labels).accuracy == 1


def test_a_large_input_is_embedded_in_part_until_a_search_needs_all(models, monkeypatch, notices):
    model, _, asked = models
    monkeypatch.setattr(embedding, "TOPIC_SAMPLE", 100)
    texts, labels = topics(3, 100, first=1)
    result = wenju.cluster(texts, 3, model=model)
    assert len(set(asked) & set(texts)) == 100 and "Embedding 100 of 300" in notices.text
    assert groups(result.labels) == groups(labels)
    assert (result.assign(texts).scores == result.scores).all()
    result.similar(to="1")
    assert set(asked) >= set(texts)


def test_without_the_extra_one_line_says_what_to_install(run, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "huggingface_hub", None)
    ran = run("cluster", write_lines(tmp_path / "a.txt", pile()[0]), "--semantic", "-q", code=1)
    assert "pip install '.[semantic]'" in ran.err and ran.err.count("\n") == 1
