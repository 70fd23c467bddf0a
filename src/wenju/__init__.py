"""Cluster Chinese and English documents into named groups."""
