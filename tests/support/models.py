"""A tiny encoder on disk, and configs that train it in seconds."""

import string

from tests.support.papers import MARKER, WORDS

WORD_READER = {
    "encoder": None,
    "width": 16,
    "layers": 1,
    "heads": 2,
    "feed_forward": 32,
    "dropout": 0.0,
    "alpha": 1,
    "features": True,
    "word_width": 8,
    "word_dropout": 0.0,
    "targets": "overlap",
    "count_weight": 1,
}


def write_encoder(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = [*string.ascii_lowercase, *(f"##{letter}" for letter in string.ascii_lowercase)]
    vocabulary = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", ".", "[", "]", MARKER, *WORDS, *letters]
    BertTokenizer(vocab={word: index for index, word in enumerate(vocabulary)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    BertModel(BertConfig(vocab_size=len(vocabulary), max_position_embeddings=64, **sizes)).save_pretrained(folder)
    return folder


def extractor_settings(encoder):
    return {"encoder": str(encoder), "window": 48, "layers": 1, "heads": 2, "feed_forward": 32, "dropout": 0.0}


def extractor_config(corpus, output, encoder=None):
    """Without an encoder, no process of the run imports transformers, which saves each of them seconds."""
    return {
        "corpus": str(corpus),
        "output": str(output),
        "device": "cpu",
        "max_steps": 6,
        "batch_size": 5,
        "model": extractor_settings(encoder) if encoder else WORD_READER | {"alpha": 0.5},
        "optimizer": {"lr": 3e-3, "pretrained_lr": 1e-3, "warmup_steps": 2, "clip": 0.5},
        "validation": {"every": 1000, "sentences": 4},
        "checkpoint": {"every": 1000},
    }
