"""The steps of `prepare` and of starting a run, called in this process instead of on Ray."""

from raysum.config.prepare import PrepareSettings
from raysum.corpus.assembly import plan_corpus, publish
from raysum.corpus.labelling import label
from raysum.corpus.staging import Piece, Staging
from raysum.corpus.store import Corpus
from raysum.readers.files.batches import group_sources, source_table
from raysum.readers.files.sources import find_sources
from raysum.storage.location import Location


def stage(staging, documents):
    """Returns the pieces that were written."""
    written = staging.write(label(staging.parse(documents), staging.settings))
    return set(map(Piece.named, written["piece"].to_pylist()))


def build_corpus(inputs, out, listed=None, **settings):
    out = Location.of(out)
    staging = Staging(out / "unfinished", PrepareSettings(**settings))
    sources = find_sources(inputs)
    pieces = staging.begin(sources)
    for number, group in enumerate(group_sources(sources)):
        for documents in filter(len, staging.read(source_table(number, group), tuple(pieces))):
            pieces += stage(staging, documents)
    plan = plan_corpus(staging, pieces, out, listed)
    for places in plan.places:
        publish(places, staging, out)
    plan.write_rejects()
    plan.write_manifest("inputs")
    staging.folder.remove()
    return Corpus.open(out)


def set_up_run(config):
    """Returns the folder of examples."""
    from raysum.training.examples import write_index, write_part
    from raysum.training.setup import examples_folder, initial_task

    corpus = Corpus.open(config.corpus)
    task = initial_task(config, corpus, Location.of)
    folder = examples_folder(config, corpus, task)
    parts = corpus.slices("train", size=10, limit=config.train_papers)
    write_index([write_part(task, part, number, folder) for number, part in enumerate(parts)], folder)
    return folder


def last_state(output):
    """Weights and optimizer slots in a run's newest checkpoint."""
    import safetensors.torch

    newest = (Location.of(output) / "checkpoints").children()[-1]
    files = [file for file in newest.children() if file.name.endswith(".safetensors")]
    return {key: value for file in files for key, value in safetensors.torch.load(file.read_bytes()).items()}
