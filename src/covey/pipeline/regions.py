"""`--regions`: join the rows to their outlines, and find each region's commonest cluster."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import reduce

import numpy as np
import polars as pl

from covey.arrays import Floats
from covey.dataset.base import RowSubset
from covey.dataset.row_filter import weights_of
from covey.dataset.survey_lines import FEW_HOUSEHOLDS
from covey.errors import CoveyError
from covey.explain.regions import Region, RegionMap
from covey.io.outlines import Outline, read_outlines
from covey.model.model import FlaggedAssignment
from covey.model.outcome import Outcome
from covey.pipeline.labels import LabelledRows
from covey.pipeline.options import Options
from covey.report.outlines import MOST_REGIONS, drawable
from covey.table import hints
from covey.table.column_names import named_outright
from covey.table.decisions import left_out_decision
from covey.table.messages import all_quoted, counted, listed, quoted
from covey.table.positions import pairs_of
from covey.table.region_names import Join, Key, find_join, folded, match_keys
from covey.table.roles.kinds import Role
from covey.table.roles.uses import Roles
from covey.table.short_forms import pair_short_forms

_SAMPLE_ROWS = 20_000
_NAMED, _MOST_INFERRED = 10, 50
_ALIKE = 0.85
_REASON = "names the regions of the map"


@dataclass(frozen=True)
class JoinedOutlines:
    """The outlines, and how rows find theirs. Without columns they only lie under the positions."""

    outlines: list[Outline]
    join: Join


def join_regions(
    rows: RowSubset, roles: Roles, options: Options
) -> tuple[Roles, JoinedOutlines | None]:
    """The outlines of --regions, and roles in which the column that matches them only describes."""
    if options.regions is None:
        return roles, None
    layers = read_outlines(options.regions)
    drawn = np.random.default_rng(0).choice(rows.height, min(rows.height, _SAMPLE_ROWS), False)
    frame = rows.take(np.sort(drawn))
    names = [name for name, role in roles.columns.items() if _can_name(frame[name], role)]
    properties = [[outline.properties for outline in layer] for layer in layers]
    join = find_join(_as_text(frame, names), properties)
    if join is None:
        if not pairs_of({name: role.kind for name, role in roles.columns.items()}):
            raise _no_match(max(layers, key=len)[0], names)
        join = Join(layers.index(min(layers, key=len)), [], [])
        _require_few(len(layers[join.layer]))
    else:
        keys = _as_text(frame, join.columns).unique().iter_rows()
        _require_few(sum(map(len, match_keys(keys, join, properties[join.layer]).values())))
    return _describing(roles, join.columns, options), JoinedOutlines(layers[join.layer], join)


def _describing(roles: Roles, columns: list[str], options: Options) -> Roles:
    """Roles in which these columns form no clusters, or the map would only show itself."""
    names, kinds = list(roles.columns), roles.clustered_kinds
    insisted = named_outright(options.use, names) | named_outright(options.category, names)
    demoted = {name: kinds[name] for name in columns if name in kinds.keys() - insisted}
    if len(demoted) in (0, len(kinds)):
        return roles
    described = {name: Role(kind, "describe", _REASON) for name, kind in demoted.items()}
    decisions = [*roles.decisions, left_out_decision(demoted, _REASON)]
    return replace(roles, columns=roles.columns | described, decisions=decisions)


def _require_few(regions: int) -> None:
    if regions > MOST_REGIONS:
        raise CoveyError(
            f"--regions: a map shows up to {MOST_REGIONS:,} regions. Give larger ones."
        )


def _can_name(column: pl.Series, role: Role) -> bool:
    """Whether a column may hold the names or codes of regions. A measure's numbers are neither."""
    if role.is_private or role.kind in ("text", "date", "yes/no"):
        return False
    if not column.dtype.is_numeric():
        return column.dtype in (pl.String, pl.Enum, pl.Categorical)
    is_label = role.kind in ("name", "identifier", "category")
    return is_label or hints.suggests_category(column.name) or hints.suggests_place(column.name)


def _as_text(frame: pl.DataFrame, columns: list[str]) -> pl.DataFrame:
    return pl.DataFrame([frame[name].cast(pl.String).str.strip_suffix(".0") for name in columns])


def _no_match(example: Outline, columns: list[str]) -> CoveyError:
    held = all_quoted((f"{name}: {value}" for name, value in example.properties.items()), 8)
    return CoveyError(
        f"--regions: no property of the outlines matches a column (tried: "
        f"{all_quoted(columns, 8) or 'none'}). The first outline has {held or 'no properties'}. "
        "Add a column with such names or codes. If there is one, give it to --id or --category, "
        "and not to --ignore."
    )


def with_regions(
    outcome: Outcome, labelled: LabelledRows, joined: JoinedOutlines | None
) -> Outcome:
    """The outcome with its map of regions, and with caveats on what matched nothing."""
    if joined is None:
        return outcome
    outlines, join = joined.outlines, joined.join
    tallies = _tallies(labelled, join.columns, outcome.roles.weight_column) if join.columns else {}
    matches = match_keys(tallies, join, [outline.properties for outline in outlines])
    inferred = _short_forms(tallies, matches, joined)
    names = _names(outlines, join.properties)
    claimed = {names[at] for own in (matches | inferred).values() for at in own}
    unplaced = _of_several_places({key for key, own in matches.items() if own[1:]}, tallies)
    matches = {key: own for key, own in (matches | inferred).items() if key not in unplaced}
    shared = [key for key, own in matches.items() if own[1:]]
    totals = np.zeros((len(outlines), 2, len(labelled.numbers)))
    for key, own in matches.items():
        totals[own] += tallies[key]
    counts, weights = totals[:, 0].sum(axis=1).astype(int), totals[:, 1]
    _require_few(int(np.count_nonzero(counts)))
    shapes = drawable([outline.polygons for outline in outlines], counts > 0)
    clusters = np.where(counts > 0, weights.argmax(axis=1), -1)
    shares = weights.max(axis=1) / weights.sum(axis=1).clip(1e-300)
    regions = list(map(Region, names, shapes, clusters.tolist(), shares.tolist(), counts.tolist()))
    missed = tallies.keys() - matches.keys() - unplaced
    unmatched = sorted(", ".join(filter(None, key)) for key in missed)
    found = RegionMap(regions, join.columns, join.properties, list(filter(None, unmatched)))
    caveats = [
        *outcome.caveats,
        *_unmatched_caveat(found, sum(int(tallies[key][0].sum()) for key in missed), claimed),
        *_inferred_caveat({str(key[0]): names[own[0]] for key, own in inferred.items()}),
        *_namesake_caveat(unplaced, "and so stay grey"),
        *_namesake_caveat(shared if len(shared) < len(matches) / 2 else [], "and so a colour"),
        *_thin_caveat(regions),
    ]
    return replace(outcome, regions=found, caveats=caveats)


def _short_forms(
    keys: Iterable[Key], matches: dict[Key, list[int]], joined: JoinedOutlines
) -> dict[Key, list[int]]:
    """The outlines of the keys left over, where one name is a short form of the other."""
    if len(joined.join.properties) != 1:
        return {}
    taken, (name,) = {at for own in matches.values() for at in own}, joined.join.properties
    free = defaultdict(list)
    for at, outline in enumerate(joined.outlines):
        if at not in taken:
            free[outline.properties.get(name, "")].append(at)
    left = [key[0] for key in keys if key[0] and key not in matches]
    pairs = pair_short_forms(left, [text for text, own in free.items() if not own[1:]])
    return {(own,): free[text] for own, text in pairs.items()}


def _of_several_places(namesakes: set[Key], tallies: dict[Key, Floats]) -> set[Key]:
    """The namesakes with several rows, in a table that has one row for most other regions."""
    repeated = {key for key, tally in tallies.items() if tally[0].sum() > 1}
    others = tallies.keys() - namesakes
    return repeated & namesakes if len(repeated & others) < len(others) / 2 else set()


def _tallies(labelled: LabelledRows, columns: list[str], weight: str | None) -> dict[Key, Floats]:
    """For each key, its rows and their weight in each cluster, of shape (2, k)."""
    read = [*columns, *filter(None, [weight])]
    parts = labelled.rows.map(_tally, labelled.assigned, columns, weight, columns=read)
    whole = reduce(lambda a, b: pl.concat([a, b]).group_by(a.columns[:-2]).sum(), parts)
    tallies: dict[Key, Floats] = defaultdict(lambda: np.zeros((2, len(labelled.numbers))))
    for *key, label, rows, total in whole.iter_rows():
        tallies[tuple(key)][:, labelled.numbers[label]] = rows, total
    return tallies


def _tally(
    frame: pl.DataFrame, assigned: FlaggedAssignment, columns: list[str], weight: str | None
) -> pl.DataFrame:
    keys = {f"key {at}": column for at, column in enumerate(_as_text(frame, columns))}
    ones, weights = np.ones(len(frame)), weights_of(frame, weight)
    sums = {"rows": ones, "weight": ones if weights is None else weights}
    lines = pl.DataFrame({**keys, "label": assigned.labels.astype(np.int64), **sums})
    return lines.group_by(*keys, "label").sum()


def _names(outlines: list[Outline], matched: list[str]) -> list[str]:
    """What to call each outline: the matched properties, after its name if they are codes."""
    named = [name for name in outlines[0].properties if "name" in name.lower()][:1]
    is_coded = any(c.isdecimal() for c in outlines[0].properties.get("".join(matched[:1]), "0"))
    shown = dict.fromkeys([*named, *matched] if is_coded else matched)
    return [
        ", ".join(filter(None, map(outline.properties.get, shown))) or f"outline {at}"
        for at, outline in enumerate(outlines, 1)
    ]


def _spare_names(found: RegionMap, claimed: set[str]) -> list[str]:
    """The names that an unmatched value may have meant, any that are spelt much like one first.

    An outline that the map leaves off is among them only for its spelling.
    """
    free = [region for region in found.regions if region.name not in claimed]
    by_spelling = {folded(region.name): region.name for region in free}
    alike = [
        by_spelling[spelling]
        for value in found.unmatched[:_NAMED]
        for spelling in get_close_matches(folded(value), by_spelling, 1, _ALIKE)
    ]
    return list(dict.fromkeys([*alike, *(region.name for region in free if region.polygons)]))


def _unmatched_caveat(found: RegionMap, lost: int, claimed: set[str]) -> Iterator[str]:
    columns = all_quoted(found.columns)
    if found.unmatched:
        names = _spare_names(found, claimed)
        spare = f" No row matched {all_quoted(names, _NAMED)}." if names else ""
        yield (
            f"The map lacks {counted(lost, 'row')}: no outline matched "
            f"{all_quoted(found.unmatched, _NAMED)} in {columns}.{spare} Spell a region the same "
            "in both files."
        )
    elif lost:
        yield f"The map lacks {counted(lost, 'row')} with a blank {columns}."


def _inferred_caveat(names: dict[str, str]) -> Iterator[str]:
    if names:
        pairs = [f"{quoted(own)} as {quoted(names[own])}" for own in sorted(names)]
        yield (
            f"The map takes {listed(pairs, _MOST_INFERRED)}, since one name is a short form of the "
            "other. If that is wrong, spell the region as its outline does."
        )


def _namesake_caveat(keys: Collection[Key], consequence: str) -> Iterator[str]:
    if names := sorted(str(key[0]) for key in keys):
        yield (
            f"Several outlines share a name, {consequence}: {all_quoted(names, _NAMED)}. If they "
            "are different places, add a column of their codes, or of what they lie in."
        )


def _thin_caveat(regions: list[Region]) -> Iterator[str]:
    filled = [region for region in regions if region.rows]
    thin = [region.name for region in filled if region.rows < FEW_HOUSEHOLDS]
    if thin and any(region.share < 1 for region in filled):
        yield (
            f"On the map, the colour of {counted(len(thin), 'region')} rests on few rows (under "
            f"{FEW_HOUSEHOLDS}), so chance can decide it: {all_quoted(thin, _NAMED)}."
        )
