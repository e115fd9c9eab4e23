"""What a heading says about its section."""

import re
import unicodedata
from functools import lru_cache

_NUMBERING = re.compile(r"^(?:(?:section|chapter|part) )?(?:\d+ |[ivx]{1,4} |[a-h] )+")

# Words that settle the kind. Where a heading has several ("Results and discussion"), the first decides.
_STRONG = {
    "introduction": r"intro|introductions?|introductory|backgrounds?|introduccion|introducao|einleitung|hintergrund",
    "literature": r"literature|(?:related|previous|prior|earlier) (?:works?|research|studies)|state of the art"
    r"|theoretical (?:background|framework)",
    "methods": r"methods?|methodology|methodologies|methodological|materials? and|metodos?|metodologia|methoden?"
    r"|methodes|experimental (?:section|procedures?|design|set ?up|settings?|details|protocol)",
    "results": r"results?|findings?|resultados|resultats|ergebnisse",
    "discussion": r"discussions?|discusion|discussao|diskussion",
    "conclusion": r"conclusions?|concluding|conclusiones|conclusao|conclusoes|consideracoes finais|fazit"
    r"|schlussfolgerung(?:en)?|(?:final|closing) (?:remarks|considerations|thoughts)",
}
# Words that count only where none of those is present.
_WEAK = {
    "introduction": r"objectives?|aims?|purposes?|goals?|rationale|motivation|hypothes[ie]s|objetivos?"
    r"|research questions?|^context$|^importance$|^overview$|^(?:the )?(?:present|current) study$|problem statement",
    "methods": r"designs?|settings?|participants?|subjects|^patients?|population|^sample|interventions?|procedures?"
    r"|protocol|measures?|measurements?|^(?:main |primary |secondary |study )?(?:outcomes?|end ?points?)|^exposures?$"
    r"|randomi[sz]ation|blinding|recruitment|eligibility|criteria|statistics|statistical|^materials?$|techniques?"
    r"|^data(?: ?sets?)?$|data (?:sources?|collection|analysis|extraction)|study selection|search strategy"
    r"|evidence acquisition|approach|implementation|algorithms?|^(?:the |our |proposed )?models?$|^experimental$",
    "results": r"experiments?|^evaluation|^observations$|(?:data|evidence) synthesis"
    r"|^case (?:reports?|presentations?|descriptions?|series)",
    "discussion": r"limitations?|^comments?$|^strengths",
    "conclusion": r"^interpretations?|^(?:in )?summary(?: and .*)?$|implications?|^outlook|^perspectives?$"
    r"|^(?:clinical )?(?:significance|relevance)|future (?:works?|directions?|research|perspectives?)"
    r"|^recommendations$",
}


def _patterns(table: dict[str, str]) -> re.Pattern[str]:
    return re.compile("|".join(rf"(?P<{kind}>\b(?:{words})\b)" for kind, words in table.items()))


_TIERS = (_patterns(_STRONG), _patterns(_WEAK))

_SUPPLEMENT = (
    r"(?:electronic |online )?(?:supplementary|supplemental|supporting|additional) "
    r"(?:materials?|information|data|files?|figures?|tables?)(?: (?:and )?(?:files?|figures?|tables?|\d+))*"
    r"|multilingual abstracts?"
)
_ALWAYS_BACK_MATTER = re.compile(
    rf"{_SUPPLEMENT}|acknowledge?ments?|pre publication history|references|bibliography|publisher s note"
    r"|agradecimi?entos|remerciements|danksagung"
    r"|authors?(?: s)? (?:contributions?|information|details)(?: statement)?|credit authorship contribution statement"
    r"|(?:declarations? of )?(?:competing|conflicting|conflicts? of) (?:financial )?interests?(?: statement)?"
)
# Under Methods, these headings can be part of the study's description.
_TOP_BACK_MATTER = re.compile(
    r"(?:list of )?abbreviations?(?: used)?|(?:sources? of )?(?:funding|financial support)(?: sources?| statement)?"
    r"|funding (?:and )?(?:support|disclosures?)|contributions of (?:the )?authors|consent to publish"
    r"|grants|(?:financial )?disclosures?(?: statement)?|disclaimer|declarations?(?: of interests?)?|contributors"
    r"|(?:end|foot)notes?|consent for publication|availability of (?:supporting )?data(?: and materials?)?"
    r"|(?:data|code) (?:availability|sharing)(?: statement)?|open access|key ?words"
)
_ADMINISTRATIVE = re.compile(
    r"\b(?:regist(?:rations?|ry|er|ered)|funding|funders?|sponsors?|clinical ?trials? gov|eudract|isrctn|prospero"
    r"|identifier|trial (?:numbers?|no|id)|key ?words|level of evidence|dissemination|^ethics(?: approval)?$)\b"
)
_WRAPPER = re.compile(r"(?:main|main (?:text|body)|body|text|full text|article|abstract|paper|report|letter)?")
# A run-in label is made of these words alone, and has a kind. That tells it from "Two methods were used:".
_LABEL_WORDS = frozenset(
    """aim analysis and approach background case clinical clinicaltrials collection conclusion context criteria data
    design discussion dissemination eligibility end endpoint ethic evidence experimental exposure extraction finding
    for funding goal gov hypothesis identifier implication importance interpretation intervention introduction key
    keyword level limitation main major material measure measurement method methodology no number objective
    observation of outcome participant patient point population practice presentation primary principal procedure
    purpose question rationale registration registry relevance report research result review s sample secondary
    selection setting significance source statistical study subject summary synthesis systematic the trial used
    word""".split()  # noqa: SIM905
)


@lru_cache(maxsize=4096)
def heading_words(heading: str) -> str:
    """A heading in lower case, without accents or punctuation."""
    plain = heading
    if not heading.isascii():
        plain = "".join(c for c in unicodedata.normalize("NFKD", heading) if not unicodedata.combining(c))
    return " ".join(re.findall(r"[^\W\d_]+|\d+", plain.casefold().replace("&", " and ")))


@lru_cache(maxsize=4096)
def _name(heading: str) -> str:
    return _NUMBERING.sub("", heading_words(heading))


def section_kind(heading: str) -> str:
    """One of `raysum.paper.KINDS`."""
    return section_kinds(heading)[0]


@lru_cache(maxsize=4096)
def section_kinds(heading: str) -> tuple[str, ...]:
    """Every kind that a heading names, in its order: two for "Methods and results"."""
    name = _name(heading)
    if not is_back_matter(heading):
        for tier in _TIERS:
            if kinds := dict.fromkeys(str(match.lastgroup) for match in tier.finditer(name)):
                return tuple(kinds)
            if is_administrative(heading):
                break
    return ("other",)


@lru_cache(maxsize=4096)
def is_back_matter(heading: str, nested: bool = False) -> bool:
    """Whether a section is about the article, not the research: competing interests, contributions and the like."""
    name = _name(heading)
    return bool(_ALWAYS_BACK_MATTER.fullmatch(name) or (not nested and _TOP_BACK_MATTER.fullmatch(name)))


def is_supplement(heading: str) -> bool:
    """Whether a section only points to supplementary files."""
    return bool(re.fullmatch(_SUPPLEMENT, _name(heading)))


def is_administrative(heading: str) -> bool:
    """Whether a part of an abstract summarizes nothing: trial registration, funding and the like."""
    return bool(_ADMINISTRATIVE.search(_name(heading)))


def is_wrapper(heading: str) -> bool:
    """Whether a heading, such as "Main text" or none at all, leaves the kind to the headings below it."""
    return bool(_WRAPPER.fullmatch(_name(heading)))


def starts_part(label: str) -> bool:
    """Whether a label within one part of an abstract begins the next. Under Results, "Primary outcome" doesn't."""
    return bool(_TIERS[0].search(_name(label))) or is_administrative(label) or is_supplement(label)


def is_abstract_label(text: str) -> bool:
    """Whether these words, at the start of a sentence, are the label of a structured abstract's part."""
    words = heading_words(text).split()
    if not all(word in _LABEL_WORDS or word.removesuffix("s") in _LABEL_WORDS for word in words):
        return False
    return words != ["summary"] and (section_kind(text) != "other" or is_administrative(text))
