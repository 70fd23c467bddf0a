"""Array tools that several stages share: hashing, sparse rows and files of arrays."""
