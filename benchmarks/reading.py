"""Time to read each format, against calling its library directly. Both sides are told the encoding.
Then the time to detect the encoding and decode.

python benchmarks/reading.py --data DIR
"""

import argparse
import csv
import gzip
import html
import io
import tarfile
import tempfile
import timeit
import zipfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from xml.etree import ElementTree

import orjson
import pyarrow
import pypdfium2
import xlsxwriter
from fastwarc.warc import ArchiveIterator
from pyarrow import parquet
from python_calamine import CalamineWorkbook
from resiliparse.extract.html2text import extract_plain_text

from wenju.sources import Document, ReadOptions, plan
from wenju.sources.decoding import decode

WORD = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"


def paragraphs(text: str, template: str) -> str:
    lines = ("".join(filter(str.isprintable, line)) for line in text.splitlines())
    return "".join(template.format(html.escape(line)) for line in lines)


def pdf_of(text: str) -> str:
    # A standard font has no Han characters, so the page shows the text's escapes.
    lines = "".join(f"<{ascii(line)[:90].encode().hex()}> ' " for line in text.splitlines()[:60])
    content = f"BT /F 9 Tf 11 TL 20 800 Td {lines}ET"
    return (
        "%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n"
        "2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
        "3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 595 842]/Contents 4 0 R"
        "/Resources<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>>>endobj\n"
        f"4 0 obj<</Length {len(content)}>>stream\n{content}\nendstream endobj\ntrailer<</Root 1 0 R>>"
    )


def write_records(records: list[dict[str, str]], root: Path) -> None:
    lines = b"\n".join(map(orjson.dumps, records))
    (root / "a.jsonl").write_bytes(lines)
    (root / "a.jsonl.gz").write_bytes(gzip.compress(lines, 1))
    (root / "a.json").write_bytes(orjson.dumps(records))
    parquet.write_table(pyarrow.Table.from_pylist(records), root / "a.parquet")
    rows = [list(records[0]), *(list(record.values()) for record in records)]
    with (root / "a.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)
    with xlsxwriter.Workbook(root / "a.xlsx", {"strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(rows):
            sheet.write_row(number, 0, row)


def write_files(texts: list[str], root: Path) -> None:
    for folder in ("txt", "html", "docx", "pdf"):
        (root / folder).mkdir()
    with (
        zipfile.ZipFile(root / "a.zip", "w", zipfile.ZIP_DEFLATED) as zipped,
        tarfile.open(root / "a.tar.xz", "w:xz", preset=0) as tarred,
        (root / "a.warc").open("wb") as warc,
    ):
        for number, text in enumerate(texts):
            (file := root / f"txt/{number}.txt").write_bytes(text.encode())
            zipped.write(file, file.name)
            tarred.add(file, file.name)
            page = f"<title>{number}</title>{paragraphs(text, '<p>{}</p>')}".encode()
            (root / f"html/{number}.html").write_bytes(page)
            http = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n" + page
            head = f"WARC/1.0\r\nWARC-Type: response\r\nWARC-Target-URI: http://example.com/{number}\r\n"
            head += f"Content-Type: application/http\r\nContent-Length: {len(http)}\r\n\r\n"
            warc.write(head.encode() + http + b"\r\n\r\n")
            if number % 10 == 0 and text.strip():
                (root / f"pdf/{number}.pdf").write_bytes(pdf_of(text).encode())
                body = paragraphs(text, "<w:p><w:r><w:t>{}</w:t></w:r></w:p>")
                with zipfile.ZipFile(root / f"docx/{number}.docx", "w", zipfile.ZIP_DEFLATED) as docx:
                    docx.writestr("word/document.xml", f'<w:document xmlns:w="{WORD}">{body}</w:document>')


def each_file(read: Callable[[Path], object]) -> Callable[[Path], list]:
    return lambda folder: [read(file) for file in sorted(folder.iterdir())]


def main_text(page: bytes) -> str:
    return extract_plain_text(page.decode(), main_content=True)


def docx_text(path: Path) -> str:
    with zipfile.ZipFile(path) as docx:
        return "".join(ElementTree.fromstring(docx.read("word/document.xml")).itertext())


def pdf_text(path: Path) -> str:
    with pypdfium2.PdfDocument(path) as pdf:
        return "".join(page.get_textpage().get_text_range() for page in pdf)


def zip_texts(path: Path) -> list[str]:
    with zipfile.ZipFile(path) as archive:
        return [archive.read(name).decode() for name in archive.namelist()]


def tar_texts(path: Path) -> list[str]:
    with tarfile.open(path) as archive:
        return [archive.extractfile(member).read().decode() for member in archive]


DIRECT: dict[str, Callable[[Path], list]] = {
    "txt": each_file(lambda file: file.read_text("utf-8")),
    "html": each_file(lambda file: main_text(file.read_bytes())),
    "docx": each_file(docx_text),
    "pdf": each_file(pdf_text),
    "a.warc": lambda path: [main_text(record.reader.read()) for record in ArchiveIterator(path.open("rb"))],
    "a.jsonl": lambda path: list(map(orjson.loads, path.open("rb"))),
    "a.jsonl.gz": lambda path: list(map(orjson.loads, io.BufferedReader(gzip.open(path)))),  # noqa: SIM115
    "a.json": lambda path: orjson.loads(path.read_bytes()),
    "a.csv": lambda path: list(csv.DictReader(path.open(encoding="utf-8", newline=""))),
    "a.xlsx": lambda path: (
        CalamineWorkbook.from_path(path).get_sheet_by_index(0, load_merged_cells=False).to_python()[1:]
    ),
    "a.parquet": lambda path: parquet.read_table(path, use_threads=False).to_pylist(),
    "a.zip": zip_texts,
    "a.tar.xz": tar_texts,
}


def detection_cost(texts: list[str], repeat: int) -> None:
    print(f"\n{'encoding':10}{'µs to decode a file':>22}{'read right':>12}")
    for encoding in ("utf-8", "gb18030"):
        files = [text.encode(encoding) for text in texts]
        runs = timeit.repeat(lambda files=files: list(map(decode, files)), number=1, repeat=repeat)
        right = sum(decode(data) == text for data, text in zip(files, texts, strict=True))
        print(f"{encoding:10}{1e6 * min(runs) / len(files):22.0f}{right / len(files):12.2%}")


def ours(path: Path) -> list[Document]:
    shares = plan(path, ReadOptions(encoding="utf-8"))
    return [item for share in shares for item in share.read() if isinstance(item, Document)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--data", type=Path, required=True, help="the folder that holds text/zh_tc10.jsonl.gz"
    )
    parser.add_argument("--repeat", type=int, default=5, help="the best of this many runs counts")
    arguments = parser.parse_args()
    records = DIRECT["a.jsonl.gz"](arguments.data / "text/zh_tc10.jsonl.gz")
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch)
        write_records(records, root)
        write_files([record["text"] for record in records], root)
        print(f"{'format':10}{'documents':>10}{'wenju ms':>10}{'direct ms':>10}{'ratio':>7}")
        for name, direct in DIRECT.items():
            count = len(ours(root / name))
            if count != len(direct(root / name)):
                raise SystemExit(f"{name}: wenju and the library read different numbers of documents")
            mine, theirs = (
                1000 * min(timeit.repeat(partial(read, root / name), number=1, repeat=arguments.repeat))
                for read in (ours, direct)
            )
            print(f"{name.removeprefix('a.'):10}{count:10}{mine:10.1f}{theirs:10.1f}{mine / theirs:7.2f}")
    detection_cost([record["text"] for record in records], arguments.repeat)


if __name__ == "__main__":
    main()
