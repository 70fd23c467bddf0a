"""Folders, archives, what kind a file is, and the files that are one document each."""
