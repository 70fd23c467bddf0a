"""Web pages, saved singly or in WARC files, and their boilerplate."""
