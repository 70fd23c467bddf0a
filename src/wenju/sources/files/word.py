"""The text that a Word file shows."""

import io
import posixpath
import re
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from wenju.runtime.errors import InputError
from wenju.sources.decoding import decode_file
from wenju.sources.exports.mail import body_of, parse_message
from wenju.sources.files import kinds, shapes
from wenju.sources.files.archives import deeper, open_zip
from wenju.sources.items import Item, Skipped
from wenju.sources.limits import WORD_XML_BYTES, check_size, read_whole, seekable
from wenju.sources.origin import Origin
from wenju.sources.pages.html import declared_charset, whole_text

_SPACES = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# These elements hold no text to keep: the second copy of a text box, moved or deleted text, settings (whose
# tab stops would be read as tabs), and pinyin above characters.
_LEFT_OUT = frozenset({"Fallback", "moveFrom", "del", "pPr", "rPr", "rt"})
# Older versions write pinyin as a field, such as EQ \o\ad(\s\up 9(zhǔ),主). The group is the character.
_GUIDED_TEXT = re.compile(r"\s*EQ\b.*?\\s\\up ?\d+\([^()]*\)[,;]([^()]*)\)", re.DOTALL)
_OFF = ("0", "false", "off")


def read_docx(stream: Any, origin: Origin) -> Iterator[Item]:
    notices: list[Item] = []
    text = _text_of_file(stream, origin, notices)
    yield from notices
    yield origin.document(text)


def _text_of_file(stream: Any, origin: Origin, notices: list[Item]) -> str:
    stream = seekable(stream)
    # Older Office files and encrypted ones start as an .xls workbook does.
    if kinds.kind_by_content(stream.read(8)) == "workbook":
        raise InputError("protected by a password, or in the old .doc format: save it as a plain docx")
    with open_zip(stream, origin) as archive:
        text = _Body(archive, origin, notices).text()
    check_size(len(text))
    return text


def _local(name: str) -> str:
    """An XML name without its namespace."""
    return name.rpartition("}")[2]


def _attribute(element: Element | None, name: str) -> str | None:
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if _local(key) == name), None)


class _Body:
    """Walks the main part of a Word file, and collects its visible text in reading order."""

    def __init__(self, archive: Any, origin: Origin, notices: list[Item]) -> None:
        self._archive, self._origin, self._notices = archive, origin, notices
        self._parts = {name.replace("\\", "/").lower(): name for name in archive.namelist()}
        main = [part for kind, part in self._links("").values() if kind == "officeDocument"]
        self._main = main[0] if main else "word/document.xml"
        self._linked = self._links(self._main)
        self._hidden_styles = self._find_hidden_styles()
        self._pieces: list[str] = []
        self._boxes: list[Element] = []
        self._instruction: list[str] = []

    def text(self) -> str:
        root = ElementTree.fromstring(self._read(self._main))
        if _local(root.tag) != "document":
            raise InputError("an Office file, but not a Word one: give it its own extension")
        self._add(root)
        return "".join(self._pieces).strip()

    def _read(self, part: str) -> bytes:
        with self._archive.open(self._parts.get(part.lower(), part)) as stream:
            return read_whole(stream, WORD_XML_BYTES)

    def _links(self, part: str) -> dict[str | None, tuple[str, str]]:
        """The kind and the name of each part that this one refers to, by the reference's id."""
        folder, name = posixpath.split(part)
        listing = posixpath.join(folder, "_rels", name + ".rels")
        if listing.lower() not in self._parts:
            return {}
        return {
            link.get("Id"): (
                posixpath.basename(link.get("Type", "")),
                posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))).lstrip("/"),
            )
            for link in ElementTree.fromstring(self._read(listing))
        }

    def _find_hidden_styles(self) -> set[str | None]:
        """The ids of the styles that hide text, by themselves or through the style they are based on."""
        parts = [part for kind, part in self._linked.values() if kind == "styles"]
        if not parts or parts[0].lower() not in self._parts or b"vanish" not in (xml := self._read(parts[0])):
            return set()
        hidden: set[str | None] = set()
        for style in ElementTree.fromstring(xml).iterfind("{*}style"):
            if _vanishes(style, _attribute(style.find("{*}basedOn"), "val") in hidden):
                hidden.add(_attribute(style, "styleId"))
        return hidden - {None}

    def _has_hidden_style(self, element: Element, path: str) -> bool:
        return bool(self._hidden_styles) and _attribute(element.find(path), "val") in self._hidden_styles

    def _add(self, parent: Element, hidden: bool = False) -> None:
        for element in parent:
            tag = _local(element.tag)
            if tag == "t":
                self._pieces.append(element.text or "")
            elif tag == "r":
                if not _vanishes(element, hidden or self._has_hidden_style(element, "{*}rPr/{*}rStyle")):
                    self._add(element)
            elif tag == "p":
                self._add_paragraph(element)
            elif tag in _SPACES:
                self._pieces.append(_SPACES[tag])
            elif tag == "txbxContent":
                self._boxes.append(element)
            elif tag == "altChunk":
                self._add_embedded(self._linked[_attribute(element, "id")][1])
            elif tag == "instrText":
                self._instruction.append(element.text or "")
            elif tag == "fldChar":
                guided = _GUIDED_TEXT.match("".join(self._instruction))
                self._pieces.append(guided[1] if guided else "")
                self._instruction = []
            elif tag not in _LEFT_OUT:
                self._add(element, hidden)

    def _add_paragraph(self, paragraph: Element) -> None:
        """Add a paragraph, and then any text box that is anchored in it, so that no sentence is split."""
        self._add(paragraph, self._has_hidden_style(paragraph, "{*}pPr/{*}pStyle"))
        self._pieces.append("\n")
        boxes, self._boxes = self._boxes, []
        for box in boxes:
            self._add(box)

    def _add_embedded(self, part: str) -> None:
        """Add the text of a page, text file or Word file that an exporter left for Word to convert."""
        data, origin = self._read(part), self._origin
        origin.budget.spend(len(data))  # One part can be referred to many times.
        kind = shapes.shape_of(data) or kinds.kind_by_name(part) or kinds.kind_by_content(data)
        if kind in ("docx", "zip"):
            text = _text_of_file(io.BytesIO(data), origin._replace(depth=deeper(origin)), self._notices)
        elif kind == "message":
            text = body_of(parse_message(data), origin, self._notices)
        elif kind in ("text", "page"):
            text, doubts = decode_file(data, origin, declared_charset(data))
            text = whole_text(text) if kind == "page" else text
            self._notices += doubts
        else:
            reason = kinds.REFUSALS.get(kind, "an embedded file of an unknown format")
            self._notices.append(Skipped(f"{origin.name}/{part}", reason))
            return
        self._pieces.append(text.strip() + "\n")


def _vanishes(element: Element, inherited: bool) -> bool:
    """Whether a run or a style is hidden text."""
    if len(element) < 2 and not inherited and _local(element.tag) == "r":
        return False  # Most runs have no settings, and searching them is slow.
    vanish = element.find("{*}rPr/{*}vanish")
    return inherited if vanish is None else _attribute(vanish, "val") not in _OFF
