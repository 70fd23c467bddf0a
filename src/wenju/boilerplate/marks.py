"""Marks that are never a subject: @names, [emoticon] codes, repost marks and stray paragraph tags."""

import re

GAP = "\x1f"
"""Stands where something was removed. It parts words and sentences, but a title's line goes on."""

_HAN = "\u3400-\u9fff"
# Not an address's @, and not the @Override of "why does @Override fail", which is a subject.
_NAME = re.compile(
    r"(?:(?:回复|回覆|\bRT |// ?)@[\w-]{1,30}"
    r"|(?<![A-Za-z0-9_.])@(?!(?<=[^\n@]{2}@)[A-Z][A-Za-z]+(?![A-Za-z0-9_:：]| @))[\w-]{1,30})[:：]?"
)
_EMOTICON = re.compile(rf"\[[A-Za-z]{{0,4}}[{_HAN}]{{1,4}}[A-Za-z]{{0,4}}\]|\[(?:doge|good|ok|OK|NO|haha)\]")
_REPOST = re.compile("转发微博|轉發微博|网页链接|網頁鏈接")
_TAG = re.compile(r"^<\?xml[^<>]*>|^<(?:p|h\d?|li)>|</(?:p|h\d?|li)>\r?$|<br ?/?>\r?$", re.MULTILINE)


def without_marks(text: str) -> str:
    """A text that holds nothing else is left as it is."""
    rest = text
    # Looking for one character first is many times quicker than running the pattern.
    if "@" in rest:
        rest = _NAME.sub(GAP, rest)
    if "[" in rest:
        rest = _EMOTICON.sub(GAP, rest)
    if "博" in rest or "接" in rest:
        rest = _REPOST.sub(GAP, rest)
    if "<" in rest:
        rest = _TAG.sub(GAP, rest)
    return rest if rest is text or any(map(str.isalpha, rest)) else text
