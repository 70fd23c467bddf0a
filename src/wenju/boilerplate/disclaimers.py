"""Legal disclaimers, which are recognised by a few set words, however the rest is phrased."""

import re

from wenju.boilerplate.marks import GAP

# Each alternative starts with a literal character, which lets the regex engine skip ahead quickly.
_SET_WORDS = re.compile(
    r"免责声明|免責聲明|仅供.{0,4}参考|僅供.{0,4}參考|文责自负|文責自負|构成.{0,4}投资建议|版权所有(?!者|人)"
    r"|版權所有(?!者|人)|保证.{0,30}内容的?真实|误导性陈述或|All [Rr]ights [Rr]eserved"
)
_END = re.compile(r"[。！？\n]|\. ")
_REACH = 80  # characters on either side; this bounds what is lost if a text has no sentence marks


def in_disclaimer(text: str, place: int) -> bool:
    """Whether the sentence at this place in the text is a disclaimer."""
    return bool(_SET_WORDS.search(text, *_sentence_around(text, place)))


def without_disclaimers(text: str) -> str:
    """The text with a GAP in place of each disclaimer. A text that holds nothing else is left as it is."""
    parts, done = [], 0
    while words := _SET_WORDS.search(text, done):
        start, end = _sentence_around(text, words.start())
        parts.append(text[done:start])
        done = end
    rest = GAP.join([*parts, text[done:]])
    return rest if not done or any(map(str.isalpha, rest)) else text


def _sentence_around(text: str, place: int) -> tuple[int, int]:
    """The start and end of the sentence at this place, at most _REACH characters away."""
    before = _END.split(text[max(place - _REACH, 0) : place])[-1]
    return place - len(before), place + len(_END.split(text[place : place + _REACH])[0])
