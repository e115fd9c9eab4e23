"""Made-up papers, and Hugging Face models with random weights."""

import random
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Any

import torch

from raysum.paper import Paper, Section, Sentence
from tests.support.papers import PARTS, to_jats
from tests.support.pipeline import build_corpus

_SYLLABLES = ("ba", "ko", "mi", "ru", "te", "zo")
_WORDS = ["".join(parts) for parts in product(_SYLLABLES, repeat=3)]
_SPECIAL = {"pad_token": "<pad>", "bos_token": "<s>", "eos_token": "</s>", "unk_token": "<unk>"}
_TOKENS = [*_SPECIAL.values(), ".", ":", "summarize", *PARTS.values(), *_WORDS]
_VALIDATION_PAPERS = 2


@dataclass(frozen=True)
class Lengths:
    """Each is drawn evenly between two bounds, so that batches differ in shape as real ones do."""

    words: tuple[int, int]
    """Of a sentence."""
    sentences: tuple[int, int]
    """Of each of the body's four sections."""
    summary_sentences: tuple[int, int]
    """Of each of the abstract's four parts."""


# About 5,500 tokens, as a clinical trial report has.
REAL_LENGTHS = Lengths(words=(10, 40), sentences=(25, 75), summary_sentences=(2, 6))
SHORT_LENGTHS = Lengths(words=(6, 10), sentences=(2, 5), summary_sentences=(1, 2))

BERT_BASE = {"model_type": "bert", "vocab_size": 30522}
BART_LARGE = {"model_type": "bart", "vocab_size": 50265}
SMALL_BERT = {
    "model_type": "bert",
    "vocab_size": 256,
    "hidden_size": 32,
    "intermediate_size": 64,
    "num_hidden_layers": 1,
    "num_attention_heads": 2,
}
SMALL_BART = {
    "model_type": "bart",
    "vocab_size": 256,
    "d_model": 32,
    "max_position_embeddings": 64,
    **{
        f"{side}_{key}": size
        for side in ("encoder", "decoder")
        for key, size in {"layers": 1, "ffn_dim": 64, "attention_heads": 2}.items()
    },
}


def _paper(number: int, lengths: Lengths) -> Paper:
    draw = random.Random(number)
    abstract, body = [], []
    for heading, kind in PARTS.items():
        words = (draw.choices(_WORDS, k=draw.randint(*lengths.words)) for _ in range(draw.randint(*lengths.sentences)))
        sentences = tuple(Sentence(" ".join(sentence).capitalize() + ".") for sentence in words)
        body.append(Section(heading, kind, sentences))
        abstract.append(Section(heading, kind, tuple(draw.sample(sentences, draw.randint(*lengths.summary_sentences)))))
    return Paper(f"PMC{number}", f"Study {number}", tuple(abstract), tuple(body))


def write_corpus(_: torch.device, folder: Path, papers: int, lengths: Lengths) -> str:
    """A corpus with so many training papers."""
    for number in range(papers + _VALIDATION_PAPERS):
        split = folder / "papers" / ("train" if number < papers else "val")
        split.mkdir(parents=True, exist_ok=True)
        (split / f"{number}.xml").write_text(to_jats(_paper(1000 + number, lengths)), encoding="utf-8")
    return str(build_corpus([folder / "papers"], folder / "corpus").location)


def write_pretrained(_: torch.device, folder: Path, sizes: Mapping[str, Any]) -> str:
    """A model whose tokenizer has a token for each made-up word. Sizes that aren't given are transformers' defaults."""
    from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors
    from transformers import AutoConfig, AutoModel, AutoModelForSeq2SeqLM, PreTrainedTokenizerFast

    ids = {token: index for index, token in enumerate(_TOKENS)}
    tokenizer = Tokenizer(models.WordLevel(ids, unk_token="<unk>"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.Lowercase(), pre_tokenizers.Whitespace()
    marks = [(mark, ids[mark]) for mark in ("<s>", "</s>")]
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=marks)
    PreTrainedTokenizerFast(tokenizer_object=tokenizer, **_SPECIAL).save_pretrained(folder)

    config = AutoConfig.for_model(**sizes, **{f"{role}_id": ids[token] for role, token in _SPECIAL.items()})
    torch.manual_seed(0)
    (AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModel).from_config(config).save_pretrained(folder)
    return str(folder)
