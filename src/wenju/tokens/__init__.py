"""Text to token spans: folding, the lexicon, jieba's algorithm and maximum matching."""
