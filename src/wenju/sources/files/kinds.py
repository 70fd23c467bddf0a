"""Tells a file's kind from its extension, or else from its first bytes."""

import codecs
import re

from wenju.sources.files.names import is_included
from wenju.sources.items import ReadOptions

_EXTENSIONS = {
    "text": "txt text md markdown rst",
    "page": "html htm xhtml shtml",
    "warc": "warc wet",
    "message": "eml mht mhtml",
    "mailbox": "mbox mbx",
    "xml": "xml",
    "feed": "rss atom",
    "references": "ris nbib enw ciw",
    "delimited": "csv tsv tab",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "workbook": "xlsx xlsm xlsb xls ods",
    "parquet": "parquet",
    "docx": "docx docm dotx",
    "pdf": "pdf",
    "zip": "zip",
    "tar": "tar",
    "compressed": "gz tgz xz txz bz2 tbz2",
    "media": "jpg jpeg png gif webp bmp ico svg tif tiff heic mp3 wav m4a mp4 mov avi mkv woff woff2 ttf eot",
    "program": "css js exe dll so pyc class db sqlite npy npz pkl",
}
_SAVE_AS_TEXT, _UNPACK = "save it as docx, HTML, PDF or txt", "unpack it, or use zip or tar"
# The formats that wenju cannot read: their extensions, and the way out.
_FOREIGN = {
    "Word 97-2003": ("doc dot", _SAVE_AS_TEXT),
    "Word XML": ("", _SAVE_AS_TEXT),
    "RTF": ("rtf", _SAVE_AS_TEXT),
    "WPS": ("wps dps", _SAVE_AS_TEXT),
    "OpenDocument": ("odt odp fodt", "save it as docx, xlsx or PDF"),
    "PowerPoint": ("ppt pptx", "save it as PDF"),
    "e-book": ("epub mobi azw3 chm", "convert it to HTML or txt"),
    "CAJ": ("caj kdh nh", "download it as PDF"),
    "OFD": ("ofd", "save it as PDF"),
    "XPS": ("xps oxps", "save it as PDF"),
    "DjVu": ("djvu", "save it as PDF"),
    "PostScript": ("ps eps", "save it as PDF"),
    "Safari web archive": ("webarchive", "save the page as HTML"),
    "Outlook": ("msg pst ost", "save the mail as eml or mbox"),
    "Apple Mail": ("emlx", "export the mailbox as mbox"),
    "BibTeX": ("bib", "export the references as RIS"),
    "MediaWiki": ("", "turn it into text first, as WikiExtractor does"),
    "sitemap": ("", "fetch the pages that it lists"),
    "OPML": ("opml", "fetch the feeds that it lists"),
    "vCard": ("vcf", "export it as CSV"),
    "iCalendar": ("ics", "export it as CSV"),
    "RAR": ("rar", _UNPACK),
    "7-Zip": ("7z", _UNPACK),
    "Zstandard": ("zst", _UNPACK),
}
_EXTENSIONS |= {name: extensions for name, (extensions, _) in _FOREIGN.items()}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
ARCHIVES = frozenset({"zip", "tar", "compressed"})
# A file of these kinds can hold many documents.
COLLECTIONS = ARCHIVES | {"warc", "mailbox", "xml", "delimited", "json", "jsonl", "workbook", "parquet"}
_QUICK_TO_PARSE = frozenset({None, "text", "delimited", "json", "jsonl", "parquet", "zip", "tar"})
# For each kind that is not read, this is the reason that the user is given.
REFUSALS = {
    "media": "a picture, sound, video or font, not text",
    "program": "program code or data, not a document",
    "binary": "binary data, not text",
} | {name: f"the {name} format is not supported: {way_out}" for name, (_, way_out) in _FOREIGN.items()}
_SIGNATURE = re.compile(
    rb"(?P<compressed>\x1f\x8b|\xfd7zXZ\0|BZh\d1AY&SY)|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<pdf>%PDF-)"
    rb"|(?P<warc>WARC/[01])|(?P<parquet>PAR1\x15)|(?P<workbook>\xd0\xcf\x11\xe0)"
    rb"|(?P<tar>.{257}ustar(?:\0|  \0))",
    re.DOTALL,
)
_CONTROL_BYTES = bytes([*range(1, 9), *range(14, 26), *range(28, 32)])
_BYTES_JUDGED = 4096  # Text is told from binary data by this many bytes at the start.
_BYTES_PER_CONTROL = 50  # Text may hold one stray control byte, and another for every this many bytes.


def kind_by_name(name: str) -> str | None:
    _, dot, extension = name.rpartition(".")
    return _KINDS.get(extension.lower()) if dot else None


def name_unpacked(name: str) -> str:
    """The name of what a compressed file holds: a.csv for a.csv.gz, and a.tar for a.tgz."""
    if kind_by_name(name) != "compressed":
        return name
    stem, _, extension = name.rpartition(".")
    return stem + ".tar" if extension.lower().startswith("t") else stem


def is_quick_to_parse(name: str) -> bool:
    """Whether parsing such a file usually costs no more than counting its words, judging by its name."""
    return kind_by_name(name_unpacked(name)) in _QUICK_TO_PARSE


def kind_by_signature(head: bytes) -> str | None:
    signature = _SIGNATURE.match(head)
    return signature.lastgroup if signature else None


def kind_by_content(head: bytes) -> str:
    """The kind that the signature gives, or else "binary" or "text". `shapes` tells kinds of text apart."""
    head = head[:_BYTES_JUDGED]
    if kind := kind_by_signature(head):
        return kind
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "text"
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    return "binary" if controls > 1 + len(head) // _BYTES_PER_CONTROL else "text"


def is_wanted(name: str, options: ReadOptions) -> bool:
    """Whether --include lets the file through. An archive always passes, as its members are judged."""
    return is_included(name, options) or kind_by_name(name) in ARCHIVES
