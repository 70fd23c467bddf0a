"""Reads zip, tar, gz, xz and bz2 files as streams, so that nothing is unpacked to disk."""

import io
import stat
import struct
import zlib
from collections.abc import Iterable, Iterator
from importlib import import_module
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.decoding import detect, with_doubts_joined
from wenju.sources.files import kinds, names
from wenju.sources.formats import read_stream
from wenju.sources.items import Item, Note, Skipped
from wenju.sources.limits import ARCHIVE_DEPTH, MB, ExpansionError, peekable, seekable
from wenju.sources.origin import Origin

# A file in an archive, as its stream and its origin.
Member = tuple[Any, Origin]
_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7": "lzma", b"BZ": "bz2"}
# These are bits in a zip member's flags.
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
# This is the id of the extra field in which Info-ZIP stores a member's name as UTF-8.
_UNICODE_PATH = 0x7075
# Windows writes the names in a zip in one of these encodings.
_CODE_PAGES = ("gb18030", "cp950", "cp932", "cp949", "cp850", "cp866")
# A few GBK words are valid UTF-8 too: 农业 reads as ũҵ. A code page wins over UTF-8 at this confidence, which
# names that really are UTF-8 seldom get.
_LIKELIER_THAN_UTF8 = 0.1
# A zip that holds one of these members is really a file of that kind.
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


def read_zip(stream: Any, origin: Origin) -> Iterator[Item]:
    return with_doubts_joined(_read_members(_zip_members(stream, origin)))


def read_tar(stream: Any, origin: Origin) -> Iterator[Item]:
    return with_doubts_joined(_read_members(_tar_members(stream, origin)))


def _read_members(members: Iterable[Member | Skipped | Note]) -> Iterator[Item]:
    """The items in each member. A broken member is skipped, unless it unpacks to too much."""
    for member in members:
        if isinstance(member, Skipped | Note):
            yield member
            continue
        stream, origin = member
        try:
            yield from read_stream(stream, origin, kinds.kind_by_name(origin.name))
        except ExpansionError:
            raise
        except InputError as error:
            yield Skipped(origin.name, str(error))


def decompressed(stream: Any, origin: Origin) -> Member:
    """The stream and the origin of what a gz, xz or bz2 file holds."""
    inner = origin._replace(name=kinds.name_unpacked(origin.name), path="", depth=deeper(origin))
    stream = peekable(stream)
    module = _DECOMPRESSORS.get(stream.peek()[:2])
    if module is None:  # Browsers unpack a download and keep its name.
        return stream, inner
    unpacked = _ReadUntilCut(import_module(module).open(stream))
    return peekable(unpacked, lambda data: origin.budget.spend(len(data))), inner


class _ReadUntilCut:
    """For a file that is cut short, returns all the data before the cut and only then raises EOFError."""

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
    """The stream, rewound, and the kind of a zip whose name does not say. Office files are zips too."""
    import zipfile

    stream = seekable(stream)
    listed = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    return stream, next((kind for part, kind in _TELLING_PARTS.items() if part in listed), "zip")


def open_zip(stream: Any, origin: Origin) -> Any:
    """Open a zip if its declared size is within the limits. zipfile reads no member past that size."""
    import zipfile

    archive = zipfile.ZipFile(stream)
    origin.budget.spend(sum(info.file_size for info in archive.infolist()))
    # With bzip2 or LZMA, zipfile unpacks each block without any limit on memory.
    if any(
        info.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for info in archive.infolist()
    ):
        raise InputError("packed by a method other than deflate: unpack it first")
    return archive


def _zip_members(stream: Any, origin: Origin) -> Iterator[Member | Skipped]:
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
        # A zip of one file, in no folder, is read as that file would be by itself.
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
    if stat.S_ISLNK(info.external_attr >> 16):  # The upper 16 bits are the Unix mode.
        return Skipped(origin.name, "not a regular file")
    try:
        return archive.open(info), origin
    except zipfile.BadZipFile:
        return Skipped(origin.name, "damaged in the archive")


def _zip_names(infos: list[Any]) -> list[str]:
    """The members' names. Old zips write them in their computer's code page, without saying which."""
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


def _tar_members(stream: Any, origin: Origin) -> Iterator[Member | Skipped | Note]:
    import tarfile

    depth = deeper(origin)
    stream = peekable(stream)
    if kinds.kind_by_content(stream.peek()) == "compressed":
        stream, _ = decompressed(stream, origin)
    with tarfile.open(fileobj=stream, mode="r|", encoding="utf-8") as archive:
        while info := archive.next():
            # tarfile would otherwise keep every member's header in memory.
            archive.members.clear()  # type: ignore[attr-defined]
            inner = None if info.isdir() else _admitted(_relative(names.readable(info.name)), origin, depth)
            if isinstance(inner, Skipped):
                yield inner
            elif inner and f"/{inner.name}".endswith("/" + names.RESULT_MARKER):
                # A tar is read as a stream, so the result's other files may have been read already.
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
    """A member's origin; a Skipped if it is clutter; or None if --include or --exclude leaves it out."""
    full, options = archive.prefix + name, archive.options
    if names.is_excluded(full, options) or not kinds.is_wanted(full, options):
        return None
    if any(map(names.is_clutter, name.split("/"))):
        return Skipped(full, "a hidden or system file")
    return Origin(full, full + "/", options, "", archive.budget, depth)


def deeper(origin: Origin) -> int:
    """The nesting depth of the files inside this one, if that is within the limit."""
    if origin.depth >= ARCHIVE_DEPTH:
        raise InputError(f"archives are nested more than {ARCHIVE_DEPTH} deep: unpack the outer ones")
    return origin.depth + 1
