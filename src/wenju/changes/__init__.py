"""What turns one collection into the next: adding, assigning, editing, and opening an older format."""
