"""Web pages, WARC and boilerplate."""

import gzip
import random

import pytest

from wenju.runtime.errors import InputError
from wenju.sources.pages.boilerplate import learn, strip, tally

STORIES = [f"第{number}支球队昨晚在主场获胜，教练称赞了全队的防守表现和拼搏精神。" for number in range(12)]


def stripped(texts):
    boilerplate = learn([tally(texts)])
    return [strip(text, boilerplate) for text in texts]


@pytest.mark.parametrize("encoding", ["gbk", "utf-8"])
def test_the_bytes_decide_the_encoding(read, save, encoding):
    body = "陶喆昨晚在北京举办演唱会，现场座无虚席。"
    html = f'<title>陶喆</title><meta charset=gb2312><meta name=pubdate content="2031/3/5"><p>{body}<script>x'
    (page,) = read(save("a.html", html.encode(encoding))).documents
    assert (page.text, page.page) == (body, True)
    assert page.fields == {"title": "陶喆", "folder": "", "date": "2031-03-05"}


@pytest.mark.parametrize("endings", [("", ""), ("记者报道。", "详情待续。")])
def test_two_sites_by_two_subjects(read, save, tmp_path, endings):
    menus = [
        "晨光网 首页 国内 国际 财经 娱乐 论坛 博客 登录 注册",
        "Star Daily | Home | World | Shop | Sign in",
    ]
    bodies = []
    for site, menu in enumerate(menus):
        for subject, body in enumerate(["球队昨晚赢得比赛。", "央行今天下调利率。"]):
            bodies.append(body + endings[site])
            save(f"{site}/{subject}.html", f"<div>{menu}</div><div>{bodies[-1]}</div>")
    assert stripped(read(tmp_path).texts) == bodies


def test_recurring_notices_go_and_reprints_stay():
    article = "\n".join(STORIES[:3])
    footer = (
        "欢迎关注我们的公众号，每天为您推送新闻。\nWe use cookies to improve this site, and to count visits."
    )
    reprints = [f"来源{number}号\n{article}" for number in range(6)]
    pages = [f"{text}\n{footer}" for text in reprints + STORIES[3:]]
    assert stripped(pages) == reprints + STORIES[3:]
    assert stripped([STORIES[0]] * 9) == [STORIES[0]] * 9


def test_learning_ignores_order_and_chunks():
    chance = random.Random(0)
    pages = [f"菜单 {chance.randrange(4)}\n" + "\n".join(chance.sample(STORIES, 2)) for _ in range(60)]
    whole = learn([tally(pages)])
    assert "菜单 0" in whole
    assert learn(tally(pages[::-1][start : start + 7]) for start in range(0, 60, 7)) == whole


def capture(address, status, media, body, coding="gzip", pack=gzip.compress):
    http = f"HTTP/1.1 {status} X\r\nContent-Type: {media}\r\nContent-Encoding: {coding}\r\n\r\n".encode()
    http += pack(body.encode() if isinstance(body, str) else body)
    head = (
        f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: {address}\r\n"
        "WARC-Date: 2031-03-05T00:00:00Z\r\n"
        f"Content-Type: application/http; msgtype=response\r\nContent-Length: {len(http)}\r\n\r\n"
    )
    return head.encode() + http + b"\r\n\r\n"


def test_warc(read, save):
    records = [
        capture("http://example.com/a", 200, "text/html; charset=utf-8", f"<p>{STORIES[0]}"),
        capture("http://example.com/b", 404, "text/html", "gone"),
        capture("http://example.com/c", 200, "image/png", "x"),
    ]
    for path in (save("a.warc", b"".join(records)), save("a.warc.gz", b"".join(map(gzip.compress, records)))):
        found = read(path)
        assert (found.ids, found.texts) == (["http://example.com/a"], STORIES[:1])
        assert found.documents[0].fields["date"] == "2031-03-05"
        assert len(found.skipped) == 2


@pytest.mark.parametrize("data", [b"not a crawl\n", gzip.compress(capture("a", 200, "text/html", "x"))[:-20]])
def test_a_damaged_warc_is_an_error(read, save, data):
    with pytest.raises(InputError, match="damaged"):
        read(save("a.warc.gz", data))


def test_lists_of_links_go_and_links_in_sentences_stay(read, save):
    html = (
        '<p>Fish &amp; <a href="a\nb">chips</a> cost &lt; 5 pounds at the harbour.'
        "<div>More: <a href=b>Ten ways to cook rice</a></div><a href=c><div>Home</div><div>Shop</div></a>"
    )
    assert read(save("a.html", html)).texts == ["Fish & chips cost < 5 pounds at the harbour."]


@pytest.mark.parametrize(
    ("declared", "text", "encoding"),
    [
        ("iso-8859-1", "The team’s café", "cp1252"),
        ("koi8-r", "Сегодня в городе хорошая погода", "koi8-r"),
        ("windows-1250", "Příliš žluťoučký kůň", "cp1250"),
        ("big5", "天氣", "big5"),
        ("iso-8859-1", STORIES[0], "gbk"),
        ("utf-8", STORIES[0], "gbk"),
        ("utf-16", "The team’s coach", "utf-8"),
        ("nonsense", STORIES[0], "utf-8"),
    ],
)
def test_a_declared_charset_counts_unless_the_bytes_belie_it(read, save, declared, text, encoding):
    page = f"<p>{text}".encode(encoding)
    save("d/a.html", f'<meta charset="{declared}">'.encode() + page)
    save("d/b", f"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset={declared}\r\n\r\n".encode() + page)
    crawl = save("d/c.warc", capture("http://example.com/", 200, f"text/html; charset={declared}", page))
    assert read(crawl.parent).texts == [text] * 3


def test_a_page_that_is_not_in_its_declared_charset_is_right_or_named(read, save):
    found = read(save("a.html", '<meta charset="utf-8"><p>The team’s coach'.encode("cp1252")))
    assert found.texts == ["The team’s coach"] or "a.html" in found.notes


def test_a_cut_character_outside_the_text(read, save):
    page = b'<meta charset="utf-8"><meta name="description" content="\xe4\xb8\xbb\xe8\x81"><p>'
    found = read(save("a.html", page + STORIES[0].encode()))
    assert (found.texts, found.notes) == (STORIES[:1], "")


@pytest.mark.parametrize(
    "element",
    ['<script src="a.js"/>', "<title/>", "<style />", "<style/>p {}</style>", '<iframe src="a/b"/>'],
)
def test_self_closed_elements(read, save, element):
    assert (
        read(save("a.xhtml", f"<html>{element}<body><p>{STORIES[0]}</p></body></html>")).texts == STORIES[:1]
    )


def test_pinyin_above_a_page(read, save):
    assert read(save("a.html", "<p><ruby>主<rp>(</rp><rt>zhǔ</rt><rp>)</rp></ruby>队获胜。")).texts == [
        "主队获胜。"
    ]


MHTML = (
    "From: <Saved by Blink>\nSnapshot-Content-Location: https://news.example/a\nMIME-Version: 1.0\n"
    'Content-Type: multipart/related; boundary="B"\n\n--B\nContent-Type: text/html\n\n{}\n'
    "--B\nContent-Type: text/css\n\np {{}}\n--B--\n"
)


@pytest.mark.parametrize(
    ("name", "wrapping", "site"),
    [
        ("a.mhtml", MHTML, "news.example"),
        ("a.html", MHTML, "news.example"),
        ("a.html", "HTTP/1.1 301 Moved\nLocation: /b\n\nHTTP/2 200\nserver: x\n\n{}", None),
        ("a", "MIME-Version: 1.0\nContent-Type: text/html\n\n{}", None),
        ("a.doc", "{}", None),
        (
            "old.example.com/a.html",
            '<link rel=canonical href="https://WWW.News.example:80/a">{}',
            "news.example",
        ),
        (
            "a.html",
            '<link rel=canonical href=/a><meta property="og:url" content="//b.example/a">{}',
            "b.example",
        ),
        ("a", "<!-- saved from url=(0021)http://news.example/a -->\n{}", "news.example"),
        ("v1.2/www.sina.com.cn/a.html", '<meta property="og:site_name" content="晨光网">{}', "sina.com.cn"),
        ("20240305_www.news.example_17.html", "{}", "news.example"),
        ("notes.old/a.html", '<meta property="og:site_name" content="晨光网">{}', "晨光网"),
    ],
)
def test_saved_pages_and_their_sites(read, save, tmp_path, name, wrapping, site):
    save(name, wrapping.format(f"<html><p>{STORIES[0]}</p></html>"))
    (page,) = read(tmp_path).documents
    assert (page.text, page.page, page.fields.get("site")) == (STORIES[0], True, site)


def test_a_bad_capture_harms_no_other(read, save):
    def page(name, **options):
        return capture(f"http://example.com/{name}", 200, "text/html", f"<p>{STORIES[0]}", **options)

    records = [
        page("old", coding="x-gzip"),
        page("bad", pack=bytes),
        page("odd", coding="utf-8", pack=bytes),
        capture("metadata://gnu.org/software/wget/warc/wget.log", 200, "text/plain", "Opening"),
        page("cut")[:-30],
    ]
    for path in (save("a.warc", b"".join(records)), save("a.warc.gz", b"".join(map(gzip.compress, records)))):
        found = read(path)
        assert found.ids == ["http://example.com/old", "http://example.com/odd"]
        assert {page.fields["site"] for page in found.documents} == {"example.com"}
        assert {"http://example.com/bad", "http://example.com/cut"} < set(found.skipped)


def test_a_crawl_that_was_stopped_keeps_its_pages(read, save):
    records = [capture(f"http://example.com/{n}", 200, "text/html", story) for n, story in enumerate(STORIES)]
    found = read(save("a.warc.gz", b"".join(map(gzip.compress, records))[:-60]))
    assert found.texts == STORIES[:-1]
    assert "cut short" in " ".join(found.skipped.values())
