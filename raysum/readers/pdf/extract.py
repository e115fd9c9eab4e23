"""The words of a PDF and where they stand: the only code that calls pdfium.

`pages.py` runs this file as a program, with the PDF on standard input and JSON on standard output. It imports nothing
of raysum, so that it starts quickly.
"""

import contextlib
import ctypes
import json
import math
import resource
import sys
from typing import Any

import pypdfium2
from pypdfium2 import raw

_REFUSALS = {raw.FPDF_ERR_PASSWORD: "locked", raw.FPDF_ERR_SECURITY: "locked"}
# pdfium's code for a hyphen at the end of a line. The next line follows it with no break.
_LINE_END_HYPHEN = 2
_SLANT = 0.1

Fonts = dict[tuple[str, int, int, bool, bool], int]


def extract(data: bytes, most_pages: int, most_characters: int) -> dict[str, Any]:
    """The pages, fonts and metadata, or a `refusal`. A page that can't be loaded is None."""
    try:
        pdf = pypdfium2.PdfDocument(data)
    except pypdfium2.PdfiumError as error:
        return {"refusal": _REFUSALS.get(error.err_code, "damaged")}
    with pdf:
        if len(pdf) > most_pages:
            return {"refusal": "pages"}
        fonts: Fonts = {}
        pages: list[dict[str, Any] | None] = []
        for index in range(len(pdf)):
            try:
                with contextlib.closing(pdf[index]) as page:
                    text = page.get_textpage()
                    most_characters -= text.count_chars()
                    if most_characters < 0:
                        return {"refusal": "characters"}
                    pages.append(_page(page, text, fonts))
            except pypdfium2.PdfiumError:
                pages.append(None)
        metadata = {}
        for key in ("Title", "Subject", "doi"):
            with contextlib.suppress(UnicodeError):
                metadata[key] = pdf.get_metadata_value(key)
        return {"pages": pages, "fonts": list(fonts), "metadata": metadata}


def _page(page: Any, text: Any, fonts: Fonts) -> dict[str, Any]:
    """Words as (text, left, right, baseline, size, font, follows a space), in points from the top left corner."""
    turned: dict[int, list[tuple[Any, ...]]] = {turn: [] for turn in range(4)}
    styles: dict[int | None, tuple[int | None, float, int, bool]] = {}
    box, x, y = raw.FS_RECTF(), ctypes.c_double(), ctypes.c_double()
    bounds = page.get_bbox()
    hidden = 0
    for word, first, last, owner, spaced in _words(text.raw, text.count_chars()):
        if owner not in styles:
            styles[owner] = _style(text.raw, first, fonts)
        turn, size, font, invisible = styles[owner]
        raw.FPDFText_GetCharOrigin(text.raw, first, x, y)
        if turn is None or not (bounds[0] <= x.value <= bounds[2] and bounds[1] <= y.value <= bounds[3]):
            continue
        raw.FPDFText_GetLooseCharBox(text.raw, last, box)
        left, baseline = _upright(x.value, y.value, bounds, turn)
        right = max(left, *(_upright(*at, bounds, turn)[0] for at in ((box.left, box.top), (box.right, box.bottom))))
        turned[turn].append((word, round(left, 1), round(min(right, 1e5), 1), round(baseline, 1), size, font, spaced))
        hidden += invisible
    # Text that runs across the page's main direction is a stamp, a watermark or an axis label.
    turn = max(turned, key=lambda turn: sum(len(word[0]) for word in turned[turn]))
    width, height = bounds[2] - bounds[0], bounds[3] - bounds[1]
    pictured, shapes = _graphics(page)
    return {
        "words": turned[turn],
        "height": width if turn % 2 else height,
        "pictured": pictured / max(width * height, 1),
        "shapes": shapes,
        "recognised": hidden > len(turned[turn]) / 2,
    }


def _words(text: Any, count: int) -> list[tuple[str, int, int, int | None, bool]]:
    """Runs of characters without a space or a change of text object, with their first and last index."""
    words: list[tuple[str, int, int, int | None, bool]] = []
    letters: list[str] = []
    first, owner, spaced = 0, None, True
    for index in range(count + 1):
        code = raw.FPDFText_GetUnicode(text, index) if index < count else 32
        blank = code in (9, 10, 13, 32) or (127 < code <= 0x3000 and chr(code).isspace())
        current = None if blank else ctypes.cast(raw.FPDFText_GetTextObject(text, index), ctypes.c_void_p).value
        if letters and (blank or current != owner):
            words.append(("".join(letters), first, index - 1, owner, spaced))
            letters, spaced = [], False
        if blank:
            spaced = True
            continue
        if not letters:
            first, owner = index, current
        if code == _LINE_END_HYPHEN and raw.FPDFText_IsHyphen(text, index):
            words.append(("".join(letters) + "-", first, index, owner, spaced))
            letters, spaced = [], True
        else:
            letters.append(chr(code) if code <= sys.maxunicode else "\ufffd")
    return words


def _style(text: Any, index: int, fonts: Fonts) -> tuple[int | None, float, int, bool]:
    """A character's quarter turns (None if it is askew), size and font, and whether it is invisible."""
    matrix, name, flags = raw.FS_MATRIX(), ctypes.create_string_buffer(256), ctypes.c_int()
    raw.FPDFText_GetMatrix(text, index, matrix)
    raw.FPDFText_GetFontInfo(text, index, name, len(name), flags)
    mode = raw.FPDFTextObj_GetTextRenderMode(raw.FPDFText_GetTextObject(text, index))
    area = abs(matrix.a * matrix.d - matrix.b * matrix.c)
    size = abs(raw.FPDFText_GetFontSize(text, index)) * area / (math.hypot(matrix.a, matrix.b) or 1)
    if not 0 < size < 1e4:
        return None, 0, 0, False
    quarters = math.atan2(matrix.b, matrix.a) / (math.pi / 2)
    slanted = abs(matrix.a * matrix.c + matrix.b * matrix.d) > _SLANT * area
    stroked = mode == raw.FPDF_TEXTRENDERMODE_FILL_STROKE
    font = (name.value.decode("latin-1"), flags.value, raw.FPDFText_GetFontWeight(text, index), stroked, slanted)
    turn = round(quarters) % 4 if abs(quarters - round(quarters)) < 0.05 else None
    return turn, round(size, 2), fonts.setdefault(font, len(fonts)), mode == raw.FPDF_TEXTRENDERMODE_INVISIBLE


def _upright(x: float, y: float, bounds: tuple[float, ...], turn: int) -> tuple[float, float]:
    left, bottom, right, top = bounds
    return ((x - left, top - y), (y - bottom, x - left), (right - x, y - bottom), (top - y, right - x))[turn]


def _graphics(page: Any) -> tuple[float, int]:
    """The area under images, and the number of drawn shapes."""
    area, shapes = 0.0, 0
    matrix = raw.FS_MATRIX()
    pending = [(raw.FPDFPage_GetObject(page.raw, i), 1.0) for i in range(raw.FPDFPage_CountObjects(page.raw))]
    while pending:
        item, scale = pending.pop()
        kind = raw.FPDFPageObj_GetType(item)
        if kind == raw.FPDF_PAGEOBJ_PATH:
            shapes += 1
        elif kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_FORM):
            raw.FPDFPageObj_GetMatrix(item, matrix)
            scale *= abs(matrix.a * matrix.d - matrix.b * matrix.c)
            if kind == raw.FPDF_PAGEOBJ_FORM:
                inner = range(raw.FPDFFormObj_CountObjects(item))
                pending.extend((raw.FPDFFormObj_GetObject(item, i), scale) for i in inner)
            elif math.isfinite(scale):
                area += scale
    return area, shapes


def main() -> None:
    most_pages, most_characters, seconds, memory = map(int, sys.argv[1:])
    for limit, value in ((resource.RLIMIT_CORE, 0), (resource.RLIMIT_CPU, seconds), (resource.RLIMIT_AS, memory)):
        # A lower limit may be in force already, and macOS has none for memory.
        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(limit, (value, resource.getrlimit(limit)[1]))
    try:
        result = json.dumps(extract(sys.stdin.buffer.read(), most_pages, most_characters))
    except MemoryError:
        result = json.dumps({"refusal": "memory"})
    sys.stdout.write(result)


if __name__ == "__main__":
    main()
