from dataclasses import replace

import numpy as np
import pytest
from playwright.sync_api import expect
from reports import bare_cluster, whole_report
from support import ROOT, SEARCHED, SEARCHES

import wenju
from wenju.kmeans.choice import Choice
from wenju.output.report.breakdown import breakdown
from wenju.output.report.records import Breakdown, Documents, Report, Table
from wenju.output.report.render import write_report

MARKUP = "</script><!--data--><img src=x><b>{{ 1 }}"
NEWS = Report(
    title="News",
    language="en",
    total=5,
    unassigned=1,
    clusters=[
        bare_cluster(0, "Art", 2, ["art", "C++"], cohesion=0.5, quotes=["Old art sells."]),
        bare_cluster(1, "体育", 2, ["比赛"], cohesion=0.4, new=True),
    ],
    documents=Documents(
        id=["a", "b", "c", "d", "e"],
        cluster=np.array([0, 0, 1, 1, -1]),
        score=np.array([0.2, 0.9, 0.8, 0.7, np.nan]),
        title=["Gallery", "Museum", "决赛", "初赛", "Blank"],
        text=["A start for arts in C++", "Old art" + "\nline" * 200, "比赛用ＧＰＵ计分", "比赛开始", ""],
        note=["", "", "", "", "no text"],
        x=[0, 1, 2, 2, np.nan],
        y=[0, 1, 2, 1.8, np.nan],
        similar=[[(1, 0.3, 2)], [(0, 0.3, 0)], [], [], []],
    ),
    examples={0: ("b", "Museum"), 1: ("c", "决赛")},
    tree=[(0, 1, 0.1)],
    choice=Choice(4, [(2, 0.5), (3, 0.4)], coarser=[], finer=[3], has_structure=False),
    skipped=[(f"{n}.png", "a picture") for n in range(30)],
    breakdowns=[
        breakdown("site", "xxyyy", [0, 0, 1, 1, -1], 2),
        Breakdown("day", list("1234"), [[2, 0, 0], [0, 0, 0], [0, 0, 0], [0, 2, 1]], True, period="day"),
        Breakdown(
            "stars", ["1"], [[2, 2, 0]], is_numeric=True, means=[4.5, 1, None], sums=[9, 2, 0], mean=2.75
        ),
    ],
)


@pytest.fixture
def show(visit, tmp_path):
    def open_report(report, width=1280):
        write_report(tmp_path / "report.html", report)
        return visit((tmp_path / "report.html").as_uri(), width)

    return open_report


def picture(page):
    return page.evaluate("""async () => {
        await new Promise(requestAnimationFrame);
        return document.querySelector("canvas").toDataURL();
    }""")


def middle_of_map(page):
    page.locator("canvas").scroll_into_view_if_needed()
    box = page.locator("canvas").bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def top_of(page, selector):
    return page.locator(selector).bounding_box()["y"]


def test_browsing_searching_and_reading(show):
    page = show(NEWS)
    titles = page.locator("#documents .title")
    expect(titles).to_have_text(["Museum", "决赛", "初赛", "Gallery", "Blank"])
    expect(page.locator("#overview .quotes li, #overview .new")).to_have_text(["Old art sells.", "New"])
    page.click("#overview h3 >> text=Art")
    expect(titles).to_have_text(["Museum", "Gallery"])
    titles.last.click()
    expect(page.locator("#reader .text mark")).to_have_text(["arts", "C++"])
    expect(page.locator("#reader .copies")).to_have_text("+2 copies")
    page.click("#reader .document")
    expect(page.locator("#reader h2")).to_have_text("Museum")
    page.keyboard.press("Escape")
    page.select_option("#documents select", "")
    page.fill("#search", "gpu 比賽")
    expect(titles).to_have_text(["决赛"])
    expect(page.locator("#documents .document mark")).to_have_text(["比赛", "ＧＰＵ"])
    expect(page.locator(".hits .chip")).to_have_text(["体育1"])


def test_search_takes_whole_words_phrases_and_either_script(show):
    n = len(SEARCHED)
    documents = Documents([f"war/{i}" for i in range(n)], [0] * n, -np.arange(n), text=SEARCHED)
    page = show(Report("t", "en", n, 0, [bare_cluster(0, "c", n)], documents))
    for query, found in SEARCHES.items():
        page.fill("#search", query)
        page.press("#search", "Enter")
        expect(page.locator("#documents .chip bdi").first).to_have_text(query)
        keys = page.locator("#documents .document").evaluate_all("all => all.map(one => one.dataset.key)")
        assert keys == [f"open war/{i}" for i in found], query


def test_back_reload_and_the_switches_keep_the_place(show):
    page = show(NEWS)
    titles = page.locator("#documents .title")
    page.click("#pile >> text=Art")
    expect(page.locator("#documents h2")).to_be_focused()
    place = top_of(page, "#documents")
    titles.first.click()
    page.reload()
    expect(page.locator("#reader h2")).to_have_text("Museum")
    page.go_back()
    expect(page.locator("#reader")).to_be_hidden()
    for switch in ("#theme", "#language"):
        page.locator(switch).dispatch_event("click")
    expect(page.locator("#documents h2")).to_have_text("文档")
    assert top_of(page, "#documents") == pytest.approx(place, abs=20)
    page.go_back()
    expect(titles).to_have_count(5)
    expect(page.locator("h1")).to_be_in_viewport()
    expect(page.locator("#documents li").last).to_contain_text("没有正文")
    page.go_forward()
    expect(titles).to_have_text(["Museum", "Gallery"])
    expect(page.locator("#documents select")).to_have_value("0")
    expect(page.locator("html")).to_have_css("color-scheme", "dark")


def test_the_keyboard_reaches_everything(show):
    page = show(NEWS)
    page.press("#skipped .more", "Enter")
    expect(page.locator("#skipped li").nth(8)).to_be_focused()
    first = page.locator("#documents .document").first
    first.press("Enter")
    expect(page.locator("#reader h2")).to_be_focused()
    page.keyboard.press("Space")
    expect(page.locator("#reader")).not_to_have_js_property("scrollTop", 0)
    page.keyboard.press("Escape")
    expect(first).to_be_focused()
    page.press("canvas", "ArrowRight")
    expect(page.locator(".tip")).to_contain_text("Museum")
    page.keyboard.press("Shift+ArrowLeft")
    expect(page.locator("#documents .title")).to_have_text(["Museum", "Gallery"])
    page.keyboard.press("Enter")
    expect(page.locator("#reader h2")).to_have_text("Gallery")


def test_the_reader_outlasts_a_double_click_and_a_selection(show):
    page = show(NEWS)
    page.locator("#documents .title").first.dblclick(position={"x": 5, "y": 5}, delay=60)
    text = page.locator("#reader .text").bounding_box()
    page.mouse.move(text["x"] + 40, text["y"] + 30)
    page.mouse.down()
    page.mouse.move(50, 300)
    page.mouse.up()
    picture(page)
    expect(page.locator("#reader")).to_be_visible()
    page.mouse.click(50, 300)
    expect(page.locator("#reader")).to_be_hidden()


def test_the_map_answers_to_hover_click_zoom_and_selection_but_not_to_scrolling(show):
    page = show(NEWS)
    x, y = middle_of_map(page)
    whole = picture(page)
    page.mouse.move(x, y)
    expect(page.locator(".tip")).to_contain_text("Museum")
    page.mouse.wheel(0, -300)
    assert picture(page) == whole
    page.mouse.click(x, y)
    expect(page.locator("#reader h2")).to_have_text("Museum")
    page.keyboard.press("Escape")
    expect(page.locator("#reader")).to_be_hidden()
    touch = page.context.new_cdp_session(page)

    def pinch():
        for kind, gap in [("touchStart", 30), ("touchMove", 60), ("touchMove", 120), ("touchEnd", 0)]:
            points = [{"x": x + side * gap, "y": y} for side in (-1, 1) if gap]
            touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def wheel():
        page.locator("canvas").dispatch_event("wheel", {"deltaY": -100, "ctrlKey": True})

    for zoom in (wheel, page.get_by_label("Zoom in").click, pinch):
        zoom()
        expect(page.locator("canvas.zoomed")).to_be_visible()
        assert picture(page) != whole
        page.get_by_label("Fit to view").click()
        assert picture(page) == whole
    page.get_by_label("Select an area").click()
    page.mouse.move(x - 20, y - 20)
    page.mouse.down()
    page.mouse.move(x + 20, y + 20)
    page.mouse.up()
    expect(page.locator("#documents .title")).to_have_text(["Museum"])


def test_a_sample_says_so_and_the_charts_have_scales(show):
    page = show(replace(NEWS, total=900))
    expect(page.locator(".warning")).to_contain_text("No clear structure")
    expect(page.locator("#tree .link")).to_have_text(["Art", "体育"])
    expect(page.locator("#tree .scale span").last).to_have_text("0.1")
    expect(page.locator("#evidence .statistic strong")).to_have_text(["2", "4", "3"])
    expect(page.locator("#evidence .level").first).to_have_text("0.4")
    expect(page.locator(".period time")).to_have_text(["1", "4"])
    expect(page.locator(".means")).to_contain_text("Art4.59体育12")
    page.select_option("#breakdowns select", "1")
    expect(page.locator(".bars").first.locator(".count")).to_have_text(["2 / 3", "0 / 2"])
    page.fill("#search", "absent")
    expect(page.locator(".found")).to_contain_text("0 in the sample (5 of 900 searched)")
    expect(page.locator(".found")).to_contain_text("wenju serve")


def test_markup_stays_text_and_nothing_overflows_a_phone(show):
    text = MARKUP + "w" * 100
    five = [text] * 5
    report = replace(
        NEWS,
        title=text,
        clusters=[bare_cluster(n, text, 2, [text, "("], quotes=[text]) for n in (0, 1)],
        examples=dict.fromkeys((0, 1), (text, text)),
        documents=replace(NEWS.documents, id=five, title=five, text=five, note=five),
        skipped=[(text, text)],
        breakdowns=[breakdown(text, five, NEWS.documents.cluster, 2)],
    )
    page = show(report, width=360)
    assert page.evaluate("document.documentElement.scrollWidth") == 360
    assert page.locator("#tree bdi, #contents").evaluate_all(
        "all => all.every(one => one.scrollWidth <= one.clientWidth)"
    )
    page.locator(".example").first.click()
    expect(page.locator("h1, #reader .text")).to_have_text([text, text])
    expect(page.locator("img, b")).to_have_count(0)


def test_a_table_has_profiles_a_choice_of_axes_and_ranks_by_distance(show):
    values = [[116.31, 2020, 9], [2, 3, 0], [8, 1, 4], [9, 0, 4], [5, 5, 5]]
    table = Table(["p", "q", "r"], [[116.3104, 2020, 4.5], [116.3461, 2021.5, 4]], [[-1, 1, 0], [1, -1, 0]])
    rows = Documents(NEWS.documents.id, NEWS.documents.cluster, NEWS.documents.score, values=values)
    clusters = [bare_cluster(0, "p low", 2, ["p low"]), bare_cluster(1, "p high", 2, ["p high"])]
    page = show(
        replace(
            NEWS, clusters=clusters, named={1}, examples={}, documents=rows, table=table, lower_is_better=True
        )
    )
    expect(page.locator("#profiles td")).to_have_text(["116.31", "2020", "4.5", "116.346", "2021.5", "4"])
    expect(page.locator("#documents .title")).to_have_text(list("adcbe"))
    before = picture(page)
    page.get_by_label("Across").select_option("r")
    assert picture(page) != before
    page.click("#language")
    expect(page.locator("#pile bdi")).to_have_text(["p 偏低", "p high", "未归类"])
    page.locator("#documents .document").first.click()
    expect(page.locator("#reader td")).to_have_text(["116.31", "116.31", "2020", "2020", "9", "4.5"])


@pytest.mark.parametrize("k", [11, 20, 60])
def test_the_whole_pile_is_on_the_first_screen(show, k):
    page = show(
        replace(
            NEWS, total=900, clusters=[bare_cluster(i, f"one, two, three {i}", 5) for i in range(k)], tree=[]
        )
    )
    expect(page.locator("#pile .bar").nth(k)).to_be_in_viewport(ratio=1)
    colours = page.locator("#pile .bar").evaluate_all(
        "all => all.map(one => getComputedStyle(one).borderLeftColor)"
    )
    assert len(set(colours)) == k + 1


def test_a_thousand_clusters_and_cut_texts(show):
    n, k = 5000, 1000
    score, x, y = np.random.default_rng(0).random((3, n))
    documents = Documents(
        list(map(str, range(n))), np.arange(n) % k, score, text=["长文" * 999] * n, x=x, y=y
    )
    chain = [(k + i - 1 if i else 0, i + 1, 1 - i / k) for i in range(k - 1)]
    page = show(Report("t", "en", n, 0, [bare_cluster(i, f"c{i}", 5) for i in range(k)], documents, chain))
    expect(page.locator("#tree li")).to_have_count(k)
    page.select_option("#documents select", "999")
    expect(page.locator("#documents li .cut")).to_have_count(5)


def test_the_report_of_a_real_run(show, result):
    page = show(whole_report(result.merge(0, 1)), 390)
    expect(page.locator("#overview h3")).to_have_count(5)
    page.click(f"#overview h3 >> text={result.clusters[1].name}")
    expect(page.locator("#documents .title").first).to_have_text(result.members(2, 1)[0].title)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390


def test_stories_get_a_front_page(show):
    result = wenju.stories(ROOT / "corpora/wire/monday.csv").add(ROOT / "corpora/wire/tuesday.csv")
    news = sorted((s for s in result.clusters if s.trend in ("new", "grew")), key=lambda story: -story.size)
    page = show(whole_report(result))
    expect(page.locator(".story:has(.new, .grew) h3 bdi")).to_have_text([story.name for story in news])
    first = page.locator(".story").first
    expect(first).to_contain_text(f"Sites: {news[0].sites}")
    assert sum(map(int, first.locator(".spark").get_attribute("aria-label").split(","))) == news[0].size
