"""What kind of file is this? The extension says; failing that, the first bytes."""

import codecs
import re

from wenju.sources.files.names import is_included
from wenju.sources.items import ReadOptions

_EXTENSIONS = {
    "text": "txt text md markdown rst",
    "page": "html htm xhtml shtml",
    "warc": "warc",
    "delimited": "csv tsv tab",
    "json": "json",
    "jsonl": "jsonl ndjson",
    "workbook": "xlsx xlsm xlsb xls ods",
    "parquet": "parquet",
    "docx": "docx",
    "pdf": "pdf",
    "zip": "zip",
    "tar": "tar",
    "compressed": "gz tgz xz txz bz2 tbz2",
    "media": "jpg jpeg png gif webp bmp ico svg tif tiff heic mp3 wav m4a mp4 mov avi mkv woff woff2 ttf eot",
    "program": "css js exe dll so pyc class db sqlite npy npz pkl",
    "other document": "doc rtf wps odt ppt pptx epub mht mhtml",
    "other archive": "rar 7z zst",
}
_KINDS = {extension: kind for kind, extensions in _EXTENSIONS.items() for extension in extensions.split()}
ARCHIVES = frozenset({"zip", "tar", "compressed"})
COLLECTIONS = ARCHIVES | {"warc", "delimited", "json", "jsonl", "workbook", "parquet"}
REFUSALS = {
    "media": "a picture, sound, video or font, not text",
    "program": "program code or data, not a document",
    "binary": "binary data, not text",
    "other document": "an unsupported format: save it as docx, HTML, PDF or txt",
    "other archive": "an unsupported archive: unpack it, or use zip or tar",
}
_SIGNATURE = re.compile(
    rb"(?P<compressed>\x1f\x8b|\xfd7zXZ\0|BZh\d1AY&SY)|(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<pdf>%PDF-)"
    rb"|(?P<warc>WARC/[01])|(?P<parquet>PAR1\x15)|(?P<workbook>\xd0\xcf\x11\xe0)|(?P<tar>.{257}ustar[\0 ])"
    rb"|(?P<page>(?:\xef\xbb\xbf)?\s*(?:<\?xml[^>]*>\s*)?(?i:<!doctype html|<html|<head))",
    re.DOTALL,
)
_CONTROL_BYTES = bytes([*range(1, 9), *range(14, 26), *range(28, 32)])


def kind_by_name(name: str) -> str | None:
    _, dot, extension = name.rpartition(".")
    return _KINDS.get(extension.lower()) if dot else None


def kind_by_content(head: bytes) -> str:
    head = head[:4096]
    if signature := _SIGNATURE.match(head):
        return str(signature.lastgroup)
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return "text"
    controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
    return "binary" if controls > 1 + len(head) // 50 else "text"


def is_wanted(name: str, options: ReadOptions) -> bool:
    """`--include` chooses among the files in an archive, so it does not shut the archive out."""
    return is_included(name, options) or kind_by_name(name) in ARCHIVES
