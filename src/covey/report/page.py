"""Assemble the report, one HTML file that opens offline."""

from collections import defaultdict
from collections.abc import Sequence
from html import escape
from typing import Any

from covey.advice import is_on_shape
from covey.explain.wording import clip, cluster_word, listing
from covey.model.outcome import Outcome
from covey.report import story
from covey.report.cards import cards, row_titles
from covey.report.charts.chart import HEAT, Chart
from covey.report.figures import figures
from covey.report.heatmap import heatmap, main_heatmap
from covey.report.html import render
from covey.report.revisions import side_by_side
from covey.report.row_search import row_index
from covey.report.significance import comparisons, tested
from covey.report.summary import share_heading, summary

MAX_ENTRIES = 600
MAX_NAMED = 60


def render_page(
    outcome: Outcome, template: str = "report.html", charts: Sequence[Chart] = (), **more: Any
) -> str:
    """The report as HTML. A `template` that extends it gets further `charts` and values."""
    explanation, drawn = outcome.explanation, figures(outcome)
    k, verdict = len(explanation.names), outcome.validation.verdict
    tests = comparisons(outcome)
    facts = summary(outcome, tests)
    return render(
        template,
        [*drawn.charts, *charts],
        summary=facts,
        share_heading=share_heading(facts),
        rows_or_weight="the weight" if facts["weight_column"] else "the rows",
        word=cluster_word(verdict),
        colours=drawn.colours,
        shades=HEAT,
        meaning=story.MEANING[verdict],
        what_a_row_is=story.what_a_row_is(outcome),
        what_was_compared=story.what_was_compared(outcome),
        main_caveat=story.main_caveat(outcome),
        is_on_shape=is_on_shape(story.main_caveat(outcome)),
        unstable_below=story.UNSTABLE_BELOW,
        profiles=main_heatmap(outcome),
        described=heatmap(explanation.described, k),
        tested=tested(tests),
        has_untested=bool(outcome.model.provenance.untested),
        compared=side_by_side(outcome),
        cards=cards(outcome),
        index=row_index(outcome),
        rules=explanation.rules,
        has_blanks=any(profile.blank.max() > 1e-9 for profile in explanation.profiles),
        **appendix(outcome),
        **more,
    )


def appendix(outcome: Outcome) -> dict[str, Any]:
    """The values that the appendix's template needs, beside the summary."""
    return {
        "sampled_rows": outcome.explanation.sampled_rows,
        "columns_set_aside": _by_reason(outcome.columns_set_aside),
        "preparation": _by_reason(outcome.preparation),
        "rows_set_aside": _rows_set_aside(outcome),
    }


def notebook_html(page: str) -> str:
    """The report in a frame, where its styles and scripts cannot touch the notebook's."""
    return (
        '<iframe title="Covey report" sandbox="allow-scripts allow-downloads" '
        'style="width:100%;height:720px;border:1px solid #d9dee4;border-radius:8px" '
        f'srcdoc="{escape(page)}"></iframe>'
    )


def _by_reason(reasons: dict[str, str]) -> list[tuple[str, str]]:
    """Pairs of listed columns and the reason that they share, so 500 columns take few lines."""
    columns = defaultdict(list)
    for column, reason in reasons.items():
        columns[reason].append(clip(column))
    entries = [(listing(names, MAX_ENTRIES), reason) for reason, names in columns.items()]
    if rest := sum(map(len, list(columns.values())[MAX_ENTRIES:])):
        entries[MAX_ENTRIES:] = [(f"{rest:,} more", "listed in summary.json")]
    return entries


def _rows_set_aside(outcome: Outcome) -> list[tuple[str, str]]:
    rows = defaultdict(list)
    for row, reason in sorted(outcome.rows_set_aside.items()):
        rows[reason].append(row)
    entries = []
    for reason, positions in list(rows.items())[:MAX_ENTRIES]:
        titles = row_titles(outcome, positions[:MAX_NAMED])
        if len(positions) > MAX_NAMED:
            titles.append(f"{len(positions) - MAX_NAMED:,} more")
        entries.append((listing(titles, MAX_NAMED + 1), reason))
    if rest := sum(map(len, list(rows.values())[MAX_ENTRIES:])):
        entries.append((f"{rest:,} more", "the labels file leaves their cluster empty"))
    return entries
