"""Hugging Face's models: loading one, with errors that a user can act on, and what differs between releases."""

from pathlib import Path
from typing import Any

from raysum.errors import UsageError, first_line


def from_pretrained(loader: Any, name: str, key: str, **options: Any) -> Any:
    """`loader.from_pretrained(name)`, where `key` is the config key that gave the name."""
    if name.startswith(("/", ".", "~")) and not Path(name).expanduser().is_dir():
        raise UsageError(f"{key}: the folder {name} doesn't exist")
    try:
        return loader.from_pretrained(Path(name).expanduser() if name.startswith("~") else name, **options)
    except Exception as error:  # The hub client and each model class raise their own kinds.
        raise UsageError(f"{key}: can't load {name!r} as a folder or a hub model ({first_line(error)})") from None


def recompute_activations(model: Any) -> None:
    # Older releases of transformers have only the second name, which newer ones deprecate.
    enable = getattr(model, "activation_checkpointing_enable", None) or model.gradient_checkpointing_enable
    enable({"use_reentrant": False})
