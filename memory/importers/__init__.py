"""Reads what other assistants remember, and works out where it would go. Nothing here writes."""
