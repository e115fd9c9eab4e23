"""The header that every stored format carries, so that a later release knows what it is opening."""

from dataclasses import dataclass
from typing import Any

from raysum.errors import UsageError
from raysum.storage.location import Location


@dataclass(frozen=True)
class Format:
    name: str
    version: int
    file: str
    """The JSON file that describes a folder of this format. It is written last: with it, the folder is whole."""

    def is_at(self, folder: Location) -> bool:
        return folder.is_folder() and (folder / self.file).exists()

    def write(self, folder: Location, content: dict[str, Any]) -> None:
        (folder / self.file).write_json({"format": f"raysum-{self.name}", "version": self.version, **content})

    def read(self, folder: Location) -> dict[str, Any]:
        if not self.is_at(folder):
            cause = f"it has no {self.file}" if folder.is_folder() else "there is no such folder"
            raise UsageError(f"{folder} is not a raysum {self.name}: {cause}")
        content = (folder / self.file).read_json()
        if not isinstance(content, dict) or content.pop("format", None) != f"raysum-{self.name}":
            raise UsageError(f"{folder} is not a raysum {self.name}: its {self.file} is something else")
        version = content.pop("version", None)
        if not isinstance(version, int) or version > self.version:
            raise UsageError(
                f"{folder} has {self.name} format version {version}, and this raysum reads up to {self.version}: "
                "upgrade raysum"
            )
        return content


CORPUS = Format("corpus", 2, "manifest.json")
MODEL = Format("model", 2, "model.json")
CHECKPOINT = Format("checkpoint", 2, "checkpoint.json")
RUN = Format("run", 1, "run.json")
SWEEP = Format("sweep", 1, "sweep.json")
TRIAL = Format("trial", 1, "trial.json")
FETCH = Format("fetch", 1, ".fetch.json")
