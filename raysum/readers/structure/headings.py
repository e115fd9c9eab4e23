"""What a heading's number and wording say: its level, and whether it is front matter, back matter or the body's."""

import re
from dataclasses import dataclass

from raysum.text.kinds import heading_words, is_back_matter, section_kind

_NUMBER = re.compile(
    r"(?:(?:Section|Chapter|SECTION|CHAPTER) |§ ?)?"
    r"(?:(?P<arabic>\d{1,2}(?:\.\d{1,2}){0,4})(?:[.:]? (?:\| )?|\.(?=[A-Z]))"
    r"|(?P<roman>[IVX]{1,5})(?:\. ?| (?=[A-Z]{2}))"
    r"|(?P<letter>[A-Z])(?:(?:\.\d{1,2}){1,3}\.?|[.)]) (?![a-z]))(?=\S)"
)
_ROMAN = "I II III IV V VI VII VIII IX X XI XII XIII XIV XV XVI XVII XVIII XIX XX".split()  # noqa: SIM905
_MAIN_PART = (
    r"(?:general |online |star |main |experimental |empirical |research |proposed )?"
    r"(?:introduction|background|methods?|methodology|results?|findings|discussions?|conclusions?|experiments?"
    r"|evaluation)|(?:materials?|patients|subjects|participants|data|design|study design|summary)(?= and )"
    r"|experimental(?: section| procedures?)?|research design|(?:related|previous|prior|future) works?"
    r"|literature review|review of (?:the )?literature|(?:concluding|final) remarks|case (?:report|presentation)"
    r"|introduccion|introducao|einleitung|(?:materia(?:l|les|is) [ye] )?metodos?|metodologia|methoden|methodes"
    r"|resultados|resultats|ergebnisse|discusion|discussao|diskussion|conclusiones|conclusao|conclusoes|fazit"
)
_MAIN = re.compile(rf"(?:{_MAIN_PART})(?: (?:and|y|e|et|und)(?: \w+){{1,3}}| designs?| results)?")
_MENTION = re.compile(rf"\b(?:{_MAIN_PART})\b")
_ABSTRACT = re.compile(r"(?:structured )?abstract|a b s t r a c t|resumen|resumo|resume|zusammenfassung|riassunto")
_REFERENCES = re.compile(
    r"(?:selected |cited )?references?(?: (?:and notes|cited|list))?|notes and references|bibliography"
    r"|(?:literature|works) cited|referencias(?: bibliograficas)?|bibliografia|bibliographie|literatur(?:verzeichnis)?"
    r"|r e f e r e n c e s|r eferences"
)
_APPENDIX = re.compile(
    r"(?:[a-h] )?(?:appendix|appendices|annex|anexos?|apendices?)\b|supplementary (?:methods|notes?|text)\b"
    r"|(?:open peer review|(?:referee|reviewer) reports?|decision letter)$"
)
# "Appendix removal" is about the organ, and "Annex I countries" about a treaty. Neither heads an appendix.
_NO_APPENDIX = re.compile(r"(?:Appendix|Annex)(?: [A-Z\d]{1,3})? (?!(?:to|for|on)\b)[a-z]{2}")
_ABOUT_THE_ARTICLE = re.compile(
    r"authors?|(?:author )?affiliations?|correspond(?:ence|ing authors?)|(?:table of )?contents|index terms"
    r"|(?:additional )?key ?words(?: and phrases)?|ccs concepts|acm ?reference format|general terms|citation"
    r"|categories and subject descriptors|article (?:info|information|history)|a r t i c l e i n f o|copyright"
    r"|(?:research )?highlights|graphical abstract|(?:author|lay|plain language) summary|e ?life digest"
    r"|orcid(?: i ?ds?)?|editor s (?:evaluation|summary)|funding information|figure (?:legends|captions)|figures|tables"
    r"|about the authors?|(?:author )?biograph(?:y|ies)|related articles|reporting summary"
    r"|grant information|editorial note.*|colaboradores|colaboracion|contribuci\w+ de .*autor\w*"
)
# In front of the body, these stand beside the abstract. Further on they are sections like any other.
_SIDE_ABSTRACT = re.compile(
    r"(?:authors?|author s|editors) summary|visual abstract|significance(?: statement)?|key (?:points|messages)"
)
_BACK_MATTER_HINTS = ("supplementary-material", "coi-statement", "author-contributions")
_LONGEST_NAME = 120


@dataclass(frozen=True, slots=True)
class Heading:
    text: str
    level: int | None = None
    """As the format gives it, if it does: smaller is further out."""
    hint: str = ""
    """What the markup says that the section is: `box`, or a JATS `sec-type`."""

    @property
    def name(self) -> str:
        """The words after the number, in lower case."""
        return heading_words(self.unnumbered[:_LONGEST_NAME])

    @property
    def unnumbered(self) -> str:
        number = _NUMBER.match(self.text)
        return self.text[number.end() :] if number else self.text

    @property
    def number(self) -> tuple[int, ...]:
        """(3, 1) for "3.1 Data", (4,) for "IV. Results", and () if it has none or only a letter."""
        number = _NUMBER.match(self.text)
        if number and number["arabic"]:
            return tuple(map(int, number["arabic"].removesuffix(".0").split(".")))
        return (_ROMAN.index(number["roman"]) + 1,) if number and number["roman"] in _ROMAN else ()

    @property
    def letter(self) -> str:
        """The B of "B. Data" or "B.1 Data"."""
        number = _NUMBER.match(self.text)
        return (number["letter"] or "") if number else ""

    @property
    def kind(self) -> str:
        return section_kind(self.name)

    @property
    def is_main(self) -> bool:
        """Whether its words alone make it a main section: "Results", but not "Results of the pilot"."""
        return bool(_MAIN.fullmatch(self.name))

    @property
    def mentions_main(self) -> bool:
        return self.kind != "other" and self.name.count(" ") < 5 and bool(_MENTION.search(self.name))

    @property
    def is_abstract(self) -> bool:
        return bool(_ABSTRACT.fullmatch(self.name))

    @property
    def is_side_abstract(self) -> bool:
        return bool(_SIDE_ABSTRACT.fullmatch(self.name))

    @property
    def is_references(self) -> bool:
        return bool(_REFERENCES.fullmatch(self.name))

    @property
    def is_appendix(self) -> bool:
        return bool(_APPENDIX.match(self.name)) and not _NO_APPENDIX.match(self.unnumbered)

    @property
    def ends_body(self) -> bool:
        """Whether it is back matter wherever it stands."""
        named = self.is_references or self.is_appendix or is_back_matter(self.name, nested=True)
        return named or self.hint.lower() in _BACK_MATTER_HINTS

    @property
    def is_about_article(self) -> bool:
        """Whether it is front or back matter, unless it is a subsection: Methods may have a "Funding" of its own."""
        return self.ends_body or is_back_matter(self.name) or bool(_ABOUT_THE_ARTICLE.fullmatch(self.name))

    @property
    def is_familiar(self) -> bool:
        return self.is_main or self.is_abstract or self.is_about_article or self.name == "summary"
