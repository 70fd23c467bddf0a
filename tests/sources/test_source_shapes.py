"""Lines, feeds, dumps, mail and references are seen for what they are, whatever the file's name."""

import gzip
import json
import random
from email.message import EmailMessage
from xml.sax.saxutils import escape, quoteattr

import pytest
from zips import zipped

from wenju.runtime.errors import InputError

TEXTS = [
    "主队在联赛中以三比一战胜客队，教练称赞球员的防守",
    "银行下调贷款利率，企业融资成本随之降低",
    "冷空气南下带来降雨，气象台发布大风预警",
]
LINES = "\n".join(TEXTS)


def each(template, texts=TEXTS):
    return "".join(template.format(text=text, n=n) for n, text in enumerate(texts))


def test_a_lone_text_is_read_by_lines(read, save, pipe):
    pipe(LINES.encode("gbk"))
    lone = [save("a.txt", LINES), save("a.txt.gz", gzip.compress(LINES.encode())), save("corpus", LINES)]
    lone += [save("a.zip", zipped({"a.txt": LINES, ".DS_Store": ""})), "-"]
    for source in lone:
        found = read(source, needs_many=True)
        assert found.texts == TEXTS
        assert "each of its lines" in found.notes
        assert all(document.numbered for document in found.documents)


def test_a_file_is_one_document_otherwise(read, save, tmp_path):
    files = [save("a.txt", LINES), save("b.txt", LINES)]
    assert read(files[0]).texts == [LINES]
    assert read(files, needs_many=True).texts == read(tmp_path, needs_many=True).texts == [LINES] * 2


def test_the_only_file_of_a_folder_is_one_document(read, save):
    for folder in (save("d/a.txt", LINES).parent, save("d.zip", zipped({"d/a.txt": LINES}))):
        assert read(folder, needs_many=True).texts == [LINES]


@pytest.mark.parametrize(
    "texts",
    [
        [text.replace("，", ",") for text in TEXTS],
        ["No, it broke at once", 'Yes, a "fine" phone', "Well, it works"],
        ["RT @a the match is on", "RT @b rates fall", "TI is a chip maker"],
        ["<unk> rose today", "[smile] good", "\tan indented line"],
        ["[smile] good", "{not json}", "From me to you"],
    ],
)
def test_lines_that_only_look_like_something_else(read, save, pipe, texts):
    pipe("\n".join(texts).encode())
    for source in (save("a.txt", "\n".join(texts)), "-"):
        assert read(source, needs_many=True).texts == texts


RSS = '<rss version="2.0"><channel><title>示例</title>{}</channel></rss>'
ITEM = (
    "<item><title>题{n}</title><link>http://www.news.example/{n}</link>"
    "<pubDate>Mon, 02 Jan 2006 08:00:00 GMT</pubDate>"
    "<description>&lt;p&gt;{text}&lt;/p&gt;</description></item>"
)
WITH_ADDRESSES = {
    "RSS": RSS.format(each(ITEM)),
    "RDF": '<rdf:RDF xmlns="http://purl.org/rss/1.0/"><channel><items/></channel>'
    + each(
        '<item rdf:about="x"><title>题{n}</title><link>http://www.news.example/{n}</link>'
        "<dc:date>2006-01-02</dc:date><description>short</description>"
        "<content:encoded><![CDATA[<p>{text}</p><!-- <item> -->]]></content:encoded></item>"
    ),
    "Atom": '<feed xmlns="http://www.w3.org/2005/Atom">'
    + each(
        '<entry><title>题{n}</title><link rel="edit" href="x"/><link href="http://www.news.example/{n}"/>'
        "<updated>2006-01-02T08:00:00Z</updated>"
        '<content type="xhtml"><div><p>{text}</p></div></content></entry>'
    ),
    "a dump without a root": each(
        "<doc>\n<url>http://www.news.example/{n}</url>\n<contenttitle>题{n}</contenttitle>\n"
        "<date>2006/1/2</date><content>{text}</content>\n</doc>\n"
    ),
    "a dump with attributes": each(
        '<doc url="http://www.news.example/{n}" title="题{n}" date="20060102">\n{text}\n</doc>\n'
    ),
}
SHAPES = WITH_ADDRESSES | {
    "labels": each("类别{n}\t{text}\n"),
    "CSV": "label,text\n" + each("甲,{text}\n"),
    "CSV without a header": each("{n},{text}\n"),
    "JSON Lines": each('{{"text": "{text}"}}\n'),
    "JSON": json.dumps(TEXTS, ensure_ascii=False),
    "rows": "<?xml version='1.0'?><posts>"
    + each('<row Id="{n}" Body="&lt;p&gt;{text}&lt;/p&gt;"/>')
    + "</posts>",
    "TREC": each("<DOC>\n<DOCNO> X{n} </DOCNO>\n<TEXT>\n<P>{text}</P>\n</TEXT>\n</DOC>\n"),
    "Chinese tags": "<数据>" + each("<记录><编号>{n}</编号><正文>{text}</正文></记录>") + "</数据>",
    "two kinds": "<all>"
    + each("<post><n>{n}</n><body>{text}</body></post>", TEXTS[:2])
    + f"<reply><body>{TEXTS[2]}</body></reply></all>",
    "RIS": each("TY  - JOUR\nID  - 7\nTI  - 题{n}\nAB  - {text}\nER  - \n\n"),
    "RefWorks": each("RT Journal Article\nT1 题{n}\nAB {text}\n\n"),
    "Web of Science": "FN Export\nVR 1.0\n" + each("PT J\nTI 题{n}\nAB {text}\nER\n\n") + "EF",
    "PubMed": each("PMID- 1{n}\nTI  - 题{n}\nAB  - {text}\n\n"),
    "EndNote": each("%0 Journal Article\n%T {text}\n\n"),
    "NoteExpress": each("{{Reference Type}}: Journal Article\n{{Title}}: 题{n}\n{{Abstract}}: {text}\n\n"),
    "CNKI": each("SrcDatabase-来源库: 期刊\nTitle-题名: 题{n}\nSummary-摘要: {text}\n\n"),
    "mbox": each("From - Mon Jan 02 08:00:00 2006\nFrom: a@example.org\nSubject: 题{n}\n\n{text}\n\n"),
}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    ("encoding", "newline"), [("utf-8-sig", "\n"), ("utf-8", "\r"), ("gbk", "\r\n"), ("utf-16", "\r\n")]
)
def test_records_under_any_name(read, save, pipe, shape, encoding, newline):
    data = SHAPES[shape].replace("\n", newline).encode(encoding)
    pipe(data)
    for source in (save("a.txt", data), save("a.dat.gz", gzip.compress(data)), "-"):
        found = read(source, needs_many=True)
        assert (found.texts, found.skipped) == (TEXTS, {})
        assert len(set(found.ids)) == len(TEXTS)


@pytest.mark.parametrize("shape", WITH_ADDRESSES)
def test_title_address_site_and_date(read, save, shape):
    fields = read(save("a.xml", WITH_ADDRESSES[shape]), lines=True).documents[1].fields
    expected = {
        "title": "题1",
        "url": "http://www.news.example/1",
        "site": "news.example",
        "date": "2006-01-02",
    }
    assert expected.items() <= fields.items()


@pytest.mark.parametrize(
    "flaw", ["AT&T", "a < b", "&nbsp;", "\x0b", "<br>", "</b>", "<!--", "<![CDATA[", "<好>", "<![x]>"]
)
def test_a_flawed_record_harms_no_other(read, save, flaw):
    texts = [TEXTS[0], f"{TEXTS[1]}{flaw}。", *TEXTS]
    found = read(save("a.xml", each("<doc><content>{text}</content></doc>\n", texts)))
    assert found.texts[:1] + found.texts[2:] == texts[:1] + texts[2:]
    assert found.texts[1].startswith(TEXTS[1])


def test_every_record_of_a_long_dump_comes_back_whole(read, save):
    chance = random.Random(0)
    words = [*TEXTS, "R&D", "1 < 2", '"so"', "]]", "<doc>"]
    texts = [" ".join(chance.choices(words, k=chance.randrange(1, 400))) for _ in range(800)]
    forms = (
        lambda text: f"<doc><text>{escape(text)}</text></doc>",
        lambda text: f"<doc><text><![CDATA[{text}]]></text></doc>",
        lambda text: f"<doc text={quoteattr(text)}/>",
    )
    assert read(save("a.xml", "".join(chance.choice(forms)(text) for text in texts))).texts == texts


def test_an_article_in_xml_is_one_document(read, save):
    article = (
        "<?xml version='1.0'?><paper><title>题</title><body>" + each("<p>{text}</p>") + "</body></paper>"
    )
    (document,) = read(save("a.xml", article)).documents
    assert (document.text, document.fields["title"]) == (LINES, "题")


def test_a_declared_encoding_of_xml(read, save):
    texts = ["Žluťoučký kůň", "Příliš drahé"]
    feed = '<?xml version="1.0" encoding="ISO-8859-2"?><rss>' + each(
        "<item><title>{text}</title></item>", texts
    )
    assert read(save("a.xml", feed.encode("iso-8859-2"))).texts == texts


def test_a_reference_over_several_lines(read, save):
    export = "PT J\nAU Li, A\n   Wu, B\nTI Wheat\nAB Yield fell\n   again.\nID SOIL\nER\n"
    (paper,) = read(save("a.txt", export)).documents
    assert (paper.text, paper.fields["authors"], paper.numbered) == (
        "Yield fell again.",
        "Li, A; Wu, B",
        True,
    )


@pytest.mark.parametrize("charset", ["utf-8", "gb2312", "iso-2022-jp"])
@pytest.mark.parametrize("transfer", ["base64", "quoted-printable", "8bit"])
@pytest.mark.parametrize("versions", [("plain",), ("html",), ("html", "plain")])
def test_mail(read, save, charset, transfer, versions):
    text = "今日は晴れです" if "jp" in charset else TEXTS[0]
    mail = EmailMessage()
    mail["From"], mail["Subject"], mail["Date"] = "a@example.org", "关于联赛", "2 Jan 2006 08:00 +0800"
    for add, version in zip((mail.set_content, mail.add_alternative), versions, strict=False):
        add(f"<p>{text}</p>" if version == "html" else text, version, charset, transfer)
    mail.add_attachment(b"\x89PNG", "image", "png", filename="图.png")
    for name in ("a.eml", "1"):
        found = read(save(name, mail.as_bytes()))
        assert (found.texts, found.skipped) == ([text], {f"{name}/图.png": "an attachment"})
        fields = {"title": "关于联赛", "folder": "", "date": "2006-01-02", "from": "a@example.org"}
        assert found.documents[0].fields == fields


def test_from_lines_inside_a_mailbox(read, save):
    box = each(
        "From a@example.org Mon Jan  2 08:00:00 2006\nSubject: x\n\n{text}\n\n", [">From me\nFrom you"] * 2
    )
    assert read(save("a.mbox", box)).texts == ["From me\nFrom you"] * 2


@pytest.mark.parametrize(
    ("name", "content", "format_name"),
    [
        ("a.txt", r"{\rtf1\ansi text}", "RTF"),
        ("a.doc", r"{\rtf1\ansi text}", "RTF"),
        ("a.doc", b"\xd0\xcf\x11\xe0", "Word 97-2003"),
        ("a.txt", "@article{li2020,\n title={Wheat}}", "BibTeX"),
        ("a.xml", "<mediawiki><page>[[x]]</page></mediawiki>", "MediaWiki"),
        ("a.xml", "<?xml version='1.0'?><w:wordDocument/>", "Word XML"),
        ("download", zipped({"ppt/presentation.xml": "<a/>"}), "PowerPoint"),
        ("a.msg", "x", "Outlook"),
    ],
)
def test_what_cannot_be_read_is_refused_by_name(read, save, name, content, format_name):
    with pytest.raises(InputError, match=format_name):
        read(save(name, content), needs_many=True)


def test_spaces_at_the_ends_of_a_mail(read, save):
    mail = "From: a@example.org \nContent-Transfer-Encoding: quoted-printable \n\nThe te= \nam won"
    assert read(save("a.eml", mail)).texts == ["The team won"]
