"""What `mlflow.pyfunc.load_model` imports. Logged models name this module, so it can never move."""

from typing import Any

import numpy as np

from raysum.errors import InputError
from raysum.inference.summarizer import Summarizer
from raysum.readers import read_all
from raysum.readers.document import Document
from raysum.readers.registry import parse


class _Model:
    def __init__(self, summarizer: Summarizer) -> None:
        self._summarizer = summarizer

    def predict(self, model_input: Any, params: dict[str, Any] | None = None) -> list[str]:
        """Each input is a paper's path, or its XML. Each summary has one sentence a line."""
        papers = []
        for text in map(str, np.asarray(model_input, dtype=object).ravel()):
            if text.lstrip("\ufeff \t\r\n").startswith("<"):
                found = parse(Document("the input", text.encode()))
            else:
                found = (item if isinstance(item, InputError) else item[1] for item in read_all([text]))
            for paper in found:
                if isinstance(paper, InputError):
                    raise paper
                papers.append(paper)
        lengths = {name: int((params or {}).get(name, 0)) or None for name in ("words", "sentences")}
        return [summary.text for summary in self._summarizer.summarize_all(papers, **lengths)]


def _load_pyfunc(path: str) -> _Model:
    return _Model(Summarizer.load(path))
