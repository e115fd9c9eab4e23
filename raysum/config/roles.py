"""The `model` block of a role labeller's config."""

from typing import Literal

from pydantic import PositiveInt

from raysum.config.extractor import NetworkConfig


class RolesConfig(NetworkConfig):
    task: Literal["roles"] = "roles"
    encoder: str = "google-bert/bert-base-uncased"
    context: PositiveInt = 10
