"""Packing a paper's sentences into an encoder's windows, without losing a token."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch

from raysum.models.task import Example


@dataclass(frozen=True)
class WindowPacker:
    size: int
    opener: int
    closer: int
    padding: int
    mean_pooling: bool

    def pieces(self, sentences: Sequence[Sequence[int]]) -> dict[str, np.ndarray]:
        """Wrap each sentence as a piece, `[CLS] sentence [SEP]`. One that is longer than a window becomes several."""
        room = self.size - 2
        tokens: list[int] = []
        lengths, owners = [], []
        for index, sentence in enumerate(sentences):
            for start in range(0, max(len(sentence), 1), room):
                piece = sentence[start : start + room]
                tokens += (self.opener, *piece, self.closer)
                lengths.append(len(piece) + 2)
                owners.append(index)
        arrays = {"tokens": tokens, "piece_lengths": lengths, "piece_sentences": owners}
        return {name: np.array(values, np.int32) for name, values in arrays.items()}

    def _places(self, lengths: np.ndarray) -> np.ndarray:
        """Fill windows in order. For each piece: its window, its offset in it, and how many pieces precede it in it."""
        places = []
        window = offset = before = 0
        for length in lengths.tolist():
            if offset + length > self.size:
                window, offset, before = window + 1, 0, 0
            places.append((window, offset, before))
            offset, before = offset + length, before + 1
        return np.array(places).T

    def pack(self, papers: Sequence[Example]) -> dict[str, torch.Tensor]:
        """The tensors that `pooled_sentences` takes, which describes them.

        Papers never share a window, so a paper's result doesn't depend on the other papers in its batch.
        """
        sentences = np.array([paper["piece_sentences"][-1] + 1 for paper in papers])
        present = np.arange(sentences.max()) < sentences[:, None]
        per_token = []
        first_window = 0
        for number, paper in enumerate(papers):
            lengths = paper["piece_lengths"]
            window, offset, before = (np.repeat(values, lengths) for values in self._places(lengths))
            within = np.arange(lengths.sum()) - np.repeat(lengths.cumsum() - lengths, lengths)
            slot = np.repeat(paper["piece_sentences"].astype(np.int64) + number * present.shape[1], lengths)
            if not self.mean_pooling:  # Only [CLS] stands for the sentence, so the other tokens go to the spare slot.
                slot[within > 0] = present.size
            per_token.append(np.stack([first_window + window, offset + within, paper["tokens"], before % 2, slot]))
            first_window += window[-1] + 1
        rows, columns, tokens, segments, slots = np.concatenate(per_token, axis=1)
        width = columns.max() + 1

        def grid(values: np.ndarray | int, fill: int) -> torch.Tensor:
            array = np.full((first_window, width), fill, np.int64)
            array[rows, columns] = values
            return torch.from_numpy(array)

        return {
            "tokens": grid(tokens, self.padding),
            "segments": grid(segments, 0),
            "attended": grid(1, 0),
            "slots": grid(slots, present.size),
            # These follow from `attended`, but calling `nonzero` on a GPU would make the host wait for the result.
            "real": torch.from_numpy(rows * width + columns),
            "present": torch.from_numpy(present),
        }
