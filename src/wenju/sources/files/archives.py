"""zip, tar, gz, xz and bz2, read as streams. Nothing is unpacked to disk."""

import io
from collections.abc import Iterator
from importlib import import_module
from typing import Any

from wenju.runtime.errors import InputError
from wenju.sources.files import kinds, names
from wenju.sources.items import Note, Skipped
from wenju.sources.limits import ARCHIVE_DEPTH, MB, peekable, seekable
from wenju.sources.origin import Origin

Member = tuple[Any, Origin]
_DECOMPRESSORS = {b"\x1f\x8b": "gzip", b"\xfd7": "lzma", b"BZ": "bz2"}
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800


def decompressed(stream: Any, origin: Origin) -> Member:
    name = origin.name
    if kinds.kind_by_name(name) == "compressed":
        name, _, extension = name.rpartition(".")
        name += ".tar" if extension.lower().startswith("t") else ""
    inner = origin._replace(name=name, path="", depth=_deeper(origin))
    stream = peekable(stream)
    module = _DECOMPRESSORS.get(stream.peek()[:2])
    if module is None:  # Browsers unpack a download and keep its name.
        return stream, inner
    return peekable(import_module(module).open(stream), lambda data: origin.budget.spend(len(data))), inner


def zip_kind(stream: Any) -> tuple[Any, str]:
    """Office files are zips too, and come without a name on standard input."""
    import zipfile

    stream = seekable(stream)
    listed = zipfile.ZipFile(stream).namelist()
    stream.seek(0)
    return (
        stream,
        "workbook" if "xl/workbook.xml" in listed else "docx" if "word/document.xml" in listed else "zip",
    )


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
    depth = _deeper(origin)
    with open_zip(seekable(stream), origin) as archive:
        files = [(_zip_name(info), info) for info in archive.infolist() if not info.is_dir()]
        files.sort(key=lambda file: [names.natural_order(part) for part in file[0].split("/")])
        marker = "/" + names.RESULT_MARKER
        results = tuple(
            name.removesuffix(names.RESULT_MARKER) for name, _ in files if f"/{name}".endswith(marker)
        )
        for folder in results:
            yield Skipped((origin.prefix + folder).rstrip("/") or origin.name, names.EARLIER_RESULT)
        for name, info in files:
            inner = None if name.startswith(results) else _admitted(name, origin, depth)
            if isinstance(inner, Skipped):
                yield inner
            elif inner:
                yield _zip_member(archive, info, inner)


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


def _zip_name(info: Any) -> str:
    name = info.orig_filename
    if not info.flag_bits & _UTF8_NAME:
        name = name.encode("cp437").decode("utf-8", "surrogateescape")
    return _relative(names.readable(name).replace("\\", "/"))


def tar_members(stream: Any, origin: Origin) -> Iterator[Member | Skipped | Note]:
    import tarfile

    depth = _deeper(origin)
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


def _deeper(origin: Origin) -> int:
    if origin.depth >= ARCHIVE_DEPTH:
        raise InputError(f"archives are nested more than {ARCHIVE_DEPTH} deep: unpack the outer ones")
    return origin.depth + 1
