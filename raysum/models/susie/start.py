"""The vocabulary and the weights that training starts from."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from torch import nn

from raysum.config.susie import SusieConfig
from raysum.errors import UsageError
from raysum.models.susie.codec import Codec
from raysum.models.susie.vocabulary import WordCodec
from raysum.models.task import Setup
from raysum.text.pairing import pair_sections

# This many papers are enough to rank 50,000 words. The limit keeps a huge corpus from slowing the start of a run.
_VOCABULARY_PAPERS = 10_000
_SYMBOL_PAPERS = 300


def fresh(config: SusieConfig, setup: Setup) -> tuple[Codec, nn.Module]:
    if config.pretrained:
        from raysum.models.susie.adopt import adopt  # Importing transformers takes seconds.

        return adopt(config.pretrained, config.dropout, _sentences(config, setup, _SYMBOL_PAPERS))
    codec = WordCodec.create(_sentences(config, setup, _VOCABULARY_PAPERS), config.vocabulary)
    return codec, codec.empty_model(config)


def continued(config: SusieConfig, earlier: SusieConfig, codec: Codec, trained: nn.Module) -> nn.Module:
    """A model for `config`, with the weights of one that was trained with the `earlier` config."""
    old, new = earlier.architecture, config.architecture
    if old != new and (old, new) != ("pointer", "coverage"):
        raise UsageError(f"model.init_from: the architecture {new!r} can't continue from {config.init_from} ({old!r})")
    for key in () if new == "pretrained" else ("embedding", "hidden"):
        if (size := getattr(config, key)) != (trained_size := getattr(earlier, key)):
            raise UsageError(f"model.{key} is {size}, but {config.init_from} was trained with {trained_size}")
    model = codec.empty_model(config)
    model.load_state_dict(model.state_dict() | trained.state_dict())
    return model


def load_codec(config: SusieConfig, folder: Path) -> Codec:
    if config.architecture != "pretrained":
        return WordCodec.load(folder)
    from raysum.models.susie.subwords import SubwordCodec

    return SubwordCodec.load(folder)


def _sentences(config: SusieConfig, setup: Setup, papers: int) -> Iterator[str]:
    """Roughly the text that the model will see of the first training papers: each target, and each source's start."""
    for paper in islice(setup.papers(), papers):
        sentences = paper.sentences
        for pair in pair_sections(paper, config.pairing):
            yield from pair.target
            words = 0
            for index in pair.source:
                yield sentences[index].text
                words += sentences[index].text.count(" ") + 1
                if words >= config.source_length:
                    break
