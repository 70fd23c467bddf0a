import json
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import news, topics

import wenju
from wenju.output.report import sampling
from wenju.output.report.building import report_of
from wenju.output.report.payload import payload
from wenju.output.report.records import Breakdown, Cluster, Documents, Report, Table
from wenju.output.report.render import write_report
from wenju.search import alike


def of_texts(texts):
    n = len(texts)
    return Report("t", "en", n, 0, [Cluster(0, "c", n)], Documents(["d"] * n, [0] * n, [1] * n, text=texts))


def written(tmp_path, report):
    write_report(tmp_path / "r.html", report)
    page = (tmp_path / "r.html").read_bytes()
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


def test_everything_oversized_still_fits_and_indexes_still_hold(tmp_path):
    n, k, long = 20_000, 500, "长" * 500
    rng = np.random.default_rng(0)
    documents = Documents(
        [f"{i} {long}" for i in range(n)],
        np.arange(n) % k,
        rng.random(n),
        title=[long] * n,
        text=[long] * n,
        values=rng.random((n, 80)),
        similar=[[((i + 1024) % n, 0.5, 0)] for i in range(n)],
    )
    clusters = [Cluster(i, long, n // k, [long] * 30, example=(long, long)) for i in range(k)]
    table = Table([long] * 80, rng.random((k, 80)), rng.random((k, 80)))
    by = [Breakdown("c", ["v"] * 120, [[0] * (k + 1)] * 120)] * 20
    report = Report(long, "zh", n, 0, clusters, documents, (), None, [(long, long)] * 9000, by, table)
    data = written(tmp_path, report)["data"]
    numbers = [int(label.split()[0]) for label in data["documents"]["id"]]
    assert len(numbers) == len(data["texts"]["text"]) == len(data["documents"]["values"]) < n
    assert numbers[data["documents"]["similar"][1][0][0]] == numbers[1] + 1024
    assert (data["skipped"]["count"], data["breakdowns"]["count"]) == (9000, 20)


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
        data = written(tmp_path, report_of(result._collection))["data"]
        assert data["documents"]["id"] == result.ids and not any(data["texts"]["cut"])


def test_a_sample_holds_each_clusters_first_documents_whole(monkeypatch):
    monkeypatch.setattr(sampling, "_ROOM", 0)
    monkeypatch.setattr(sampling, "SAMPLE", 150)
    result = wenju.cluster([text * 4 for text in topics(words=60)[0]], 3)
    data = json.loads(b"".join(payload(report_of(result._collection), 100_000)))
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
    similar = report_of(result._collection).documents.similar
    (best, cosine, copies), *others = similar[0]
    assert (best, copies) == (1, 3) and all(other > 4 for other, _, _ in others)
    assert cosine == pytest.approx(result.similar(to=result.ids[0], n=1)[0].score, abs=0.006)
    assert min(cosine for matches in similar for _, cosine, _ in matches) >= 0.15
