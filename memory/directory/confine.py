"""Keeping a path that a model or a file gave within one folder."""

from pathlib import Path


def confined(root: Path, name: str) -> Path | None:
    """Where `name` really leads, links and `..` followed, if that is `root` or inside it. It need not exist."""
    try:
        path = (root / name.replace("\\", "/")).resolve()
        # At a loop of links, `resolve` gives up on following them, and cancels the `..` that remain.
        return path if path.is_relative_to(root.resolve()) and path == path.resolve() else None
    except (OSError, RuntimeError, ValueError):  # Such a loop, or a name that no file can have.
        return None
