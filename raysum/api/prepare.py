"""`prepare`: parse, label and split papers into a corpus, on Ray Data."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from typing import Any

from raysum import plugins
from raysum.api.arguments import Input, Name, is_dataset, is_dataset_by_split, tables_of
from raysum.config.loading import validate
from raysum.config.prepare import PrepareSettings
from raysum.corpus.assembly import Plan, plan_corpus, publish
from raysum.corpus.labelling import label
from raysum.corpus.piped import Rows, saving
from raysum.corpus.pmc.ids import read_ids
from raysum.corpus.staging import Piece, Staging, inputs_key
from raysum.corpus.statistics import Table
from raysum.corpus.store import REJECTS_FILE, SPLITS, WARNINGS_FILE, Corpus
from raysum.distributed.capacity import require_plugins, require_shared, total, uses_gpu
from raysum.distributed.datasets import map_tables
from raysum.distributed.session import ray_session
from raysum.errors import RaysumError, UsageError
from raysum.models.roles.labeller import labeller_fingerprint, load_labeller
from raysum.progress import progress, say
from raysum.readers.files.batches import group_sources, source_table
from raysum.readers.files.names import split_of
from raysum.readers.files.sources import Source, find_sources
from raysum.steps import ModelStep, Step, Work
from raysum.storage.formats import CORPUS
from raysum.storage.lease import lease
from raysum.storage.location import Location
from raysum.storage.log_file import LOG_FILE, log_file
from raysum.tracking.models import locate_model

# A folder that has this inside is one that we began, so we may clear it.
_STAGING = ".raysum-unfinished"
# Raise this when what is staged changes, so that the files that another release staged are never read.
_STAGED_VERSION = 5
_SMALLEST_BLOCK, _LARGEST_BLOCK = 1 << 20, 8 << 20
_LABELLER_BATCH = 32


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
    inputs: Input | Iterable[Input],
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
    """Parse, label and split papers into a corpus at `out`, on Ray Data. What is None follows the recipe.

    An input names files, or is a Ray or Hugging Face dataset of records, or a dict of such datasets by split.
    """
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
    sources = _find_inputs(inputs, target)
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


def _find_inputs(inputs: Any, out: Location) -> list[Source | Rows]:
    """The files in their order, and then the datasets in theirs."""
    is_one = isinstance(inputs, str | os.PathLike) or is_dataset(inputs) or is_dataset_by_split(inputs)
    names: list[Name] = []
    datasets: list[tuple[str | None, Any]] = []
    for given in [inputs] if is_one else inputs:
        if isinstance(given, str | os.PathLike):
            names.append(given)
        elif is_dataset(given):
            datasets.append((None, given))
        elif is_dataset_by_split(given):
            datasets += ((_split_named(key), dataset) for key, dataset in given.items())
        else:
            raise UsageError(f"an input is a path, or a Ray or Hugging Face dataset, not a {type(given).__name__}")
    # The corpus may lie inside an input folder, and is no input itself.
    found: list[Source | Rows] = [s for s in find_sources(names) if not str(s.location).startswith(f"{out}/")]
    for number, (split, dataset) in enumerate(datasets, 1):
        # Records without an id are named after their dataset, so no two datasets may have the same name.
        found.append(Rows("dataset" if len(datasets) == 1 else f"dataset{number}", split, tables_of(dataset)))
    return found


def _split_named(key: object) -> str:
    if not (split := split_of([str(key)])):
        raise UsageError(f"a dict of datasets has the keys train, val (or validation) and test, not {key!r}")
    return split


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
    inputs: Sequence[Source | Rows],
    out: Location,
    settings: PrepareSettings,
    listed: Mapping[str, str],
    overwrite: bool,
    labeller: Location | None = None,
) -> Corpus:
    with lease(out), saving(inputs, out / _STAGING) as (sources, save_inputs):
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
        save_inputs()
        staged = staging.begin(sources)
        groups = group_sources(sources)
        with ray_session(), ExitStack() as stack:
            require_plugins(plugins.READERS)
            require_shared([*(group[0].location for group in groups[:100]), *([labeller] if labeller else [])], out)
            stack.enter_context(log_file(out))
            plan = plan_corpus(staging, _stage(staging, groups, staged, labeller), out, listed)
            if not plan.places:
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
            _publish(plan, staging)
        plan.write_rejects()
        plan.write_manifest(key)
        (out / _STAGING).remove()
    return Corpus.open(out)


def _stage(staging: Staging, groups: list[list[Source]], staged: list[Piece], labeller: Location | None) -> set[Piece]:
    """Returns every piece: those that were `staged` before, and the new ones."""
    steps = (
        Step("read", partial(staging.read, staged=tuple(staged)), light=True),
        Step("parse", staging.parse),
        _label_step(staging.settings, labeller),
        Step("write", staging.write, light=bool(labeller)),
    )
    tables = [source_table(number, group) for number, group in enumerate(groups)]
    # Large blocks cost the least, but every worker should get one.
    share = sum(source.size for group in groups for source in group) // max(total("CPU"), 1)
    block_bytes = min(max(share, _SMALLEST_BLOCK), _LARGEST_BLOCK)
    pieces = set(staged)
    articles = reused = sum(map(staging.articles, staged))
    with progress("Reading and labelling") as update:
        for written in map_tables("prepare", tables, *steps, block_bytes=block_bytes, ordered=False):
            pieces.update(map(Piece.named, written["piece"].unique().to_pylist()))
            articles += sum(written["articles"].to_pylist())
            update(articles, "articles")
    if reused:
        say(f"{reused} of {articles} articles were done by an earlier attempt.")
    return pieces


def _label_step(settings: PrepareSettings, labeller: Location | None) -> Step | ModelStep:
    if not labeller:
        return Step("label", partial(label, settings=settings))
    gpu = uses_gpu("auto")

    def setup() -> Work:
        return partial(label, settings=settings, with_roles=load_labeller(labeller, "cuda" if gpu else "cpu"))

    return ModelStep("label", setup, _LABELLER_BATCH, gpu)


def _publish(plan: Plan, staging: Staging) -> None:
    step = Step("publish", partial(publish, staging=staging, corpus=plan.corpus))
    with progress("Writing the corpus", len(plan.places)) as update:
        for done, _ in enumerate(map_tables("publish", plan.places, step, ordered=False), 1):
            update(done, "")
