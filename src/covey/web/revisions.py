"""Runs that derive from another run's result: another number of groups, a merge or a split."""

from typing import Literal

from covey.errors import CoveyError
from covey.web.runs import Run, Runs

Action = Literal["more", "fewer", "merge", "split"]


def revise(runs: Runs, parent: Run, action: Action, groups: list[int]) -> Run:
    """The run that this action on `parent` gives. It starts, unless the list has it."""
    found, recipe = parent.found, parent.recipe
    if action in ("more", "fewer"):
        return _solution(runs, parent, found.k + (1 if action == "more" else -1))
    if not groups or (action == "split") != (len(groups) == 1):
        raise CoveyError("Tick one group to split it, or several to merge them.")
    told = f"{'Split' if action == 'split' else 'Merged'} {', '.join(map(str, sorted(groups)))}"
    edited = recipe._replace(revisions=(*recipe.revisions, told))
    edit = found.split if action == "split" else found.merge
    return runs.start(edited, lambda: edit(*groups), parent.number)


def _solution(runs: Runs, parent: Run, k: int) -> Run:
    if parent.is_edited:
        raise CoveyError("These groups were edited. Merge or split them, or open an earlier run.")
    if k < 2:
        raise CoveyError("There cannot be fewer than two groups.")
    for run in runs.listed("done"):
        if run.recipe[:2] == parent.recipe[:2] and not run.is_edited and run.found.k == k:
            return run
    recipe = parent.recipe._replace(revisions=(f"Its solution with {k} groups",))
    return runs.start(recipe, lambda: parent.found.solutions.pick(k), parent.number)
