"""A model's weights as one safetensors file."""

from pathlib import Path

from safetensors.torch import load_model, save_model
from torch import nn

WEIGHTS = "weights.safetensors"


def save_weights(model: nn.Module, folder: Path) -> None:
    # Unlike save_file, this accepts tied weights.
    save_model(model, str(folder / WEIGHTS))


def load_weights(model: nn.Module, folder: Path) -> nn.Module:
    load_model(model, folder / WEIGHTS)
    return model.eval()
