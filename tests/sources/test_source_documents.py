"""Word and PDF files."""

import sys
import zlib

import pytest
from zips import zipped

from wenju.runtime.errors import InputError

LINK = '<Relationship Id="{}" Type="http://schemas.example/relationships/{}" Target="{}"/>'


def word(body, parts=None, main="word/document.xml"):
    """`parts` maps the id of a link to its kind, its file and its content."""
    parts = parts or {}
    links = "".join(LINK.format(name, kind, file) for name, (kind, file, _) in parts.items())
    return zipped(
        {
            "_rels/.rels": f"<Relationships>{LINK.format('r', 'officeDocument', '/' + main)}</Relationships>",
            main: f'<document xmlns="w" xmlns:r="r">{body}</document>',
            main.replace("/", "/_rels/") + ".rels": f"<Relationships>{links}</Relationships>",
            **{f"word/{file}": content for _, file, content in parts.values()},
        }
    )


def run(text, settings=""):
    return f"<r><rPr>{settings}</rPr><t>{text}</t></r>"


BOX = f"<txbxContent><p>{run('box')}</p></txbxContent>"
BODIES = {
    "tabs, deletions and tables": (
        f"<p><pPr><tabs><tab/></tabs></pPr>{run('地铁')}<del><r><delText>删</delText></r></del>"
        f"<r><tab/><t>a&amp;b</t></r></p><tbl><tc><p>{run('cell')}</p></tc></tbl>",
        "地铁\ta&b\ncell",
    ),
    "a text box": (
        f"<p>{run('one ')}<r><Choice>{BOX}</Choice><Fallback>{BOX}</Fallback></r>{run('sentence')}</p>"
        f"<p>{run('next')}</p>",
        "one sentence\nbox\nnext",
    ),
    "hidden text": (
        "<p>" + run("a") + run("secret", "<vanish/>") + run("b", '<vanish val="0"/>') + "</p>",
        "ab",
    ),
    "pinyin": (
        f"<p><r><ruby><rt>{run('zhǔ')}</rt><rubyBase>{run('主')}</rubyBase></ruby></r>{run('队')}</p>",
        "主队",
    ),
    "pinyin in a field": (
        r"<p><r><fldChar/></r><r><instrText>EQ \* jc2 \o\ad(\s\up 9(zhǔ),</instrText></r>"
        f"<r><instrText>主)</instrText></r><r><fldChar/></r>{run('队')}</p>",
        "主队",
    ),
}


@pytest.mark.parametrize("case", BODIES)
def test_word_shows(read, save, case):
    body, text = BODIES[case]
    assert read(save("a.docx", word(body))).texts == [text]


@pytest.mark.parametrize("name", ["a.docx", "a.doc", "download"])
def test_word_online(read, save, name):
    assert read(save(name, word(f"<p>{run('text')}</p>", main="word/document2.xml"))).texts == ["text"]


def test_text_hidden_by_a_style(read, save):
    styles = '<styles><style styleId="Note"><rPr><vanish/></rPr></style></styles>'
    body = f'<p><pPr><pStyle val="Note"/></pPr>{run("secret")}</p><p>{run("shown")}'
    body += run("secret", '<rStyle val="Note"/>') + "</p>"
    assert read(save("a.docx", word(body, {"s": ("styles", "styles.xml", styles)}))).texts == ["shown"]


def test_embedded_bodies(read, save):
    chunks = {
        "a.html": "<p>a page</p>",
        "b.mht": "Content-Type: text/html\nContent-Transfer-Encoding: base64\n\nPHA+bWFpbA==",
        "c.docx": word(f"<p>{run('a file')}</p>"),
        "d.rtf": r"{\rtf1 x}",
    }
    body = "".join(f'<altChunk r:id="{name}"/>' for name in chunks)
    found = read(save("a.docx", word(body, {name: ("aFChunk", name, data) for name, data in chunks.items()})))
    assert found.texts == ["a page\nmail\na file"]
    assert "RTF" in found.skipped["a.docx/word/d.rtf"]


def pdf(content, rotation=0, font=b"", more=b""):
    pytest.importorskip("pypdfium2")
    return (
        b"%%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        b"2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        b"3 0 obj<</Type/Page/Parent 2 0 R/Rotate %d/MediaBox[0 0 400 600]/Contents 4 0 R"
        b"/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica%s>>>>>>>>endobj\n"
        b"4 0 obj<</Length %d/Filter/FlateDecode>>stream\n%s\nendstream endobj\n%strailer<</Root 1 0 R>>"
    ) % (rotation, font, len(content), content, more)


def lines(matrix="1 0 0 1"):
    shown = "(first line) Tj T* (second hy-) Tj T* (phen) Tj T* (last) Tj"
    return zlib.compress(f"BT /F 9 Tf 12 TL {matrix} 200 300 Tm {shown} ET".encode())


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("matrix", ["1 0 0 1", "0 1 -1 0", "-1 0 0 -1", "0 -1 1 0"])
def test_a_turned_page(read, save, rotation, matrix):
    assert read(save("a.pdf", pdf(lines(matrix), rotation))).texts == ["first line\nsecond hyphen\nlast"]


def test_rare_characters_in_a_pdf(read, save):
    table = b"begincmap 1 beginbfchar <66> <D867DF7D> endbfchar endcmap"
    more = b"5 0 obj<</Length %d>>stream\n%s\nendstream endobj\n" % (len(table), table)
    (text,) = read(save("a.pdf", pdf(lines(), font=b"/ToUnicode 5 0 R", more=more))).texts
    assert text.startswith("𩽽irst line")


def test_a_costly_or_broken_pdf_harms_no_other(read, save, tmp_path, monkeypatch):
    monkeypatch.setattr("wenju.sources.files.pdf._MEMORY", 20 << 20)
    save("1.pdf", pdf(zlib.compress(b" " * (100 << 20), 1)))
    save("2.pdf", "%PDF-1.4 and no more")
    save("3.pdf", pdf(lines()))
    found = read(tmp_path)
    assert found.ids == ["3.pdf"]
    assert "MB of memory" in found.skipped["1.pdf"]
    assert "damaged" in found.skipped["2.pdf"]


def test_the_missing_pdf_extra(read, save, monkeypatch):
    path = save("a.pdf", pdf(lines()))
    monkeypatch.setitem(sys.modules, "pypdfium2", None)
    with pytest.raises(InputError, match=r"pip install.*pdf"):
        read(path)
