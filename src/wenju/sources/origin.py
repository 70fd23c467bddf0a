"""Where a stream of bytes came from, and so what its documents are called."""

from dataclasses import replace
from typing import NamedTuple

from wenju.sources.dates import date_in
from wenju.sources.items import Document, ReadOptions, first_line
from wenju.sources.limits import Budget


class Origin(NamedTuple):
    name: str
    """The file's id: its path below the input, with `/`."""
    prefix: str
    """What the ids of the records or files inside it start with."""
    options: ReadOptions
    path: str = ""
    budget: Budget = Budget(0)
    """Replaced for each input file that could be packed."""
    depth: int = 0
    is_lone: bool = False
    """The whole input of a command that needs many documents. Never a file in a folder."""

    def in_encoding(self, encoding: str) -> "Origin":
        """For a file whose encoding is known by now, and need not be detected again."""
        return self._replace(options=replace(self.options, encoding=encoding))

    def document(
        self, text: str, title: str = "", date: str | None = None, page: bool = False, site: str | None = None
    ) -> Document:
        """The whole file as one document."""
        fields = {"title": first_line(title or text), "folder": self.name.rpartition("/")[0]}
        if date := date or date_in(self.name):
            fields["date"] = date
        if site:
            fields["site"] = site
        return Document(self.name, text, fields, (), self.path, page)
