"""A collection as files: tables, workbooks, folders of documents and the HTML report."""
