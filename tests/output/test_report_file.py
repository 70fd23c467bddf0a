import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reports import bare_cluster, whole_report
from support import news, topics

import wenju
from wenju.output.report import building, render, sampling
from wenju.output.report.payload import TooManyDocumentsError, payload
from wenju.output.report.records import Breakdown, Documents, Report, Table
from wenju.output.report.render import write_report
from wenju.search import alike


def of_texts(texts):
    n = len(texts)
    return Report(
        "t", "en", n, 0, [bare_cluster(0, "c", n)], Documents(["d"] * n, [0] * n, [1] * n, text=texts)
    )


def written(tmp_path, report):
    write_report(tmp_path / "r.html", report)
    return blocks_of(tmp_path / "r.html")


def blocks_of(path):
    page = path.read_bytes()
    assert len(page) <= 10_000_000
    blocks = re.findall(rb'application/json" id="([\w-]+)">(.*?)</script>', page, re.DOTALL)
    return {name.decode(): json.loads(body) for name, body in blocks}


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(st.text("a好<\0😀\udcff", max_size=3), st.integers(0, 9000)), max_size=12))
def test_texts_share_the_room_fairly(runs):
    texts = ["start" + unit * count for unit, count in runs]
    body = b"".join(payload(of_texts(texts), 20_000))
    kept = json.loads(body)["texts"]
    assert len(body) <= 20_000 and b"<" not in body
    limit = max(map(len, kept["text"]), default=0)
    assert kept["text"] == [text[:limit] for text in texts]
    assert kept["cut"] == [len(text) > limit for text in texts]


def test_long_texts_fill_most_of_the_file(tmp_path):
    texts = written(tmp_path, of_texts(["短", "长" * 3000] * 2500))["data"]["texts"]
    assert texts["text"][0] == "短"
    assert 2500 * 3 * len(texts["text"][1]) > 9_000_000


def oversized(n):
    k, long = 500, "长" * 500
    rng = np.random.default_rng(0)
    documents = Documents(
        [f"{i} {long}" for i in range(n)],
        np.arange(n) % k,
        rng.random(n),
        title=[long] * n,
        text=[long] * n,
        values=rng.random((n, 80)),
    )
    clusters = [bare_cluster(i, long, n // k, [long] * 30) for i in range(k)]
    table = Table([long] * 80, rng.random((k, 80)), rng.random((k, 80)))
    by = [Breakdown("c", ["v"] * 120, [[0] * (k + 1)] * 120)] * 20
    skipped, examples = [(long, long)] * 9000, dict.fromkeys(range(k), (long, long))
    return Report(long, "zh", n, 0, clusters, documents, (), None, skipped, by, table, examples=examples)


def test_everything_oversized_is_cut_to_fit_but_no_document_is_dropped(tmp_path):
    with pytest.raises(TooManyDocumentsError):
        write_report(tmp_path / "r.html", oversized(5_000))
    assert not (tmp_path / "r.html").exists()
    data = written(tmp_path, oversized(2_000))["data"]
    assert [int(label.split()[0]) for label in data["documents"]["id"]] == list(range(2_000))
    assert len(data["texts"]["text"]) == len(data["documents"]["values"]) == 2_000
    assert (data["skipped"]["count"], data["breakdowns"]["count"]) == (9000, 20)


def test_a_selection_that_proves_too_large_gives_way_to_a_smaller_one(tmp_path, monkeypatch):
    texts = topics(rows=1_500)[0]
    limit = len(render.page("", "en", is_live=False).encode()) + 100_000
    monkeypatch.setattr(render, "MAX_BYTES", limit)
    held = []
    for ordered in (texts, texts[::-1]):
        result = wenju.cluster(ordered, 3)
        building.save_report(result._collection, tmp_path / "r.html")
        assert (tmp_path / "r.html").stat().st_size <= limit
        data = blocks_of(tmp_path / "r.html")["data"]
        ids, text_of = data["documents"]["id"], dict(zip(result.ids, ordered, strict=True))
        assert 100 < len(ids) < data["summary"]["total"] == len(texts)
        assert all(
            text_of[name].startswith(cut) for name, cut in zip(ids, data["texts"]["text"], strict=True)
        )
        assert max(row for matches in data["documents"]["similar"] for row, _, _ in matches) < len(ids)
        held.append(sorted(text_of[name] for name in ids))
    assert held[0] == held[1]


def test_both_languages_have_the_same_strings_and_slots(tmp_path):
    blocks = written(tmp_path, of_texts(["a"]))
    english, chinese = (
        {
            key: set(re.findall(r"{\w+}", text))
            for key, text in blocks[f"strings-{code}"].items()
            if key[0] != "="
        }
        for code in ("en", "zh")
    )
    assert english == chinese


def test_nothing_is_sampled_or_cut_while_all_fits(tmp_path):
    table = wenju.table(np.random.default_rng(0).random((12_000, 2)), 3)
    for result in (table, wenju.cluster(topics(rows=1_500)[0], 3)):
        building.save_report(result._collection, tmp_path / "r.html")
        data = blocks_of(tmp_path / "r.html")["data"]
        assert data["documents"]["id"] == result.ids and not any(data["texts"]["cut"])


def test_a_sample_holds_each_clusters_first_documents_whole(monkeypatch):
    monkeypatch.setattr(sampling, "_ROOM", 0)
    monkeypatch.setattr(sampling, "SAMPLE", 150)
    result = wenju.cluster([text * 4 for text in topics(words=60)[0]], 3)
    report = building.report_of(result._collection, next(sampling.selections(result._collection)))
    data = json.loads(b"".join(payload(report, 100_000)))
    is_cut = dict(zip(data["documents"]["id"], data["texts"]["cut"], strict=True))
    assert len(is_cut) < 200 and any(is_cut.values())
    for cluster in result.clusters:
        assert not any(
            is_cut[name] for name in cluster.typical + [m.id for m in result.members(cluster.id, 10)]
        )


@pytest.mark.parametrize("exact_rows", [0, 4_000])
def test_similar_documents_are_real_matches_with_copies_folded(monkeypatch, exact_rows):
    monkeypatch.setattr(alike, "_EXACT_ROWS", exact_rows)
    texts = news()[0]
    half = texts[0][: len(texts[0]) // 2]
    result = wenju.cluster([half, *[texts[0]] * 3, texts[0] + "记者张三", *texts[1:]], 6)
    similar = whole_report(result).documents.similar
    (best, cosine, copies), *others = similar[0]
    assert (best, copies) == (1, 3) and all(other > 4 for other, _, _ in others)
    assert cosine == pytest.approx(result.similar(to=result.ids[0], n=1)[0].score, abs=0.006)
    assert min(cosine for matches in similar for _, cosine, _ in matches) >= 0.15
