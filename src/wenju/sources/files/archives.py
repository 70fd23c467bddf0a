"""zip, tar, gz, xz and bz2, read as streams. Nothing is unpacked to disk."""

import io
import struct
import zlib
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import detect
from wenju.sources.files import kinds, names
from wenju.sources.items import Note, Skipped
from wenju.sources.limits import ARCHIVE_DEPTH, MB, peekable, seekable
from wenju.sources.origin import Origin

Member = tuple[Any, Origin]
_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7": "lzma", b"BZ": "bz2"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_UNICODE_PATH = 0x7075
_CODE_PAGES = ("gb18030", "cp950", "cp932", "cp949", "cp850", "cp866")  # Windows writes names in these.
_LIKELIER_THAN_UTF8 = 0.1
"""A few GBK words can be valid UTF-8 too: 农业 is ũҵ. Names that are UTF-8 seldom get this confidence."""
_TELLING_PARTS = {
    "xl/workbook.xml": "workbook",
    "xl/workbook.bin": "workbook",
    "word/document.xml": "docx",
    "word/document2.xml": "docx",
    "ppt/presentation.xml": "PowerPoint",
    "META-INF/container.xml": "e-book",
    "META-INF/manifest.xml": "OpenDocument",
    "OFD.xml": "OFD",
}


def decompressed(stream: Any, origin: Origin) -> Member:
    inner = origin._replace(name=kinds.name_unpacked(origin.name), path="", depth=deeper(origin))
    stream = peekable(stream)
    module = _DECOMPRESSORS.get(stream.peek()[:2])
    if module is None:  # Browsers unpack a download and keep its name.
        return stream, inner
    unpacked = _UpToTheCut(import_module(module).open(stream))
    return peekable(unpacked, lambda data: origin.budget.spend(len(data))), inner


class _UpToTheCut:
    """Hands over all that precedes the cut in a file, before it raises EOFError for the cut."""

    def __init__(self, stream: Any) -> None:
        self._stream = stream

    def read(self, size: int) -> bytes:
        blocks = []
        try:
            while size and (block := self._stream.read1(size)):
                blocks.append(block)
                size -= len(block)
        except EOFError:
            if not blocks:
                raise
        return b"".join(blocks)


def zip_kind(stream: Any) -> tuple[Any, str]:
    """Office files are zips too, and come without a name on standard input."""
    import zipfile

    stream = seekable(stream)
    listed = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    return stream, next((kind for part, kind in _TELLING_PARTS.items() if part in listed), "zip")


def open_zip(stream: Any, origin: Origin) -> Any:
    """A zip whose declared size is within the limits; zipfile reads no member past its declared size."""
    import zipfile

    archive = zipfile.ZipFile(stream)
    origin.budget.spend(sum(info.file_size for info in archive.infolist()))
    # zipfile bounds the memory of no other method.
    if any(
        info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in archive.infolist()
    ):
        raise InputError("packed by a method other than deflate: unpack it first")
    return archive


def zip_members(stream: Any, origin: Origin) -> Iterator[Member | Skipped]:
    depth = deeper(origin)
    with open_zip(seekable(stream), origin) as archive:
        infos = [info for info in archive.infolist() if not info.is_dir()]
        files = list(zip(_zip_names(infos), infos, strict=True))
        files.sort(key=lambda file: [names.natural_order(part) for part in file[0].split("/")])
        marker = "/" + names.RESULT_MARKER
        results = tuple(
            name.removesuffix(names.RESULT_MARKER) for name, _ in files if f"/{name}".endswith(marker)
        )
        for folder in results:
            yield Skipped((origin.prefix + folder).rstrip("/") or origin.name, names.EARLIER_RESULT)
        members = [
            (_admitted(name, origin, depth), info) for name, info in files if not name.startswith(results)
        ]
        admitted = [inner.name for inner, _ in members if isinstance(inner, Origin)]
        # One file, in no folder, is a compressed file.
        is_lone = origin.is_lone and len(admitted) == 1 and "/" not in admitted[0]
        for inner, info in members:
            if isinstance(inner, Skipped):
                yield inner
            elif inner:
                yield _zip_member(archive, info, inner._replace(is_lone=is_lone))


def _zip_member(archive: Any, info: Any, origin: Origin) -> Member | Skipped:
    import zipfile

    if info.flag_bits & _ENCRYPTED:
        return Skipped(origin.name, "protected by a password: unpack it first")
    if info.external_attr >> 28 == 0xA:
        return Skipped(origin.name, "not a regular file")
    try:
        return archive.open(info), origin
    except zipfile.BadZipFile:
        return Skipped(origin.name, "damaged in the archive")


def _zip_names(infos: list[Any]) -> list[str]:
    """Old zips hold names in the code page of the computer that made them, without saying which."""
    raw = {info: info.orig_filename.encode("cp437") for info in infos if not info.flag_bits & _UTF8_NAME}
    parts = dict.fromkeys(part for part in b"/".join(raw.values()).split(b"/") if not part.isascii())
    encoding = _code_page(b"\n".join(parts)) if parts else "utf-8"

    def name_of(info: Any) -> str:
        if info not in raw:
            return info.orig_filename
        try:
            return _unicode_path(info.extra, raw[info]) or raw[info].decode(encoding)
        except UnicodeDecodeError:
            return names.readable(raw[info].decode("utf-8", "surrogateescape"))

    return [_relative(name_of(info).replace("\\", "/")) for info in infos]


def _code_page(all_names: bytes) -> str:
    encoding, confidence = detect(all_names, _CODE_PAGES)
    is_utf8 = all_names.decode("utf-8", "ignore").encode() == all_names
    return "utf-8" if is_utf8 and confidence < _LIKELIER_THAN_UTF8 else encoding


def _unicode_path(extra: bytes, raw_name: bytes) -> str | None:
    """The name in Info-ZIP's Unicode path field, unless the member has been renamed since."""
    while len(extra) >= 4:
        kind, size = struct.unpack_from("<HH", extra)
        field, extra = extra[4 : 4 + size], extra[4 + size :]
        if kind == _UNICODE_PATH and field[:5] == struct.pack("<BI", 1, zlib.crc32(raw_name)):
            return field[5:].decode()
    return None


def tar_members(stream: Any, origin: Origin) -> Iterator[Member | Skipped | Note]:
    import tarfile

    depth = deeper(origin)
    stream = peekable(stream)
    if kinds.kind_by_content(stream.peek()) == "compressed":
        stream, _ = decompressed(stream, origin)
    with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as archive:
        while info := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep every header.
            inner = None if info.isdir() else _admitted(_relative(names.readable(info.name)), origin, depth)
            if isinstance(inner, Skipped):
                yield inner
            elif inner and f"/{inner.name}".endswith("/" + names.RESULT_MARKER):
                # A stream cannot be looked through first, as a folder or a zip is.
                folder = inner.name.removesuffix(names.RESULT_MARKER)
                yield Note(f"{folder or origin.name} is {names.EARLIER_RESULT}: leave it out with --exclude.")
            elif inner and (not info.isfile() or info.issparse()):
                yield Skipped(inner.name, "not a regular file")
            elif inner:
                member: Any = archive.extractfile(info)
                yield (io.BytesIO(member.read()) if info.size < MB else peekable(member)), inner


def _relative(name: str) -> str:
    return "/".join(part for part in name.split("/") if part not in ("", ".", ".."))


def _admitted(name: str, archive: Origin, depth: int) -> Origin | Skipped | None:
    full, options = archive.prefix + name, archive.options
    if names.is_excluded(full, options) or not kinds.is_wanted(full, options):
        return None
    if any(map(names.is_clutter, name.split("/"))):
        return Skipped(full, "a hidden or system file")
    return Origin(full, full + "/", options, "", archive.budget, depth)


def deeper(origin: Origin) -> int:
    if origin.depth >= ARCHIVE_DEPTH:
        raise InputError(f"archives are nested more than {ARCHIVE_DEPTH} deep: unpack the outer ones")
    return origin.depth + 1
