"""Plain records to files: tables, folders of documents and the HTML report."""
