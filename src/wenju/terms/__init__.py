"""Token spans to counts, and counts to TF or TF-IDF vectors."""
