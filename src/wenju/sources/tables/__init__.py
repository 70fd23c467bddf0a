"""Rows and records: CSV, workbooks, JSON, Parquet, and tables of numbers."""
