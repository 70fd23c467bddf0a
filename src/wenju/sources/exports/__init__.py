"""What other programs export: feeds and XML dumps, mail, and lists of references."""
