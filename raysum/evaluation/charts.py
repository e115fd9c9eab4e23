"""The report's charts, as images for an `img` element. The models are A and B, so no user's text is drawn."""

import base64
import io
from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.figure import Figure

from raysum.evaluation.analysis import PLACES, Analysis
from raysum.paper import KINDS

_MODELS = (("A", "#3b6fb6"), ("B", "#d9731a"))
_ORACLE = "#2d3540"
_MOST_POINTS = 1000


def _axes(xlabel: str, ylabel: str, size: tuple[float, float] = (5.4, 3.2)) -> Any:
    axes = Figure(figsize=size, layout="constrained").subplots()
    axes.set(xlabel=xlabel, ylabel=ylabel, axisbelow=True)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(axis="y", alpha=0.3)
    return axes


def _image(axes: Any) -> str:
    if labels := axes.get_legend_handles_labels()[1]:
        axes.figure.legend(loc="outside upper right", ncols=len(labels), frameon=False)
    data = io.BytesIO()
    # With a fixed salt and no date, the same results give the same file.
    with matplotlib.rc_context({"svg.hashsalt": "raysum", "svg.fonttype": "none"}):
        axes.figure.savefig(data, format="svg", metadata={"Date": None, "Creator": None})
    return f"data:image/svg+xml;base64,{base64.b64encode(data.getvalue()).decode()}"


def _spread(analysis: Analysis) -> np.ndarray:
    """Papers by falling RGdiff: all of them, or an even sample."""
    order = np.argsort(-analysis.rouge_differences)
    return order[np.linspace(0, len(order) - 1, min(len(order), _MOST_POINTS)).astype(int)]


def rouge_differences(analysis: Analysis) -> str:
    values = analysis.rouge_differences[_spread(analysis)]
    axes = _axes("Papers by RGdiff (%)", "RGdiff (B − A)")
    edges = np.linspace(0, 100, len(values) + 1)
    for part, (name, color) in zip((values.clip(max=0), values.clip(min=0)), _MODELS, strict=True):
        axes.stairs(part, edges, fill=True, color=color, label=f"{name} is better")
    return _image(axes)


def both_differences(analysis: Analysis) -> str:
    shown = _spread(analysis)
    axes = _axes("Fdiff (B − A)", "RGdiff (B − A)")
    axes.axhline(0, color=_ORACLE, linewidth=0.6)
    axes.axvline(0, color=_ORACLE, linewidth=0.6)
    axes.scatter(analysis.f1_differences[shown], analysis.rouge_differences[shown], s=14, color=_ORACLE, alpha=0.5)
    return _image(axes)


def by_reference_length(analysis: Analysis) -> str:
    bins = analysis.by_reference_length()
    axes = _axes("Words in the reference", "Mean of ROUGE-1, 2 and L")
    for index, (name, color) in enumerate(_MODELS):
        axes.plot([one.rouge[index, :3].mean() for one in bins], marker="o", color=color, label=name)
    axes.set_xticks(range(len(bins)), [f"{one.fewest_words}–{one.most_words}" for one in bins])
    return _image(axes)


def picks_by_section(analysis: Analysis) -> str:
    first, second = analysis.models
    axes = _axes("", "Share of picks (%)")
    rows = zip((first.kinds[0], second.kinds[0], first.kinds[1]), (*_MODELS, ("Oracle", _ORACLE)), strict=True)
    for index, (counts, (name, color)) in enumerate(rows):
        shares = 100 * counts / max(counts.sum(), 1)
        axes.bar(np.arange(len(KINDS)) + (index - 1) * 0.27, shares, 0.27, color=color, label=name)
    axes.set_xticks(range(len(KINDS)), KINDS, rotation=25)
    return _image(axes)


def along_all_papers(analysis: Analysis) -> str:
    axes = _axes("Place in the paper (%)", "Mean extraction probability")
    places = (np.arange(PLACES) + 0.5) * 100 / PLACES
    _, oracle, sentences = analysis.models[0].places
    held = sentences > 0
    for model, (name, color) in zip(analysis.models, _MODELS, strict=True):
        axes.plot(places[held], model.places[0, held] / sentences[held], color=color, label=name)
    axes.plot(places[held], oracle[held] / sentences[held], color=_ORACLE, linestyle="--", label="Oracle")
    axes.set_ylim(bottom=0)
    return _image(axes)


def along_one_paper(scores: Sequence[np.ndarray], oracle: Sequence[bool], section_starts: Sequence[int]) -> str:
    axes = _axes("Sentence (grey lines part the top-level sections)", "Extraction probability", size=(11, 2.6))
    for start in section_starts:
        axes.axvline(start - 0.5, color="#c4cad3", linewidth=0.8)
    for values, (name, color) in zip(scores, _MODELS, strict=True):
        axes.plot(values, color=color, linewidth=1, label=name)
    marked = np.flatnonzero(oracle)
    axes.scatter(marked, np.max(scores, axis=0)[marked], marker="*", s=60, color=_ORACLE, label="Oracle", zorder=3)
    axes.set_ylim(bottom=0)
    axes.margins(x=0.01)
    return _image(axes)
