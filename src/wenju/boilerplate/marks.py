"""Marks that are never a subject: @names, [emoticon] codes, repost marks and stray paragraph tags."""

import re

GAP = "\x1f"
"""Stands where something was removed. It ends a word and a sentence, but not the line that is a title."""

_HAN = "\u3400-\u9fff"
# Each pattern starts with a plain character, which lets the search skip ahead.
# An @name is not the @ of an e-mail address, nor the @Override of "why does @Override fail".
_NAME = re.compile(
    rf"@(?<![A-Za-z0-9_.]@)(?!(?<=[^\n@{GAP}]{{2}}@)[A-Z][A-Za-z]+(?![A-Za-z0-9_:：]| @))[\w-]{{1,30}}[:：]?"
)
_BEFORE_NAME = ("回复@", "回覆@", "RT @", "//@", "// @")
_EMOTICON = re.compile(rf"\[[A-Za-z]{{0,4}}[{_HAN}]{{1,4}}[A-Za-z]{{0,4}}\]|\[(?:doge|good|ok|OK|NO|haha)\]")
_REPOSTS, _LINKS = ("转发微博", "轉發微博"), ("网页链接", "網頁鏈接")
_TAG = re.compile(r"<(?:(?<![^\n]<)(?:\?xml[^<>]*|p|h\d?|li)>|(?:/(?:p|h\d?|li)|br ?/?)>(?![^\r\n]))")


def without_marks(text: str) -> str:
    """The text with a GAP in place of each mark. A text that holds only marks is left as it is."""
    rest = text
    # Looking for one rare character first is many times quicker than searching for the mark.
    if "@" in rest and _NAME.search(rest):
        for mark in _BEFORE_NAME:
            rest = rest.replace(mark, GAP + "@")
        rest = _NAME.sub(GAP, rest).replace(2 * GAP, GAP)
    if "[" in rest:
        rest = _EMOTICON.sub(GAP, rest)
    if "博" in rest:
        rest = rest.replace(_REPOSTS[0], GAP).replace(_REPOSTS[1], GAP)
    if "链" in rest or "鏈" in rest:
        rest = rest.replace(_LINKS[0], GAP).replace(_LINKS[1], GAP)
    if "<" in rest and ">" in rest:
        rest = _TAG.sub(GAP, rest)
    return rest if rest is text or any(map(str.isalpha, rest)) else text
