import json
import re

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from wenju.output.report.payload import payload
from wenju.output.report.records import Breakdown, Cluster, Documents, Report, Table
from wenju.output.report.render import write_report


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
    assert kept["text"] == [text[: kept["limit"]] for text in texts]
    assert kept["cut"] == [len(text) > kept["limit"] for text in texts]


def test_long_texts_fill_most_of_the_file(tmp_path):
    texts = written(tmp_path, of_texts(["短", "长" * 3000] * 2500))["data"]["texts"]
    assert texts["text"][0] == "短"
    assert 2500 * 3 * texts["limit"] > 9_000_000


def test_everything_oversized_still_fits_and_indexes_still_hold(tmp_path):
    n, k, long = 20_000, 500, "长" * 500
    rng = np.random.default_rng(0)
    documents = Documents(
        [f"{i} {long}" for i in range(n)],
        np.arange(n) % k,
        rng.random(n),
        title=[long] * n,
        text=[long] * n,
        similar=[[((i + 840) % n, 0.5)] for i in range(n)],
    )
    clusters = [Cluster(i, long, n // k, [long] * 30, typical=[i]) for i in range(k)]
    table = Table([long] * 80, rng.random((k, 80)), rng.random((k, 80)), rng.random((n, 80)))
    by = [Breakdown("c", ["v"] * 120, [[0] * (k + 1)] * 120)] * 20
    report = Report(long, "zh", n, 0, clusters, documents, (), None, [(long, long)] * 9000, by, table)
    data = written(tmp_path, report)["data"]
    numbers = [int(label.split()[0]) for label in data["documents"]["id"]]
    assert len(numbers) == len(data["texts"]["text"]) == len(data["table"]["values"]) < n
    assert numbers[data["documents"]["similar"][1][0][0]] == numbers[1] + 840
    assert (data["skipped"]["count"], data["breakdowns"]["count"]) == (9000, 20)


def test_both_languages_have_the_same_strings_and_slots(tmp_path):
    blocks = written(tmp_path, of_texts(["a"]))
    english, chinese = (
        {key: set(re.findall(r"{\w+}", text)) for key, text in blocks[f"strings-{code}"].items()}
        for code in ("en", "zh")
    )
    assert english == chinese
