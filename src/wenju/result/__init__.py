"""A clustering: what it holds, its edits, assigning new documents, saving and loading."""
