"""Taking over a Hugging Face encoder-decoder and its tokenizer."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import torch
from transformers import AutoConfig, AutoModelForSeq2SeqLM, AutoTokenizer

from raysum.errors import UsageError
from raysum.models.pretrained import from_pretrained
from raysum.models.susie.networks.seq2seq import PretrainedSeq2Seq
from raysum.models.susie.subwords import SpecialTokens, SubwordCodec, pieces, with_dropout

_KEY = "model.pretrained"
_USUAL_SYMBOLS = "< > ≤ ≥ ± × − ~ ^ · μ α β χ"
_MOST_SYMBOLS = 64


def adopt(name: str, dropout: float | None, sentences: Iterable[str]) -> tuple[SubwordCodec, PretrainedSeq2Seq]:
    """Load a pretrained model, and add tokens for the characters that its tokenizer lacks.

    `sentences` are a sample of the training text, in which those characters are looked for.
    """
    architecture = from_pretrained(AutoConfig, name, _KEY)
    if not architecture.is_encoder_decoder:
        raise UsageError(f"{_KEY}: {name} isn't an encoder-decoder, as T5, BART, PEGASUS and LED are")
    tokenizer = from_pretrained(AutoTokenizer, name, _KEY)
    if not hasattr(tokenizer, "backend_tokenizer"):
        raise UsageError(f"{_KEY}: {name} has no tokenizer that the `tokenizers` library can run")
    model = from_pretrained(
        AutoModelForSeq2SeqLM, name, _KEY, config=with_dropout(architecture, dropout), dtype=torch.float32
    )
    start, end = model.generation_config.decoder_start_token_id, tokenizer.eos_token_id
    if start is None or end is None:
        raise UsageError(f"{_KEY}: {name} doesn't say which tokens start and end its output")

    symbols = {symbol: len(tokenizer) + i for i, symbol in enumerate(_missing_symbols(tokenizer, sentences))}
    _add_embeddings(model, list(symbols.values()))
    # Encoding a one-letter text shows which special tokens this tokenizer puts before and after any text.
    framed = tokenizer.backend_tokenizer.encode("a")
    text_start = framed.special_tokens_mask.index(0)
    before = framed.ids[:text_start]
    # Some models, such as T5, have more embeddings than tokens. The spare ids stand for no text.
    unused = range(len(tokenizer) + len(symbols), model.get_input_embeddings().num_embeddings)
    special = SpecialTokens(
        before=before,
        after=framed.ids[text_start + framed.special_tokens_mask.count(0) :],
        prompt=[start, *before],
        end=end,
        unknown=tokenizer.unk_token_id,
        banned=sorted({*tokenizer.all_special_ids, *unused} - {end}),
        symbols=symbols,
    )
    return SubwordCodec(tokenizer.backend_tokenizer, special, model.config), PretrainedSeq2Seq(model, special.prompt)


def _missing_symbols(tokenizer: Any, sentences: Iterable[str]) -> list[str]:
    backend, unknown = tokenizer.backend_tokenizer, tokenizer.unk_token_id

    def missing(text: str) -> list[str]:
        return [character for index, piece in pieces(backend, text) if index == unknown for character in piece]

    counts: Counter[str] = Counter()
    for character, count in Counter(character for sentence in sentences for character in sentence).items():
        counts.update(dict.fromkeys(missing(character), count))
    commonest = sorted(counts, key=lambda symbol: (-counts[symbol], symbol))
    return list(dict.fromkeys([*missing(_USUAL_SYMBOLS), *commonest]))[:_MOST_SYMBOLS]


@torch.no_grad()
def _add_embeddings(model: Any, ids: list[int]) -> None:
    """Give each new token a random embedding, with the mean and spread of the existing ones.

    The model can then tell the new tokens apart, and copy them, before any training. If they all started near the
    unknown token's embedding, it would confuse them with each other.
    """
    if not ids:
        return
    if ids[-1] >= model.get_input_embeddings().num_embeddings:
        model.resize_token_embeddings(ids[-1] + 1, mean_resizing=False)
    generator = torch.Generator().manual_seed(0)
    for weight in dict.fromkeys([model.get_input_embeddings().weight, model.get_output_embeddings().weight]):
        spread, mean = torch.std_mean(weight[: ids[0]], dim=0)
        weight[ids] = mean + spread * torch.randn(len(ids), weight.size(1), generator=generator)
