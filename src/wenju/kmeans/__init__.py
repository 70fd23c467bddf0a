"""Matrices to labels and centres: seeding, iteration, refinement and the choice of k."""
