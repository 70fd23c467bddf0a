"""Where a stream of bytes came from, and so what its documents are called."""

from dataclasses import replace
from typing import NamedTuple

from wenju.sources.dates import date_in
from wenju.sources.items import Document, ReadOptions, first_line
from wenju.sources.limits import Budget


class Origin(NamedTuple):
    # The file's id, which is its path below the input, written with `/`.
    name: str
    # The ids of the records or files inside it start with this.
    prefix: str
    options: ReadOptions
    # The absolute path, if it is a file on disk and not inside another.
    path: str = ""
    # The default is a placeholder: each input file gets a budget of its own when it is opened.
    budget: Budget = Budget(0)
    # How many archives or layers of compression it lies within.
    depth: int = 0
    # Whether it is the whole input of a command that needs many documents. A file in a folder never is.
    is_lone: bool = False

    def in_encoding(self, encoding: str) -> "Origin":
        """This origin with its encoding settled, so that it is not detected again."""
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
