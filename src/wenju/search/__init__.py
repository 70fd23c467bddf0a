"""Similar documents and copies."""
