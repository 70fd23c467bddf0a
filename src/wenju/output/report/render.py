"""Write the report: one HTML file that holds its style, script and data, and may load nothing else."""

import hashlib
from base64 import b64encode
from importlib.resources import files
from pathlib import Path

from wenju.output.report.payload import payload
from wenju.output.report.records import Report
from wenju.runtime.atomic import new_file
from wenju.runtime.terminal import printable

MAX_BYTES = 10_000_000
_TITLE_CHARACTERS = 200
_STYLES = ["base", "controls", "sections", "charts"]
_SCRIPTS = ["data", "dom", "text", "overview", "camera", "plot", "map", "documents", "reader", "tree"]
_SCRIPTS += ["breakdowns", "evidence", "skipped", "main"]
_LANGUAGES = ["en", "zh"]
_DATA_SLOT = b"<!--data-->"


def write_report(path: str | Path, report: Report) -> None:
    # The data is spliced in as bytes: through the template it would be decoded and copied several times.
    before, after = _shell(report).encode().split(_DATA_SLOT)
    parts = payload(report, MAX_BYTES - len(before) - len(after))
    with new_file(path) as draft, draft.open("wb") as file:
        file.writelines([before, *parts, after])


def _shell(report: Report) -> str:
    from jinja2 import Template

    style = "".join(_asset(f"{name}.css") for name in _STYLES)
    script = '"use strict";\n' + "".join(_asset(f"{name}.js") for name in _SCRIPTS)
    return Template(_asset("report.html.jinja"), autoescape=True).render(
        title=printable(report.title[:_TITLE_CHARACTERS]),
        language=report.language if report.language in _LANGUAGES else "en",
        strings={language: _asset(f"{language}.json") for language in _LANGUAGES},
        style=style,
        script=script,
        style_hash=_hash(style),
        script_hash=_hash(script),
    )


def _asset(name: str) -> str:
    return (files("wenju.output.report") / "page" / name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return b64encode(hashlib.sha256(source.encode()).digest()).decode()
