"""The maps of one clustering run: its regions, and its rows' positions."""

from dataclasses import replace

import numpy as np

from covey.explain.clustered_rows import split_by_cluster
from covey.explain.regions import Region, RegionMap
from covey.explain.wording import clip, cluster_word, listing, percent
from covey.io.outlines import are_degrees
from covey.model.outcome import Outcome
from covey.report.cards import row_titles
from covey.report.charts.chart import Chart
from covey.report.charts.map import corners, place_chart, region_chart
from covey.report.charts.scatter import Plane
from covey.report.projection import Layout
from covey.table.messages import counted
from covey.table.positions import (
    LATITUDE,
    LONGITUDE,
    Pair,
    east_of,
    pairs_of,
    show_degrees,
    western_edge,
)

MAX_POSITIONS = 2


def map_charts(
    outcome: Outcome, layout: Layout, labels: list[str], colours: list[str]
) -> list[Chart]:
    """The first is "map", and any others "map-2" and so on. They draw the rows of `layout`."""
    found, land, charts = outcome.regions, [], []
    if found is not None:
        drawn = [region for region in found.regions if region.polygons]
        if found.columns:
            charts.append(_regions(outcome, replace(found, regions=drawn), labels, colours))
        elif are_degrees(corners(drawn)):
            land = drawn
    kinds = {name: role.kind for name, role in outcome.roles.columns.items()}
    for pair in pairs_of(kinds)[:MAX_POSITIONS]:
        key, under = (f"map-{len(charts) + 1}", []) if charts else ("map", land)
        charts += filter(None, [_places(outcome, key, pair, layout, under, labels, colours)])
    return charts


def is_all_on_a_map(outcome: Outcome) -> bool:
    """Whether one position alone formed the clusters, so that a scatter plot would add nothing."""
    kinds = {name: outcome.roles.columns[name].kind for name in outcome.columns}
    return len(kinds) == 2 and bool(pairs_of(kinds))


def _regions(outcome: Outcome, found: RegionMap, labels: list[str], colours: list[str]) -> Chart:
    word, regions = cluster_word(outcome.validation.verdict), found.regions
    pairs = zip(found.columns, found.properties, strict=True)
    joins = [
        f"“{clip(column)}” was matched to the property “{clip(name)}”" for column, name in pairs
    ]
    title, caption = f"Each region’s {word}", f"{listing(joins)}."
    if any(region.rows > 1 for region in regions):
        title = f"Each region’s commonest {word}"
        whole = "rows" if outcome.weights is None else "weight"
        caption += f" A pale region’s commonest {word} holds no more than half of its {whole}."
    return region_chart(
        title,
        caption,
        regions,
        in_degrees=are_degrees(corners(regions)),
        tips=list(map(_tip, regions)),
        labels=labels,
        colours=colours,
    )


def _tip(region: Region) -> str:
    share = f"\n{percent(region.share)} of {counted(region.rows, 'row')}" if region.rows > 1 else ""
    return clip(region.name, 30) + share


def _places(
    outcome: Outcome,
    key: str,
    pair: Pair,
    layout: Layout,
    land: list[Region],
    labels: list[str],
    colours: list[str],
) -> Chart | None:
    latitudes, longitudes = pair.read(outcome.table.data[list(pair[:2])][layout.rows])
    if not (known := ~np.isnan(latitudes + longitudes)).any():
        return None
    rows, latitudes, longitudes = layout.rows[known], latitudes[known], longitudes[known]
    edge = western_edge(longitudes, longitudes)
    if land:
        edge = (corners(land)[:, 0].min() + corners(land)[:, 0].max()) / 2 - 180
    points = np.column_stack([east_of(edge, longitudes), latitudes])
    clusters = split_by_cluster(outcome.labels[rows], len(labels))
    centres = [np.median(points[own], axis=0) if len(own) else [np.nan] * 2 for own in clusters]
    caption = f"North is up. Rows are placed by “{clip(pair.latitude)}” and "
    caption += f"“{clip(pair.longitude)}”."
    if len(rows) < (total := outcome.explanation.sizes.sum()):
        caption += f" It draws {len(rows):,} of the {total:,} rows."
    tips = [
        f"{title}\n{show_degrees(north, LATITUDE, 2)} {show_degrees(east, LONGITUDE, 2)}"
        for title, north, east in zip(row_titles(outcome, rows), latitudes, longitudes, strict=True)
    ]
    subject = f": {clip(pair.subject, 40)}" if pair.subject else ""
    return place_chart(
        key,
        f"Where the {cluster_word(outcome.validation.verdict)}s lie{subject}",
        caption,
        Plane(points, outcome.labels[rows], np.array(centres), [], own_units=True),
        land=land,
        tips=tips,
        labels=labels,
        colours=colours,
    )
