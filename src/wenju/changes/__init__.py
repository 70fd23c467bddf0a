"""What turns one collection into the next: adding, assigning and editing, and opening and saving it."""
