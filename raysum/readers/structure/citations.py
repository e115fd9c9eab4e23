"""Removing citation markers from a paragraph, with the punctuation that held them.

A reader wraps each citation with `mark`; `remove_citations` then decides from the words around it whether the sentence
needs it. The marks are control characters, which XML text can't contain.
"""

import re

_NUMBER, _NAMED, _END, _GAP = "\x01", "\x02", "\x03", "\x04"

RAISED = _GAP
"""Stands for a superscript citation, which is never part of the sentence."""

_DASHES = r"\-‐‑‒–—−"
_YEAR = r"(?:1[6-9]|20)\d\d[a-z]?"
_NUMBERED = re.compile(rf"(?!{_YEAR}\b)[A-Z]?\d{{1,4}}[a-z]?(?:[\s,;{_DASHES}]+[A-Z]?\d{{1,4}}[a-z]?)*[.,;•*]*")
_INSIDE = rf"[^{_NUMBER}{_NAMED}{_END}]*+{_END}"
_ONE = rf"[{_NUMBER}{_NAMED}]{_INSIDE}"
_CITATION = re.compile(_ONE)
_BRACKETS = re.compile(rf"[(\[]([^()\[\]{_NUMBER}{_NAMED}{_GAP}]*+[{_NUMBER}{_NAMED}{_GAP}][^()\[\]]*+)[)\]]")
_CLAUSE = re.compile(rf"(?:{_ONE}|[^;])+")
_YEARS = re.compile(rf"(?:{_NAMED}(?:{_YEAR}|[a-z]){_END}|[\s,;]|pp?\. ?[\d{_DASHES}]+)+")
_PARTICLE = r"(?:van|von|der?|den|del|da|di|dos|la|le|of|for|and|y|&|et|al\.?)"
_AUTHORS = re.compile(rf"(?<!\S)(?:(?:[A-ZÀ-ÞĀ-ž][\w'’.‐-]*+|{_PARTICLE}),? ?){{1,12}}?(?={_NAMED}{_YEAR}{_END})")
_FILLER = re.compile(
    rf"(?:[\s,;:.&{_DASHES}{_GAP}]|\b(?:e\.? ?g|i\.? ?e|cf|see|also|but|and|for|an?|in|by|as|recent|reviews?|reviewed"
    rf"|examples?|instance|more|further|details|refs?|references?|therein|pp?\.? ?\d+|{_YEAR})\b)*+",
    re.IGNORECASE,
)
_NUMBERS_ONLY = re.compile(rf"[\s\d,;{_DASHES}]*")
_TRAILING = re.compile(rf", ?{_ONE}(?:[ ,]*{_ONE}){{0,50}}+ ?$")
_NEEDS_OBJECT = re.compile(
    r"(?<![\w-])(?:[Ii]n|by|from|of|[Ss]ee(?: also)?|[Rr]efs?\.?|[Rr]eferences?|[Aa]ccording to) ?$"
)
_AUTHOR_BEFORE = re.compile(r"(?:\b[A-ZÀ-ÞĀ-ž][\w'’-]*|\bal\.?,?|colleagues|workers|['’]s?) ?$")
_BARE_RUN = re.compile(rf"{_NUMBER}{_INSIDE}(?:[ ,;{_DASHES}]*{_NUMBER}{_INSIDE})*+")
_GAPS = re.compile(rf"{_GAP}(?:(?:[ ,;{_DASHES}]*| and ){_GAP})*+")
# The brackets of a citation that stays are disguised, so that brackets around it are still found: "(see [3])".
_DISGUISE = str.maketrans("()[]", "\x05\x06\x07\x08", _NUMBER + _NAMED + _END)
_UNMARK = str.maketrans("\x05\x06\x07\x08", "()[]", _NUMBER + _NAMED + _END)
_MARKS = re.compile("[\x01-\x03\x05-\x08]")
_CONTEXT = 200


def mark(text: str) -> str:
    """A citation's text, wrapped for `remove_citations`."""
    if text.isdigit() and len(text) < 4:
        return f"{_NUMBER}{text}{_END}"
    inner = " ".join(text.split())
    before, after = " " * text[:1].isspace(), " " * text[-1:].isspace()
    if inner.startswith(("(", "[")):
        before, inner = before + inner[0], inner[1:].lstrip()
    if inner.endswith((")", "]")) and not ("(" in inner or "[" in inner):
        inner, after = inner[:-1].rstrip(), inner[-1] + after
    if not inner:
        return before + _GAP + after
    # "Smith (2010)" is written to be read, unless its own brackets say otherwise.
    if "(" in inner or "[" in inner:
        return text
    return f"{before}{_NUMBER if _NUMBERED.fullmatch(inner) else _NAMED}{inner}{_END}{after}"


def is_marked(text: str) -> bool:
    return _END in text or _NUMBER in text or _NAMED in text


def remove_citations(text: str) -> str:
    """`text` has single spaces, and so has the result."""
    if _END not in text and _GAP not in text:
        return _without_loose_spaces(text)
    text = _BRACKETS.sub(_bracketed, text)
    # A second pass handles brackets within brackets, as in "(see [3])".
    if "(" in text or "[" in text:
        text = _BRACKETS.sub(_bracketed, text)
    if _END in text:
        text = _MARKS.sub(lambda found: found[0].translate(_UNMARK), _BARE_RUN.sub(_bare, text))
    pieces = _GAPS.split(text)
    joined = [pieces[0]]
    for piece in pieces[1:]:
        # Only the end of the text so far matters, and copying all of it each time would take quadratic time.
        if len(last := joined[-1]) > 2 * _CONTEXT:
            joined[-1:] = last[:-_CONTEXT], last[-_CONTEXT:]
        joined[-1:] = _close_gap(joined[-1], piece)
    return _without_loose_spaces("".join(joined).strip())


def _without_loose_spaces(text: str) -> str:
    """Indented markup leaves a space before punctuation. An ellipsis and ".05" keep theirs."""
    return (
        re.sub(r" (?<!\. )(?=[.,;](?: (?!\.)|$))", "", text) if " ." in text or " ," in text or " ;" in text else text
    )


def _before(match: re.Match[str]) -> str:
    return match.string[max(0, match.start() - 40) : match.start()]


def _kept(brackets: str) -> str:
    return f"{_NAMED}{brackets.translate(_DISGUISE)}{_END}"


def _bare(match: re.Match[str]) -> str:
    before = _before(match)
    return match[0] if before.endswith(" ") and _NEEDS_OBJECT.search(before[-16:]) else _GAP


def _bracketed(match: re.Match[str]) -> str:
    whole, inner = match[0], match[1]
    if _NAMED not in inner:
        rest = _CITATION.sub("", inner)
        # Unlinked numbers count as citations too: in "[3-5]" often only the first is a link.
        if not rest or _FILLER.fullmatch(rest) or (_NUMBER in inner and _NUMBERS_ONLY.fullmatch(rest)):
            return _kept(whole) if _NUMBER in inner and _NEEDS_OBJECT.search(_before(match)[-16:]) else _GAP
    elif _YEARS.fullmatch(inner) and _AUTHOR_BEFORE.search(_before(match)):
        return _kept(whole)
    if _END not in inner:
        return whole
    kept = []
    for clause in _CLAUSE.findall(inner):
        if _END in clause or _GAP in clause:
            if _FILLER.fullmatch(_CITATION.sub("", _AUTHORS.sub("", clause))):
                continue
            clause = _TRAILING.sub("", clause)
        kept.append(clause)
    if rest := ";".join(kept).strip():
        return whole[0] + rest + whole[-1]
    return _kept(whole) if _NEEDS_OBJECT.search(_before(match)[-16:]) else _GAP


def _close_gap(left: str, right: str) -> tuple[str, ...]:
    """The text on either side of a removed citation, with its spaces and punctuation put right."""
    spaced = left.endswith(" ") or right.startswith(" ")
    left, right = left.rstrip(), right.lstrip()
    if not left:
        return (right.lstrip(".,;: "),)
    if not right:
        return (left.rstrip(",;") or left,)
    last, first = left[-1], right[0]
    if last in "([":
        return (left + right.lstrip(",;: "),)
    if first in ".,;:?!)]":
        if last in ",;:":
            return (left[:-1] + right,)
        if last in ".?!" and (first == "." or (first in ",;" and not left.endswith(("al.", "etc.")))):
            return (left + right[1:],)
        return (left + right,)
    return left, (" " if spaced or first.isalnum() or first in "([" else "") + right
