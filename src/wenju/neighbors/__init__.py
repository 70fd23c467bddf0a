"""Matrices to top matches and to stories, and sequences to groups of near-duplicates."""
