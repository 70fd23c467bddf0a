"""Matrices to top matches, and sequences to groups of near-duplicates."""
