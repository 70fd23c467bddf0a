"""The page: one HTML file that holds its style and script, and may load nothing from elsewhere."""

import hashlib
import html
import re
from base64 import b64encode
from importlib.resources import files
from pathlib import Path
from string import Template

from wenju.output.jsontext import json_text
from wenju.output.report.payload import payload
from wenju.output.report.records import Report
from wenju.runtime.atomic import new_file
from wenju.runtime.terminal import printable
from wenju.tokens.jieba_tables import tables

MAX_BYTES = 10_000_000
_TITLE_CHARACTERS = 200  # a longer title is cut, so that it cannot use up the page's room
_STYLES = ["base", "controls", "sections", "charts"]
_LANGUAGES = ["en", "zh"]
_DATA_SLOT = b"<!--data-->"
_JSON_ELEMENT = '<script type="application/json" id="{}">{}</script>'
_IMPORT = re.compile(r'^import \{[^}]*\} from "\./(.+)";\n', re.MULTILINE)
_EXPORT = re.compile(r"^export ", re.MULTILINE)


def write_report(path: str | Path, report: Report) -> None:
    """Write a page of at most MAX_BYTES, or raise TooManyDocumentsError and write nothing."""
    # The data is spliced in as bytes: through the template it would be decoded and copied several times.
    before, after = page(report.title, report.language, is_live=False).encode().split(_DATA_SLOT)
    parts = payload(report, MAX_BYTES - len(before) - len(after))
    with new_file(path) as draft, draft.open("wb") as file:
        file.writelines([before, *parts, after])


def page(title: str, language: str, *, is_live: bool) -> str:
    """The HTML without its data. A live page asks its server for the data; any other has a slot for it."""
    style, script = "".join(_asset(f"{name}.css") for name in _STYLES), _bundled("main.js", set())
    strings = (_JSON_ELEMENT.format(f"strings-{code}", _asset(f"{code}.json")) for code in _LANGUAGES)
    return Template(_asset("report.html.template")).substitute(
        title=html.escape(
            printable(title[:_TITLE_CHARACTERS])
        ),  # It is the only text here that a user chose.
        language=language if language in _LANGUAGES else "en",
        connections="connect-src 'self'; " if is_live else "",
        strings="\n".join(strings),
        scripts=json_text(tables().script_pairs),
        data="" if is_live else _JSON_ELEMENT.format("data", _DATA_SLOT.decode()),
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _bundled(module: str, done: set[str]) -> str:
    """Join a module's source to that of the modules which it imports, leaving out those in `done`.

    The modules then share one scope, so their top-level names must differ.
    """
    done.add(module)
    source = _asset(module)
    imported = "".join(_bundled(name, done) for name in _IMPORT.findall(source) if name not in done)
    return imported + _EXPORT.sub("", _IMPORT.sub("", source))


def _asset(name: str) -> str:
    return (files("wenju.output.report") / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    """The hash by which the page's content security policy allows this inline style or script."""
    return b64encode(hashlib.sha256(source.encode()).digest()).decode()
