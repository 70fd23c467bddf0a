"""The date in a path, a page or a header."""

import datetime
import re

_YEAR = r"((?:19|20)\d\d)"
_DATE = re.compile(
    rf"(?<![\dA-Za-z]){_YEAR}(\d\d)(\d\d)(?:\d{{4}}|\d{{6}})?(?![\dA-SU-Za-z])"
    rf"|(?<!\d){_YEAR}[-_./年](\d\d?)[-_./月](\d\d?)(?!\d)"
    rf"|(?<!\d){_YEAR}[-/]?(\d\d)/?(\d\d)(?=[/_])",
    re.ASCII,
)


def date_in(text: str) -> str | None:
    """The first valid date that is written year first, in ISO form."""
    if "20" in text or "19" in text:
        for match in _DATE.finditer(text):
            try:
                return datetime.date(*map(int, filter(None, match.groups()))).isoformat()
            except ValueError:
                continue
    return None


def stated_date(text: str) -> str | None:
    """The day in a field that holds a date: year first, or as in mail and RSS."""
    from email.utils import parsedate

    parts = parsedate(text) or parsedate(text + " 00:00")
    return date_in("-".join(map(str, parts[:3])) if parts else text)
