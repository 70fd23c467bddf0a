"""Files, archives, tables and web pages, as a stream of documents."""

from wenju.sources.decoding import decode, read_lines, read_text
from wenju.sources.ids import UniqueIds
from wenju.sources.items import Document, Item, Note, ReadOptions, Skipped, title_of
from wenju.sources.shares import Share, plan

__all__ = [
    "Document",
    "Item",
    "Note",
    "ReadOptions",
    "Share",
    "Skipped",
    "UniqueIds",
    "decode",
    "plan",
    "read_lines",
    "read_text",
    "title_of",
]
