"""Start a run: a job on a table, or a revision of another run's result."""

from typing import TYPE_CHECKING, Literal

from covey.errors import CoveyError
from covey.web.form_fields import Filled, job_named, keywords
from covey.web.runs import Recipe, Run
from covey.web.uploads import Upload

if TYPE_CHECKING:
    from covey import Result

Action = Literal["more", "fewer", "merge", "split"]


def start_job(upload: Upload, job: str, filled: Filled, after: int | None) -> Run:
    """The run of a job with these settings. It starts, unless the list has it."""
    _, function, options = job_named(job)
    given = {name: filled[name] for name in keywords(options, filled)}

    def work() -> "Result":
        from covey.web.planning import run_keywords

        return function(upload.open(), **run_keywords(upload, options, given))

    return upload.runs.start(Recipe(job, given), work, after)


def revise(upload: Upload, parent: Run, action: Action, groups: list[int]) -> Run:
    """The run that this action on `parent` gives. It starts, unless the list has it."""
    found, recipe = parent.found, parent.recipe
    if action in ("more", "fewer"):
        return _solution(upload, parent, found.k + (1 if action == "more" else -1))
    if not groups or (action == "split") != (len(groups) == 1):
        raise CoveyError("Tick one group to split it, or several to merge them.")
    told = f"{'Split' if action == 'split' else 'Merged'} {', '.join(map(str, sorted(groups)))}"
    edited = recipe._replace(revisions=(*recipe.revisions, told))
    edit = found.split if action == "split" else found.merge
    return upload.runs.start(edited, lambda: edit(*groups), parent.number)


def _solution(upload: Upload, parent: Run, k: int) -> Run:
    if parent.is_edited:
        raise CoveyError("These groups were edited. Merge or split them, or open an earlier run.")
    if k < 2:
        raise CoveyError("There cannot be fewer than two groups.")
    asked = parent.found.fit.options.k_range()
    if asked and not asked[0] <= k <= asked[1]:  # The search formed no such solution.
        options = {**parent.recipe.options, "k": str(k), "solution": None}
        return start_job(upload, parent.recipe.job, options, parent.number)
    for run in upload.runs.listed("done"):
        if run.recipe[:2] == parent.recipe[:2] and not run.is_edited and run.found.k == k:
            return run
    recipe = parent.recipe._replace(revisions=(f"Its solution with {k} groups",))
    return upload.runs.start(recipe, lambda: parent.found.solutions.pick(k), parent.number)
