"""Handing out a stored file, which anyone may have written."""

from pathlib import Path, PurePath
from urllib.parse import quote

from aiohttp import web

# No SVG, since it can hold a script.
_PICTURES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}


def is_picture(name: str) -> bool:
    return PurePath(name).suffix.lower() in _PICTURES


def file_response(path: Path, name: str) -> web.FileResponse:
    """A picture is shown. Anything else is saved, and never opened as a page."""
    picture = _PICTURES.get(PurePath(name).suffix.lower())
    headers = {
        "Content-Type": f"image/{picture}" if picture else "application/octet-stream",
        "Content-Disposition": f"{'inline' if picture else 'attachment'}; filename*=UTF-8''{quote(name, safe='')}",
    }
    return web.FileResponse(path, headers=headers)
