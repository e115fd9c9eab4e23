"""Naming what isn't a paper, so that it is never read as plain text."""

import re

from raysum.errors import Unreadable
from raysum.readers.files.names import is_named_as_table

_READABLE = "raysum reads JATS, TEI, PDF, Markdown, text, and records in JSON, CSV or Parquet"
_SAVE = "save it as PDF or text"
_SIGNATURES = [
    (re.compile(pattern, re.DOTALL), what, advice)
    for pattern, what, advice in (
        (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|RIFF....WEBP|....ftyp(?:hei|avif)", "an image", _READABLE),
        (rb"RIFF....(?:WAVE|AVI )|\0...ftyp|ID3[\2-\4]|OggS\0", "audio or video", _READABLE),
        (rb"\xd0\xcf\x11\xe0", "an Office document", _SAVE),
        (rb"\{\\rtf", "an RTF document", _SAVE),
        (rb"%!PS", "PostScript", "convert it to PDF"),
        (rb"AT&TFORM", "a DjVu document", _SAVE),
        (rb"7z\xbc\xaf|Rar!\x1a|\x28\xb5\x2f\xfd|\x04\x22\x4d\x18", "a 7z, RAR, Zstandard or LZ4 file", "unpack it"),
        (rb"ARROW1\0|\xff\xff\xff\xff..\0\0", "an Arrow file", "save it as Parquet"),
        (rb"version https://git-lfs", "a Git LFS pointer", "fetch the file itself with git lfs pull"),
        (rb"#! ?/", "a script", _READABLE),
    )
]
_SOURCES = [
    (re.compile(r"(?:\s*+%.*+)*+\s*+\\(?:document(?:class|style)|pdfoutput|RequirePackage)"), "LaTeX source"),
    (re.compile(r"(?:\s*+%.*+)*+\s*+@[A-Za-z]+ ?\{[^\s,]*,|\s*TY  - |\s*PMID- "), "a list of references"),
]
_BEFORE_JSON = re.compile(r"""(?:\s*+(?:```|//|/\*|#).*+\n){1,5}+\s*+(?:\[\s*+)?\{\s*+"[^"\n]*+"\s*+:""")
_UNPRINTABLE = re.compile("[\0-\x08\x0e-\x19\x1b-\x1f]")
_SAMPLE = 8192


def not_a_paper(what: str, advice: str = _READABLE) -> Unreadable:
    return Unreadable(f"{what}; {advice}")


def is_binary(text: str) -> bool:
    # Text that was copied out of a PDF has a control character here and there.
    sample = text[:_SAMPLE]
    return len(_UNPRINTABLE.findall(sample)) > len(sample) / 20


def refuse_by_signature(data: bytes) -> None:
    for signature, what, advice in _SIGNATURES:
        if signature.match(data):
            raise not_a_paper(what, advice)


def refuse_by_members(names: list[str]) -> None:
    if "[Content_Types].xml" in names or "mimetype" in names:
        raise not_a_paper("an Office document or e-book", _SAVE)


def refuse_by_text(text: str, name: str) -> None:
    if not text or text.isspace():
        raise Unreadable("the file is empty")
    if is_binary(text) or "\0" * 4 in text:
        raise not_a_paper("binary data")
    for start, what in _SOURCES:
        if start.match(text, 0, _SAMPLE):
            raise not_a_paper(what)
    if _BEFORE_JSON.match(text):
        raise Unreadable("JSON behind a comment or a code fence; remove that line")
    if is_named_as_table(name) and re.match(r"\s*+.*?(?:[,;]\S|\t)", text[: 1 << 16]):
        raise Unreadable("a table whose first row doesn't name its columns")
