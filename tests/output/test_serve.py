"""`wenju serve`, against real servers on loopback."""

import csv
import io
import json
import re
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack
from http.client import HTTPConnection
from urllib.parse import urlsplit

import numpy as np
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from playwright.sync_api import expect
from support import ENGLISH, ROOT, SEARCHED, SEARCHES, TABLES, WENJU, content, news

import wenju
from wenju.search.phrases import PhraseFinder
from wenju.web import session
from wenju.web.server import serving


class Client:
    def __init__(self, address, first_visit=""):
        self.address, self.first_visit, self.parts = address, first_visit, urlsplit(address)

    def send(self, path, body=None, **headers):
        connection = HTTPConnection(self.parts.netloc)
        headers = {"Content-Type": "application/json"} | headers
        connection.request("GET" if body is None else "POST", path, body and json.dumps(body), headers)
        response = connection.getresponse()
        return response.status, response.read()

    def ask(self, what, status=200, **question):
        got, body = self.send(self.parts.path + what, {"count": 1000} | question)
        assert got == status, body
        return json.loads(body)

    def ids(self, **question):
        return self.ask("find", **question)["documents"]["id"]

    def edit(self, action, status=200, **question):
        return self.ask("edit", status, **{"action": action, "revision": self.ask("revision")} | question)


@pytest.fixture
def serve():
    with ExitStack() as stack:
        yield lambda path: Client(*stack.enter_context(serving(path)))


@pytest.fixture
def dated(tmp_path):
    rows = [
        {"id": f"d{n}", "text": text, "subject2": subject, "date": f"2024/3/{n % 20 + 1}", "stars": n % 5}
        for n, (text, subject) in enumerate(zip(*news(), strict=True))
    ]
    wenju.cluster(rows, 6, by="stars").save(tmp_path / "dated")
    return tmp_path / "dated", rows


def test_search_agrees_with_the_page(serve, tmp_path):
    wenju.cluster([{"id": f"war/{n}", "text": t} for n, t in enumerate(SEARCHED)], 1).save(tmp_path / "out")
    client = serve(tmp_path / "out")
    for query, found in SEARCHES.items():
        assert sorted(client.ids(query=query)) == [f"war/{n}" for n in found], query


@given(st.lists(st.text("ab 中-", max_size=9), min_size=1, max_size=6), st.text("ab 中-", max_size=4))
def test_a_phrase_is_found_where_a_regular_expression_finds_it(texts, phrase):
    texts, words = ["filler words", *texts], " ".join(phrase.split())
    corpus = wenju.cluster(texts, 1)._collection.corpus
    edges = ["(?<![ab])" * words.startswith(("a", "b")), "(?![ab])" * words.endswith(("a", "b"))]
    expected = [bool(re.search(re.escape(words).join(edges), " ".join(text.split()))) for text in texts]
    assert PhraseFinder(corpus).holding(f'"{phrase}"').tolist() == expected


def test_filters_combine(serve, dated):
    (path, rows), labels = dated, wenju.load(dated[0]).labels
    client = serve(path)
    dots = client.ask("dots")
    box = [np.median(dots["x"]), 1e9, -1e9, 1e9]
    boxed = {name for name, x in zip(dots["id"], dots["x"], strict=True) if x >= box[0]}
    passing = [
        n
        for n, row in enumerate(rows)
        if "的" in row["text"] and row["stars"] != 1 and n % 20 >= 4 and row["id"] in boxed
    ]
    filters = {"query": "的", "where": ["stars!=1", "date>=2024-03-05"], "box": box}
    cluster = int(labels[passing[0]])
    found = client.ask("find", cluster=cluster, **filters)
    assert set(found["documents"]["id"]) == {f"d{n}" for n in passing if labels[n] == cluster}
    assert dict(found["byCluster"]) == {c: n for c, n in enumerate(np.bincount(labels[passing])) if n}
    assert client.ask("column", column="date")["last"] == "2024-03-20"
    assert client.ask("read", id="d7")["text"] == [rows[7]["text"]]
    assert "no column" in client.ask("find", 400, where=["absent=1"])["error"]
    assert np.sum(client.ask("breakdowns")["shown"][0]["counts"]) == len(rows)


def test_a_table_is_selected_by_its_values_and_can_be_looked_into(serve, tmp_path):
    values = np.random.default_rng(0).random((300, 3))
    (result := wenju.table(values, 2)).save(tmp_path / "out")
    client = serve(tmp_path / "out")
    found = client.ask("find", axes=[2, 0], box=[0, 0.5, 0.2, 1])
    assert found["count"] == np.sum((values[:, 2] <= 0.5) & (values[:, 0] >= 0.2))
    assert client.ask("pile", inside=0)["summary"]["total"] == result.clusters[0].size
    wenju.table(TABLES / "guards.tsv", 3).save(tmp_path / "out")
    name = wenju.load(tmp_path / "out").ids[0]
    assert client.ids(query=name) == [name]


def test_similar_documents_are_those_of_the_library_with_copies_folded(serve, tmp_path):
    texts = news()[0]
    result = wenju.cluster([texts[0][:100], *[texts[0]] * 90, *texts[1:]], 6)
    result.save(tmp_path / "out")
    similar = serve(tmp_path / "out").ask("similar", id=result.ids[0])
    best = result.similar(to=result.ids[0], n=1)[0]
    assert (similar["id"][0], similar["similarity"][0], similar["copies"][0]) == (
        best.id,
        round(best.score, 2),
        89,
    )


def test_with_vectors_similar_documents_go_by_them(serve, tmp_path):
    texts = news()[0]
    vectors = np.random.default_rng(0).normal(size=(len(texts), 32))
    vectors[59] = vectors[0] + 0.6 * vectors[59]
    (result := wenju.cluster(texts, 3, vectors=vectors)).save(tmp_path / "out")
    assert serve(tmp_path / "out").ask("similar", id=result.ids[0])["id"][0] == result.ids[59]


@pytest.mark.parametrize("quick_views", [0, 500])
def test_each_edit_is_that_of_the_library(saved, monkeypatch, quick_views):
    monkeypatch.setattr(session, "_QUICK_VIEWS", quick_views)
    twin = wenju.load(saved)
    with serving(saved) as addresses:
        client = Client(*addresses)
        client.edit("rename", cluster=0, name="3")
        client.edit("merge", cluster=2, target="1")
        client.edit("split", cluster=1, k="2")
        client.edit("drop", cluster=5)
        client.edit("move", ids=twin.ids[:2], target="4")
        client.edit("drop", cluster=4)
        client.edit("undo")
        matches = client.ids(query="医生")
        assert client.edit("create", query="医生", name="doctors") == {"moved": len(matches), "target": 7}
        assert "changed meanwhile" in client.edit("undo", 400, revision="older")["error"]
        assert "another cluster is named" in client.edit("rename", 400, cluster=1, name="3")["error"]
        assert (
            "at least one document" in client.edit("move", 400, ids=[], query="absent", target="1")["error"]
        )
        book = openpyxl.load_workbook(io.BytesIO(client.send(client.parts.path + "workbook.xlsx")[1]))
    twin.rename(0, "3").merge(1, 2).split(1).drop(5).move(twin.ids[:2], 4).new("doctors", matches)
    with (saved / "assignments.csv").open(encoding="utf-8-sig", newline="") as file:
        assert [int(row["cluster"]) for row in csv.DictReader(file)] == twin.labels.tolist()
    assert wenju.load(saved).clusters == twin.clusters
    assert "doctors" in (saved / "report.html").read_text("utf-8")
    assert "doctors" in {cell for row in book["summary"].values for cell in row}


def test_a_result_of_format_1_is_served_and_edited(serve, tmp_path, monkeypatch):
    monkeypatch.setattr(session, "_QUICK_VIEWS", 0)
    path = shutil.copytree(ROOT / "tests/saved/format-1", tmp_path / "old")
    client, old = serve(path), wenju.load(path)
    assert sorted(client.ids()) == sorted(old.ids)
    client.edit("rename", cluster=old.clusters[0].id, name="renamed")
    assert (
        client.ask("pile")["summary"]["clusters"][0]["name"] == wenju.load(path).clusters[0].name == "renamed"
    )
    assert "renamed" in (path / "assignments.csv").read_text("utf-8")


def test_without_the_token_or_from_elsewhere_nothing_is_shown_or_changed(serve, saved):
    client = serve(saved)
    root, edit = client.parts.path, {"action": "drop", "cluster": 0, "revision": client.ask("revision")}
    refused = [
        client.send("/"),
        client.send("/edit", edit),
        client.send(root[:-2] + "/edit", edit),
        client.send(root, Host="example.test"),
        client.send(root + "edit", edit, Host=f"example.test:{client.parts.port}"),
        client.send(root + "edit", edit, Origin="http://example.test"),
        client.send(root + "edit", edit, Origin="http://127.0.0.1:1"),
        client.send(root + "edit", edit, Origin="null"),
    ]
    assert [status for status, _ in refused] == [403] * len(refused)
    assert not any(root[1:-2].encode() in body for _, body in refused)
    for name in ("report.html", "model/wenju.json", "../assignments.csv", "static/main.js", "edit"):
        assert client.send(root + name)[0] in (404, 405)
    for wrong in ({"count": "many"}, {"box": ["a"]}, {"where": "a=1"}, {"inside": 99}):
        client.ask("find", 400, **wrong)
    assert [client.send(urlsplit(client.first_visit).path)[0] for _ in range(2)] == [302, 403]
    assert client.parts.hostname == "127.0.0.1" and wenju.load(saved).edits == ()


def test_a_busy_port_and_a_missing_extra_are_one_line(run, saved, monkeypatch):
    before = content(saved)
    with socket.create_server(("127.0.0.1", 0)) as busy:
        port = busy.getsockname()[1]
        error = run("serve", saved, "--port", port, code=1).err
    assert error == f"wenju: cannot listen on port {port}: it is in use; give another --port, or none\n"
    assert "not a saved wenju result" in run("serve", "absent", code=1).err
    monkeypatch.setitem(sys.modules, "flask", None)
    assert re.fullmatch(r"wenju: .*needs the serve extra.*\n", run("serve", saved, code=1).err)
    assert content(saved) == before


@pytest.mark.skipif(sys.platform == "win32", reason="it sends a signal")
def test_the_command_prints_its_address_and_stops_quietly(saved):
    command = [*WENJU, "serve", saved, "--no-browser", "-q"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as child:
        try:
            assert len(Client(child.stdout.readline().strip()).ids()) == 60
        finally:
            child.send_signal(signal.SIGINT)
        assert (child.communicate(), child.returncode) == (("", ""), 0)


def test_correcting_in_the_browser(serve, visit, dated):
    path, rows = dated
    page = visit(serve(path).address)
    page.click("#language")
    names = page.locator("#pile bdi")

    def act(label, name=None, target=None, within="#documents"):
        page.locator(within).get_by_text(label).click()
        if name:
            page.fill("#question input", name)
        if target:
            page.select_option("#question select", target)
        page.click("#question .primary")

    names.first.click()
    act("Rename…", "<b>mine</b>")
    expect(names.first).to_have_text("<b>mine</b>")
    act("Merge…", target="1")
    expect(names).to_have_count(5)
    expect(page.locator(".found")).to_have_text(f"{sum(wenju.load(path).labels == 1)} in all")
    page.click("#undo")
    expect(names).to_have_count(6)
    page.get_by_text("Clear the filters").click()
    page.fill("#search", "醫生")
    page.get_by_label("Filter by a column…").select_option("date")
    page.fill("#question [name=from]", "2024-03-04")
    page.click("#question .primary")
    wanted = {row["id"] for n, row in enumerate(rows) if "医生" in row["text"] and n % 20 >= 3}
    expect(page.locator(".found")).to_have_text(f"{len(wanted)} in all")
    act("Make a cluster…", "doctors")
    expect(page.locator(".current h3")).to_have_text("doctors")
    assert {row.id for row in wenju.load(path).members("doctors")} == wanted
    page.locator("#documents input").first.check()
    expect(page.locator(".actions")).to_contain_text("1 selected")
    act("Move to…", target="-1")
    expect(page.locator(".found")).to_have_text(f"{len(wanted) - 1} in all")
    with page.expect_download() as download:
        page.get_by_text("Download workbook").click()
    assert "summary" in openpyxl.load_workbook(io.BytesIO(download.value.path().read_bytes()))
    page.locator("#documents .document").first.click()
    expect(page.locator("#reader dl")).to_contain_text("stars")
    page.go_back()
    with wenju.editing(path) as result:
        result.add(ENGLISH).rename("doctors", "from a shell")
    expect(page.locator(".current h3")).to_have_text("from a shell")
    expect(page.locator(".statistic strong").first).to_have_text(str(len(result.ids)))


def test_looking_inside_a_cluster_and_keeping_a_subtopic(serve, visit, result, tmp_path):
    result.merge(0, 1, 2).save(tmp_path / "out")
    page = visit(serve(tmp_path / "out").address)
    page.click("#language")
    page.locator("#pile .bar").first.click()
    page.get_by_text("Look inside: stories").click()
    expect(page.locator("#stories h2")).to_be_visible()
    page.go_back()
    page.get_by_text("Look inside: subtopics").click()
    expect(page.locator(".statistic strong").first).to_have_text(str(result.clusters[0].size))
    page.locator("#pile .bar").first.click()
    page.get_by_text("Make a cluster…").click()
    page.fill("#question input", "part")
    page.keyboard.press("Enter")
    expect(page.locator(".current h3")).to_have_text("part")
    part = wenju.cluster(result, where="cluster=0").members(0)
    assert {row.id for row in wenju.load(tmp_path / "out").members("part")} == {row.id for row in part}
