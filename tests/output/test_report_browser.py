import os
import shutil
from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

from wenju.output.report.breakdown import breakdown
from wenju.output.report.building import report_of
from wenju.output.report.records import Cluster, Documents, Evidence, Merge, Report, Table
from wenju.output.report.render import write_report

MARKUP = "</script><!--data--><img src=x><b>{{ 1 }}"
NEWS = Report(
    title="News",
    language="en",
    total=5,
    unassigned=1,
    clusters=[Cluster(0, "Art", 2, ["art", "C++"], 0.5, [1]), Cluster(1, "体育", 2, ["比赛"], 0.4, [2])],
    documents=Documents(
        id=["a", "b", "c", "d", "e"],
        cluster=np.array([0, 0, 1, 1, -1]),
        score=np.array([0.2, 0.9, 0.8, 0.7, np.nan]),
        title=["Gallery", "Museum", "决赛", "初赛", "Blank"],
        text=["A start for arts in C++", "Old art", "比赛用ＧＰＵ计分", "比赛开始", ""],
        note=["", "", "", "", "no terms"],
        x=[0, 1, 2, 2, np.nan],
        y=[0, 1, 2, 1.8, np.nan],
        similar=[[(1, 0.3)], [(0, 0.3)], [], [], []],
    ),
    tree=[Merge(0, 1, 0.1)],
    evidence=Evidence(2, [(2, 0.5), (3, 0.4)], finer=[3], has_structure=False),
    skipped=[(f"{n}.png", "a picture") for n in range(30)],
    breakdowns=[
        breakdown("site", "xxyyy", [0, 0, 1, 1, -1], 2),
        breakdown("day", ["2024-03-05", "2024-03-08"] * 2 + [""], [0, 0, 1, 1, -1], 2),
    ],
)


@pytest.fixture(scope="module")
def browser():
    program = next(filter(None, map(shutil.which, ["chromium", "chromium-browser", "google-chrome"])), None)
    if program is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def show(browser, tmp_path):
    """Opens a report. A script error, a breach of the page's policy or a request fails the test."""
    context, faults = browser.new_context(offline=True), []

    def open_report(report, width=1000):
        path = tmp_path / "report.html"
        write_report(path, report)
        page = context.new_page()
        page.set_viewport_size({"width": width, "height": 700})
        page.on("pageerror", faults.append)
        page.on("console", lambda message: message.type == "error" and faults.append(message.text))
        page.on("request", lambda request: request.url != path.as_uri() and faults.append(request.url))
        page.goto(path.as_uri())
        return page

    yield open_report
    context.close()
    assert faults == []


def picture(page):
    return page.evaluate("""async () => {
        await new Promise(requestAnimationFrame);
        return document.querySelector("canvas").toDataURL();
    }""")


def middle_of_map(page):
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def test_browsing_searching_and_reading(show):
    page = show(NEWS)
    titles = page.locator("#documents .title")
    expect(titles).to_have_text(["Museum", "决赛", "初赛", "Gallery", "Blank"])
    page.click("#overview h3 >> text=Art")
    expect(titles).to_have_text(["Museum", "Gallery"])
    titles.last.click()
    expect(page.locator("#reader .text mark")).to_have_text(["arts", "C++"])
    page.click("#reader .document")
    expect(page.locator("#reader h2")).to_have_text("Museum")
    page.keyboard.press("Escape")
    page.select_option("#documents select", "")
    page.fill("input", "gpu 比赛")
    expect(titles).to_have_text(["决赛"])
    expect(page.locator("#documents mark")).to_have_text(["比赛", "ＧＰＵ"])


def test_the_map_answers_to_hover_click_wheel_buttons_and_pinch(show):
    page = show(NEWS)
    x, y = middle_of_map(page)
    whole = picture(page)
    page.mouse.move(x, y)
    expect(page.locator(".tip")).to_contain_text("Museum")
    page.mouse.click(x, y)
    expect(page.locator("#reader h2")).to_have_text("Museum")
    page.keyboard.press("Escape")
    touch = page.context.new_cdp_session(page)

    def pinch():
        for kind, gap in [("touchStart", 30), ("touchMove", 60), ("touchMove", 120), ("touchEnd", 0)]:
            points = [{"x": x + side * gap, "y": y} for side in (-1, 1) if gap]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    for zoom in (lambda: page.mouse.wheel(0, -300), page.get_by_label("Zoom in").click, pinch):
        zoom()
        expect(page.locator("canvas.zoomed")).to_be_visible()
        assert picture(page) != whole
        page.get_by_label("Fit to view").click()
        assert picture(page) == whole


def test_the_other_sections_and_the_switches(show):
    page = show(replace(NEWS, total=900))
    expect(page.locator("#summary")).to_contain_text("a sample of 5 of the 900")
    expect(page.locator(".warning")).to_contain_text("No clear structure")
    expect(page.locator("#tree .link")).to_have_text(["Art", "体育"])
    expect(page.locator(".period")).to_have_count(4)
    page.locator("#breakdowns select").first.select_option("1")
    expect(page.locator(".bars .count")).to_have_text(["2 / 3", "0 / 2"])
    page.click("#skipped .more")
    expect(page.locator("#skipped li")).to_have_count(16)
    page.click("#theme")
    page.click("#language")
    expect(page.locator("#overview h2")).to_have_text("概览")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_markup_stays_text_and_nothing_overflows_a_phone(show):
    text = MARKUP + "w" * 100
    five = [text] * 5
    report = replace(
        NEWS,
        title=text,
        clusters=[Cluster(n, text, 2, [text, "("], typical=[0]) for n in (0, 1)],
        documents=replace(NEWS.documents, id=five, title=five, text=five, note=five),
        skipped=[(text, text)],
        breakdowns=[breakdown(text, five, NEWS.documents.cluster, 2)],
    )
    page = show(report, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    page.locator(".example").first.click()
    expect(page.locator("h1, #reader .text")).to_have_text([text, text])
    expect(page.locator("img, b")).to_have_count(0)


def test_a_table_has_profiles_a_choice_of_axes_and_ranks_by_distance(show):
    values = [[1, 5, 9], [2, 3, 0], [8, 1, 4], [9, 0, 4], [5, 5, 5]]
    table = Table(["p", "q", "r"], [[1.5, 4, 4.5], [8.5, 0.5, 4]], [[-1, 1, 0], [1, -1, 0]], values)
    rows = Documents(NEWS.documents.id, NEWS.documents.cluster, NEWS.documents.score)
    page = show(replace(NEWS, documents=rows, table=table, lower_is_better=True))
    expect(page.locator("#profiles td")).to_have_text(["1.5", "4", "4.5", "8.5", "0.5", "4"])
    expect(page.locator("#documents .title")).to_have_text(list("adcbe"))
    before = picture(page)
    page.get_by_label("Across").select_option("r")
    assert picture(page) != before
    page.locator("#documents .document").first.click()
    expect(page.locator("#reader td")).to_have_text(["1", "1.5", "5", "4", "9", "4.5"])


def test_a_thousand_clusters_and_cut_texts(show):
    n, k = 5000, 1000
    score, x, y = np.random.default_rng(0).random((3, n))
    documents = Documents(
        list(map(str, range(n))), np.arange(n) % k, score, text=["长文" * 999] * n, x=x, y=y
    )
    chain = [Merge(k + i - 1 if i else 0, i + 1, 1 - i / k) for i in range(k - 1)]
    page = show(Report("t", "en", n, 0, [Cluster(i, f"c{i}", 5) for i in range(k)], documents, chain))
    expect(page.locator("#summary")).to_contain_text("texts are cut")
    expect(page.locator("#tree li")).to_have_count(k)
    page.select_option("#documents select", "999")
    expect(page.locator("#documents li")).to_have_count(5)


@pytest.mark.parametrize("width", [1200, 380])
def test_the_report_of_a_real_run(show, result, width):
    page = show(report_of(result.merge(0, 1)._collection), width)
    expect(page.locator("#overview h3")).to_have_count(5)
    page.click(f"#overview h3 >> text={result.clusters[1].name}")
    expect(page.locator("#documents .title").first).to_have_text(result.members(2, 1)[0].title)
    page.locator("#documents .title").first.click()
    expect(page.locator("#reader .document")).to_have_count(5)
    assert page.evaluate("document.documentElement.scrollWidth") <= width
