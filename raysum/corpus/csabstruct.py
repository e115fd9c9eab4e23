"""CSAbstruct's records: abstracts with a role for each sentence (Cohan et al., 2019)."""

import hashlib

from raysum.errors import InputError, Unreadable
from raysum.paper import ROLES, Paper, Section, Sentence
from raysum.readers import records
from raysum.readers.document import Document


def read_labelled_abstract(document: Document) -> Paper | None:
    """Returns None if the document is something else, and raises `InputError` if it is a faulty one."""
    try:
        record = records.load(document) if b'"labels"' in document.data else {}
    except Unreadable:
        return None  # The reader of papers gets it next, and names the fault.
    if not {"sentences", "labels"} <= record.keys():
        return None
    texts, labels = record["sentences"], record["labels"]
    if not all(isinstance(part, list) and all(isinstance(item, str) for item in part) for part in (texts, labels)):
        raise InputError(document.name, "not a labelled abstract: sentences and labels must be lists of text")
    if len(texts) != len(labels):
        raise InputError(document.name, f"not one label a sentence: {len(texts)} sentences, {len(labels)} labels")
    labels = [label.strip().lower() for label in labels]
    if unknown := [label for label in labels if label not in ROLES]:
        raise InputError(document.name, f"an unknown role: {unknown[0]!r} is none of {', '.join(ROLES)}")
    texts = [" ".join(text.split()) for text in texts]
    sentences = tuple(Sentence(text, role=label) for text, label in zip(texts, labels, strict=True))
    # The id is made from the text, because every released record has the same `abstract_id`.
    id = f"abstract-{hashlib.sha256(' '.join(texts).encode()).hexdigest()[:16]}"
    return Paper(id, "", (Section("", "other", sentences),), ())
