"""`covey revise`: rebuild a result from a saved model and its source, then edit it."""

import shlex
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any

from covey.errors import CoveyError
from covey.model.model import Model
from covey.option_fields import require_whole
from covey.pipeline.editing import cluster_number, require_editable
from covey.pipeline.output import FOLDER_FILES, check_destinations, deliver, require_replaceable
from covey.pipeline.predict import with_text_model
from covey.pipeline.result import Result
from covey.pipeline.revise_options import ReviseOptions, RevisionRun
from covey.pipeline.saved_steps import saved_pipeline


def revise(
    given: str | Path | Model,
    source: Any,
    merge: Any,
    split: Any,
    shorten: Any,
    options: ReviseOptions,
) -> Result:
    """Split, then merge, then shorten. Every number is that of a cluster of the given model."""
    run = RevisionRun(**{each.name: getattr(options, each.name) for each in fields(options)})
    check_destinations(run)
    if not isinstance(given, Model) and run.out is not None:
        targets = [Path(run.out).expanduser() / name for name in FOLDER_FILES]
        require_replaceable(targets, [Path(given).expanduser()], overwrite=True)
    model = require_editable(given if isinstance(given, Model) else Model.load(given))
    model = with_text_model(model, run.text_model)
    merges, splits = _edits(model, merge, split)
    if shorten is not None:
        require_whole("--shorten", shorten, 1)

    result = saved_pipeline(model, run).run(source)
    for number in splits:
        result = result.split(number)
    for numbers in merges:
        result = result.merge(*(result.names.index(model.names[n]) for n in numbers))
    if shorten is not None:
        result = result.shorten(shorten)

    flags = [word for number in splits for word in ("--split", str(number))]
    flags += [word for numbers in merges for word in ("--merge", ",".join(map(str, numbers)))]
    flags += [] if shorten is None else ["--shorten", str(shorten)]
    file = "model.covey" if isinstance(given, Model) else str(given)
    command = f"{run.command([file, *result.fit.sources])} {shlex.join(flags)}".strip()
    outcome, fit = replace(result.outcome, command=command), replace(result.fit, command=command)
    result = replace(result, outcome=outcome, fit=fit).rename(run.names)
    deliver(result, run)
    return result


def _edits(model: Model, merge: Any, split: Any) -> tuple[list[list[int]], list[int]]:
    """The sets of clusters to merge, and the clusters to split."""

    def numbers(given: Any) -> list[int]:
        if isinstance(given, str) and given not in model.names:
            given = given.split(",")
        many = isinstance(given, Sequence) and not isinstance(given, str)
        return [cluster_number(model, each) for each in (given if many else [given])]

    def as_list(given: Any) -> list[Any]:
        return [] if given is None else list(given) if isinstance(given, list | tuple) else [given]

    merges = [numbers(each) for each in as_list(merge)]
    if merges and all(len(each) == 1 for each in merges):  # As in merge=(0, 2).
        merges = [[each[0] for each in merges]]
    splits = [number for each in as_list(split) for number in numbers(each)]
    named = [*splits, *(number for each in merges for number in each)]
    if twice := [number for number in named if named.count(number) > 1]:
        raise CoveyError(
            f"The edits name group {twice[0]} twice. Name it once, and revise the new model again."
        )
    return merges, splits
