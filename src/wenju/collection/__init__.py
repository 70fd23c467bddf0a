"""Documents in batches that are only ever appended, their assignments and history, and the folder."""
