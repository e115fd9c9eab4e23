"""`prepare` on Ray Data."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

from raysum.config.prepare import PrepareSettings
from raysum.corpus.assembly import Move, plan_corpus
from raysum.corpus.piped import saving_stdin
from raysum.corpus.staging import Chunk, Staging, group_sources, inputs_key
from raysum.corpus.store import REJECTS_FILE, SPLITS, WARNINGS_FILE, Corpus
from raysum.distributed.capacity import require_shared, uses_gpu
from raysum.distributed.fanout import map_items, map_with_setup
from raysum.distributed.session import ray_session
from raysum.errors import RaysumError, UsageError
from raysum.progress import progress, say
from raysum.readers import Source
from raysum.storage.formats import CORPUS
from raysum.storage.lease import lease
from raysum.storage.location import Location

# Its presence also marks the folder as ours to clear.
_STAGING = ".raysum-unfinished"
# Raised when the staged files change shape, so that another release's are never read.
_STAGED_VERSION = 3


def prepare_corpus(
    sources: Sequence[Source],
    out: Location,
    settings: PrepareSettings,
    listed: Mapping[str, str],
    overwrite: bool,
    labeller: Location | None = None,
) -> Corpus:
    with lease(out), saving_stdin(sources, out / _STAGING / "stdin") as (sources, save_stdin):
        key = inputs_key(sources, settings, listed)
        if CORPUS.is_at(out):
            existing = Corpus.open(out)
            if existing.manifest["inputs"] == key and not overwrite:
                say(f"{out} is already prepared from these inputs.")
                (out / _STAGING).remove()
                return existing
            if not overwrite:
                raise UsageError(f"{out} is a corpus of other inputs or settings; use another folder, or --overwrite")
        elif not (out / _STAGING).exists() and any(not child.name.startswith(".") for child in out.children()):
            raise UsageError(f"{out} isn't empty, and isn't a corpus; choose a new folder")

        staging = Staging(out / _STAGING / f"{key}-{_STAGED_VERSION}", settings)
        save_stdin()
        staging.begin(sources)
        groups = group_sources(sources)
        with ray_session():
            require_shared([*(group[0].location for group in groups[:100]), *([labeller] if labeller else [])], out)
            plan = plan_corpus(staging, _stage(staging, groups, labeller), out, listed)
            if not plan.moves:
                if not CORPUS.is_at(out):
                    plan.write_rejects()
                # The cause may pass, as missing credentials do, so the next attempt reads everything again.
                staging.folder.remove()
                (out / _STAGING / "failed").write_bytes(b"")
                first = f"{note.source}: {note.cause}" if (note := plan.rejects.first) else "no articles"
                raise RaysumError(f"no usable paper among {len(plan.rejects)} ({first})")
            # An old corpus stays whole until here.
            for name in (CORPUS.file, REJECTS_FILE, WARNINGS_FILE, *SPLITS):
                (out / name).remove()
            with progress("Writing the corpus", len(plan.moves)) as update:
                for done, _ in enumerate(map_items(Move.run, plan.moves), 1):
                    update(done, "")
        plan.write_rejects()
        plan.write_manifest(key)
        (out / _STAGING).remove()
    return Corpus.open(out)


def _stager_with_roles(staging: Staging, labeller: Location, gpu: bool) -> Callable[[Chunk], tuple[str, int, bool]]:
    from raysum.models.roles.labeller import load_labeller

    return partial(staging.stage, with_roles=load_labeller(labeller, "cuda" if gpu else "cpu"))


def _stage(staging: Staging, groups: list[list[Source]], labeller: Location | None) -> list[str]:
    chunks = []
    articles = reused = 0
    with progress("Reading and labelling") as update:
        items, unpack = list(enumerate(groups)), lambda item: staging.chunks(*item)
        if labeller:
            gpu = uses_gpu("auto")
            staged = map_with_setup(partial(_stager_with_roles, staging, labeller, gpu), items, gpu, unpack)
        else:
            staged = map_items(staging.stage, items, unpack, ordered=False)
        for chunk, count, was_staged in staged:
            chunks.append(chunk)
            articles += count
            reused += count * was_staged
            update(articles, "articles")
    if reused:
        say(f"{reused} of {articles} articles were done by an earlier attempt.")
    return sorted(chunks)
