"""Runs the stages over batches of documents, on threads or on Dask."""
