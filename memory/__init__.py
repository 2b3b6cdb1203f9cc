"""Long-term state as Markdown files. Internal: Homing has no Python API."""
