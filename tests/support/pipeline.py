"""The steps of `prepare` and of starting a run, called in this process instead of on Ray."""

from raysum.config.prepare import PrepareSettings
from raysum.corpus.assembly import plan_corpus
from raysum.corpus.staging import Staging
from raysum.corpus.store import Corpus
from raysum.readers.files.batches import group_sources
from raysum.readers.files.sources import find_sources
from raysum.storage.location import Location


def build_corpus(inputs, out, listed=None, **settings):
    out = Location.of(out)
    staging = Staging(out / "unfinished", PrepareSettings(**settings))
    sources = find_sources(inputs)
    staging.begin(sources)
    groups = enumerate(group_sources(sources))
    chunks = [staging.stage(chunk)[0] for number, group in groups for chunk in staging.chunks(number, group)]
    plan = plan_corpus(staging, chunks, out, listed)
    for move in plan.moves:
        move.run()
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
    return safetensors.torch.load((newest / "state.safetensors").read_bytes())
