"""Reads each format. Only the converter's process reads files, so each library is imported when it is needed."""

import csv
import io
import math
from collections.abc import Callable, Iterator
from datetime import datetime, time
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

LONGEST_SIDE = 1568  # Providers scale a larger picture down themselves, or charge much more for it.
MOST_PIXELS = 50_000_000
PICTURES = (".jpg", ".jpeg", ".png", ".gif", ".webp", ".bmp")

_SIGNATURES = {b"\x89PNG": ".png", b"\xff\xd8\xff": ".jpg", b"GIF8": ".gif", b"RIFF": ".webp", b"BM": ".bmp"}

_LONG = 3  # Times as tall as wide. A phone's screen is under 2.5.
_MOST_COLUMNS = 10
_GUTTER, _HEADING, _OVERLAP = 12, 24, 20  # In pixels of the result.

_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"


class TooManyPixels(Exception):
    pass


def suffix_of(picture: bytes) -> str:
    """For a picture that came without a name. Empty if it is none."""
    return next((suffix for start, suffix in _SIGNATURES.items() if picture.startswith(start)), "")


def scaled(data: bytes) -> bytes:
    """An upright JPEG, without the original's metadata, which may say where it was taken."""
    from PIL import Image, ImageOps

    try:
        picture: Image.Image = Image.open(io.BytesIO(data), formats=("JPEG", "PNG", "GIF", "WEBP", "BMP"))
    except Image.DecompressionBombError as error:
        raise TooManyPixels from error
    picture.draft("RGB", (LONGEST_SIDE, LONGEST_SIDE))  # A JPEG is then decoded at a fraction of its size.
    if picture.width * picture.height > MOST_PIXELS:
        raise TooManyPixels
    ImageOps.exif_transpose(picture, in_place=True)
    picture = picture.convert("RGBA")
    if picture.height > max(_LONG * picture.width, LONGEST_SIDE):
        picture = _in_columns(picture)
    picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
    paper, result = Image.new("RGB", picture.size, "white"), io.BytesIO()
    paper.paste(picture, mask=picture)
    paper.save(result, "JPEG", quality=85)
    return result.getvalue()


def _in_columns(picture: "Picture") -> "Picture":
    """A long screenshot, set like a newspaper. Scaled as a whole, it would be too narrow to read."""
    from PIL import Image, ImageDraw

    count = min(round(math.sqrt(picture.height / picture.width)), _MOST_COLUMNS)
    room = ((LONGEST_SIDE + _GUTTER) // count - _GUTTER, (LONGEST_SIDE - _HEADING - _OVERLAP) * count)
    picture.thumbnail(room)
    step, across = math.ceil(picture.height / count), picture.width + _GUTTER
    page = Image.new("RGBA", (across * count - _GUTTER, _HEADING + step + _OVERLAP), "black")
    for n in range(count):
        # The columns overlap, so that a line of text which one cuts is whole in the other.
        page.paste(picture.crop((0, n * step, picture.width, (n + 1) * step + _OVERLAP)), (n * across, _HEADING))
        ImageDraw.Draw(page).text((n * across + 4, 2), f"{n + 1}/{count}", "white", font_size=_HEADING - 6)
    return page


def _plain(data: bytes) -> Iterator[str]:
    yield from data.decode("utf-8-sig").splitlines()


def _pdf(data: bytes) -> Iterator[str]:
    import pypdfium2

    for page in pypdfium2.PdfDocument(data):
        yield from page.get_textpage().get_text_bounded().splitlines()
        page.close()


def _docx(data: bytes) -> Iterator[str]:
    import docx

    return _word_lines(docx.Document(io.BytesIO(data)).element.body)


def _word_lines(element: Any) -> Iterator[str]:
    """Walks the XML, since python-docx's own paragraphs leave out tracked insertions, text boxes and form fields."""
    for child in element:
        if child.tag == f"{_WORD}p":
            yield "".join(run.text for run in child.xpath(".//w:r[not(ancestor::*[local-name()='Fallback'])]"))
        elif child.tag == f"{_WORD}tr":
            yield " | ".join(" ".join(_word_lines(cell)) for cell in child.xpath("w:tc | w:sdt"))
        else:
            yield from _word_lines(child)


def _xlsx(data: bytes) -> Iterator[str]:
    import openpyxl

    book: Any = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # Many programs declare a wrong size.
        rows = (row for row in sheet.iter_rows(values_only=True) if any(value is not None for value in row))
        for number, row in enumerate(rows):
            if number == 0:
                yield f"# {sheet.title}"
            csv.writer(line := io.StringIO()).writerow(map(_cell, row))
            yield line.getvalue().rstrip(",\r\n")


def _cell(value: object) -> object:
    if isinstance(value, float):
        return f"{value:.15g}"  # As many digits as a spreadsheet shows.
    return value.date() if isinstance(value, datetime) and value.time() == time.min else value


# By suffix, what gives a file's lines.
READERS: dict[str, Callable[[bytes], Iterator[str]]] = {
    **dict.fromkeys((".txt", ".md", ".markdown", ".csv", ".tsv", ".log", ".json", ".yaml", ".yml", ".toml"), _plain),
    ".pdf": _pdf,
    ".docx": _docx,
    ".xlsx": _xlsx,
}
