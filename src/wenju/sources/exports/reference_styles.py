"""The styles in which library databases export references, and the column that each tag stands for."""

import re
from typing import NamedTuple

_COLUMNS = {
    "title": "T1|TI|%T|Title",
    "text": "AB|N2|%X|Abstract|Summary",
    "authors": "A1|AU|%A|Author",
    "journal": "JF|JO|JT|SO|%J|Journal|Source",
    "year": "YR|PY|Y1|DP|%D|Year",
    "keywords": "K1|KW|DE|OT|%K|Keywords|Keyword",
    "url": "UR|UL|LK|%U|URL",
    "id": "UT|PMID",
    # This tag holds a running number or more keywords, so it is kept from becoming the id.
    "ID tag": "ID",
}
COLUMN_OF_TAG = {tag: column for column, tags in _COLUMNS.items() for tag in tags.split("|")}


class Style(NamedTuple):
    """One database's way of writing references. Each starts with a line that has `first_tag`."""

    first_tag: str
    # Matches a field's line up to its value, with the tag as its group.
    field: re.Pattern[str]


_TWO_LETTERS = re.compile(r"([A-Z][A-Z0-9])(?:\s|$)")
_STYLES = {
    "RIS": Style("TY", re.compile(r"([A-Z][A-Z0-9])  ?-(?:\s|$)")),
    "PubMed": Style("PMID", re.compile(r"([A-Z]{2,4}) {0,2}-(?:\s|$)")),
    "RefWorks": Style("RT", _TWO_LETTERS),
    "Web of Science": Style("PT", _TWO_LETTERS),
    "EndNote": Style("%0", re.compile(r"(%\S)(?:\s|$)")),
    "NoteExpress": Style("Reference Type", re.compile(r"\{([\w ]+)\}: ?")),
    "CNKI": Style("SrcDatabase", re.compile(r"([A-Za-z]+)-[^\s:]+: ?")),
}
# Matches the first line of a reference in any style, but not a retweet, which starts with "RT @".
_FIRST_LINE = re.compile(rf"^\{{?(?:{'|'.join(style.first_tag for style in _STYLES.values())})\b(?! @)", re.M)
# The first reference must start within this many characters.
_PREAMBLE_CHARACTERS = 400


def style_of(opening: str) -> Style | None:
    """The style of the references that a text opens with, if it does. One of them must have a title."""
    if not (first := _FIRST_LINE.search(opening, 0, _PREAMBLE_CHARACTERS)):
        return None
    lines = opening[first.start() :].splitlines()
    for style in _STYLES.values():
        tags = [field[1] if (field := style.field.match(line)) else "" for line in lines]
        if tags[0] == style.first_tag and "title" in map(COLUMN_OF_TAG.get, tags):
            return style
    return None
