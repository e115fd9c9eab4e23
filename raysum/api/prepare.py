"""`prepare`: parse, label and split papers into a corpus, on Ray Data."""

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from raysum import plugins
from raysum.api.arguments import Name, as_list
from raysum.config.loading import validate
from raysum.config.prepare import PrepareSettings
from raysum.corpus.assembly import Move, plan_corpus
from raysum.corpus.piped import saving_stdin
from raysum.corpus.pmc.ids import read_ids
from raysum.corpus.staging import Chunk, Staging, inputs_key
from raysum.corpus.statistics import Table
from raysum.corpus.store import REJECTS_FILE, SPLITS, WARNINGS_FILE, Corpus
from raysum.distributed.capacity import require_plugins, require_shared, uses_gpu
from raysum.distributed.fanout import map_items, map_with_setup
from raysum.distributed.session import ray_session
from raysum.errors import RaysumError, UsageError
from raysum.models.roles.labeller import labeller_fingerprint, load_labeller
from raysum.progress import progress, say
from raysum.readers.files.batches import group_sources
from raysum.readers.files.sources import Source, find_sources
from raysum.storage.formats import CORPUS
from raysum.storage.lease import lease
from raysum.storage.location import Location
from raysum.storage.log_file import LOG_FILE, log_file
from raysum.tracking.models import locate_model

# A folder that has this inside is one that we began, so we may clear it.
_STAGING = ".raysum-unfinished"
# Raise this when what is staged changes, so that the files that another release staged are never read.
_STAGED_VERSION = 4


@dataclass(frozen=True)
class PrepareResult:
    corpus: str
    fingerprint: str
    counts: dict[str, int]
    """Papers in `train`, `val` and `test`, and how many were `rejected`."""
    reject_causes: dict[str, int]
    rejects: str
    """The Parquet file that names each reject and its cause."""
    warning_causes: dict[str, int]
    warnings: str | None
    """Likewise for the warnings, if there are any."""
    statistics: Table
    """A recipe's lengths: by measure, then by split or `all`, their `count`, `mean` and `std`."""


def prepare(
    inputs: Name | Iterable[Name],
    out: Name,
    *,
    recipe: str | None = None,
    oracle: str | None = None,
    oracle_sentences: int | None = None,
    val_share: float | None = None,
    test_share: float | None = None,
    val_ids: Name | None = None,
    test_ids: Name | None = None,
    text_column: str | None = None,
    summary_column: str | None = None,
    id_column: str | None = None,
    title_column: str | None = None,
    overwrite: bool = False,
    roles: Name | None = None,
) -> PrepareResult:
    """Parse, label and split papers into a corpus at `out`, on Ray Data. What is None follows the recipe."""
    columns = _given({"text": text_column, "summary": summary_column, "id": id_column, "title": title_column})
    labeller = None if roles is None else locate_model(os.fspath(roles))
    values = {
        "recipe": recipe,
        "oracle": oracle,
        "oracle_sentences": oracle_sentences,
        "val_share": 0 if val_ids and val_share is None else val_share,
        "test_share": 0 if test_ids and test_share is None else test_share,
        "columns": columns or None,
        "roles": labeller and labeller_fingerprint(labeller),
    }
    settings = validate(PrepareSettings, _given(values), "prepare")
    listed = _listed_splits(_given({"val": val_ids, "test": test_ids}))
    target = Location.of(out)
    # The corpus may lie inside an input folder, and is no input itself.
    sources = [source for source in find_sources(as_list(inputs)) if not str(source.location).startswith(f"{target}/")]
    if not sources:
        raise UsageError(f"there are no inputs outside {target}, where the corpus is to go")

    corpus = _prepare_corpus(sources, target, settings, listed, overwrite, labeller)
    warning_causes = corpus.manifest.get("warning_causes", {})
    return PrepareResult(
        corpus=target.uri,
        fingerprint=corpus.fingerprint,
        counts=corpus.counts,
        reject_causes=corpus.manifest["reject_causes"],
        rejects=(target / REJECTS_FILE).uri,
        warning_causes=warning_causes,
        warnings=(target / WARNINGS_FILE).uri if warning_causes else None,
        statistics=corpus.manifest.get("statistics", {}),
    )


def _given(values: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in values.items() if value is not None}


def _listed_splits(lists: Mapping[str, Name]) -> dict[str, str]:
    listed: dict[str, str] = {}
    for split, file in lists.items():
        ids = read_ids([file])
        if ids.bad_lines:
            raise UsageError(str(ids.bad_lines[0]))
        if ids.caution:
            say(f"{file}: {ids.caution}")
        for id in ids.splits:
            if listed.setdefault(id, split) != split:
                raise UsageError(f"{file}: {id} is listed for both {listed[id]} and {split}")
    return listed


def _prepare_corpus(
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
        elif not (out / _STAGING).exists() and any(c.name[0] != "." and c.name != LOG_FILE for c in out.children()):
            raise UsageError(f"{out} isn't empty, and isn't a corpus; choose a new folder")

        staging = Staging(out / _STAGING / f"{key}-{_STAGED_VERSION}", settings)
        save_stdin()
        staging.begin(sources)
        groups = group_sources(sources)
        with ray_session(), ExitStack() as stack:
            require_plugins(plugins.READERS)
            require_shared([*(group[0].location for group in groups[:100]), *([labeller] if labeller else [])], out)
            stack.enter_context(log_file(out))
            plan = plan_corpus(staging, _stage(staging, groups, labeller), out, listed)
            if not plan.moves:
                if not CORPUS.is_at(out):
                    plan.write_rejects()
                # The cause may pass, as missing credentials do, so the next attempt reads everything again.
                staging.folder.remove()
                (out / _STAGING / "failed").write_bytes(b"")
                first = f"{note.source}: {note.cause}" if (note := plan.rejects.first) else "no articles"
                raise RaysumError(f"no usable paper among {len(plan.rejects)} ({first})")
            # Only now that the new corpus is sure to have papers is an old one removed.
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
