"""Write the report's tables, in full, as one Excel workbook."""

import io
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from covey.explain.profiles import Profile
from covey.explain.wording import cluster_word
from covey.io.atomic import atomic_path
from covey.io.write import for_excel, write_cell_text
from covey.model.outcome import Outcome
from covey.report.charts.chart import HEAT
from covey.report.summary import share_heading, summary
from covey.table.row_names import as_names

TEXT, COUNT, SHARE, SCORE, ANY = "@", "#,##0", "0.0%", "0.00", "General"
MAX_ROWS = 1_048_575  # Excel's limit, below a header.
MAX_COLUMNS = 16_384


class Sheet(NamedTuple):
    """A table whose columns each have a heading and a number format."""

    name: str
    columns: list[tuple[str, str]]
    rows: list[list[Any]]


def write_workbook(
    outcome: Outcome, path: str | Path, more: Mapping[str, pl.DataFrame] | None = None
) -> None:
    """Write the workbook, with a sheet for each of `more` tables that a run also writes as CSV.

    Text stays text: none of it becomes a formula or a link.
    """
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "nan_inf_to_errors": True}) as workbook:
        workbook.set_properties({"author": "Covey"})
        for sheet in [*_sheets(outcome), *(_frame(*each) for each in (more or {}).items())]:
            if sheet.rows:
                _write_sheet(workbook, sheet)
    with atomic_path(path) as temporary:
        temporary.write_bytes(content.getvalue())


def _sheets(outcome: Outcome) -> list[Sheet]:
    facts, explanation = summary(outcome), outcome.explanation
    word = cluster_word(facts["verdict"]).capitalize()
    key_columns = [(word, ANY), ("Name", TEXT)]
    headings = [f"{number}: {name}" for number, name in enumerate(explanation.names)]
    rules = [
        [rule.cluster, explanation.names[rule.cluster], rule.text, rule.coverage, rule.precision]
        for rule in (explanation.rules.rules if explanation.rules else [])
    ]
    runners_up = [list(other.values()) for other in facts["runners_up"]]
    set_aside = sorted(outcome.rows_set_aside.items())[:MAX_ROWS]
    return [
        _overview(facts),
        _clusters(facts, f"{word}s", key_columns),
        _means("Profiles", explanation.profiles, headings),
        _effects([*explanation.profiles, *explanation.described], headings),
        _means("Described", explanation.described, headings),
        *_revision_sheets(facts, key_columns),
        Sheet("Rules", [*key_columns, ("When", TEXT), ("Finds", SHARE), ("Right", SHARE)], rules),
        _members(outcome, key_columns),
        Sheet(
            "Runners-up",
            [("Method", TEXT), ("k", ANY), ("Score", SCORE), ("Agreement", SCORE)],
            runners_up,
        ),
        _columns(outcome),
        Sheet(
            "Rows set aside",
            [("Row", ANY), ("Reason", TEXT)],
            [[outcome.table.ordinal(row), why] for row, why in set_aside],
        ),
    ]


def _frame(name: str, frame: pl.DataFrame) -> Sheet:
    if frame.height > MAX_ROWS or frame.width > MAX_COLUMNS:
        return Sheet(name.capitalize(), [("Too large for Excel", TEXT)], [[f"See {name}.csv."]])
    styles = {"share": SHARE, "confidence": SCORE}
    cells = [for_excel(c) if c.dtype.is_numeric() else as_names(c) for c in frame]
    columns = [(c.name, TEXT if c.dtype == pl.String else styles.get(c.name, ANY)) for c in cells]
    return Sheet(name.capitalize(), columns, list(map(list, pl.DataFrame(cells).iter_rows())))


def _revision_sheets(facts: dict[str, Any], key_columns: list[tuple[str, str]]) -> list[Sheet]:
    """The tests of the described columns, the solutions compared, and a short model's accuracy."""
    tests = [
        [test["column"], test["level"], number, *figures, test["p_value"], test["p_adjusted"]]
        for test in facts["tests"]
        for number, figures in enumerate(zip(test["means"], test["low"], test["high"], strict=True))
    ]
    tested = ["Column", "Level", key_columns[0][0], "Mean", "Low", "High", "p", "Adjusted p"]
    solutions = [
        [solution["k"], *cluster.values()]
        for solution in facts.get("solutions", [])
        for cluster in solution["clusters"]
    ]
    figures = [("Size", COUNT), (share_heading(facts), SHARE), ("Stability", SCORE)]
    steps = facts.get("shortening", {}).get("by_n", [])
    accuracy = [
        [step["n"], step["column"], step["accuracy"], *step["by_cluster"]] for step in steps
    ]
    placed = [(each, SHARE) for each in ["All rows", *(one["name"] for one in facts["clusters"])]]
    return [
        Sheet("Tests", [(each, TEXT if each in tested[:2] else ANY) for each in tested], tests),
        Sheet("Solutions", [("k", ANY), *key_columns, *figures], solutions),
        Sheet("Accuracy", [("Columns", ANY), ("Added", TEXT), *placed], accuracy),
    ]


def _overview(facts: dict[str, Any]) -> Sheet:
    keys = ["source", "headline", "verdict", "verdict_reason", "rows", "rows_clustered", "k"]
    items = [(key, facts[key]) for key in [*keys, "algorithm", "command"]]
    if facts["weight_column"]:
        items.append(("shares and means are weighted by", facts["weight_column"]))
    items += [(key, value) for key, value in facts["scores"].items() if key != "rows"]
    if facts["rules"]:
        items.append(("accuracy of the rules on their own rows", facts["rules"]["fitted_accuracy"]))
        items.append(("cross-validated accuracy of the rules", facts["rules"]["accuracy"]))
    items += [("edit", text) for text in facts["edits"]]
    items += [("caveat", text) for text in facts["caveats"]]
    items += [("note", text) for text in facts["notes"]]
    rows = [[key.replace("_", " ").capitalize(), value] for key, value in items]
    return Sheet("Summary", [("Item", TEXT), ("Value", TEXT)], rows)


def _clusters(facts: dict[str, Any], name: str, key_columns: list[tuple[str, str]]) -> Sheet:
    figures = {"size": COUNT, "share": SHARE, "stability": SCORE, "silhouette": SCORE}
    figures |= {"confidence": SCORE, "outliers": COUNT}
    headings = [share_heading(facts) if key == "share" else key.capitalize() for key in figures]
    columns = [*key_columns, *zip(headings, figures.values(), strict=True)]
    columns += [(f"Share of {column}", SHARE) for column in facts["clusters"][0]["value_shares"]]
    rows = [
        [*(cluster[key] for key in ["id", "name", *figures]), *cluster["value_shares"].values()]
        for cluster in facts["clusters"]
    ]
    return Sheet(name, columns, rows)


def _means(name: str, profiles: list[Profile], headings: list[str]) -> Sheet:
    rows = [[p.measure.label, *map(p.measure.plain, [p.overall, *p.means])] for p in profiles]
    columns = [("Mean of", TEXT), *((text, ANY) for text in ["All rows", *headings])]
    return Sheet(name, columns, rows)


def _effects(profiles: list[Profile], headings: list[str]) -> Sheet:
    rows = [[profile.measure.label, *profile.effects.tolist()] for profile in profiles]
    first = ("Standard deviations from the overall mean", TEXT)
    return Sheet("Effects", [first, *((text, SCORE) for text in headings)], rows)


def _members(outcome: Outcome, key_columns: list[tuple[str, str]]) -> Sheet:
    """A line for each named row, with its period in a panel; none if they are too many."""
    column, names = outcome.roles.name_column, outcome.explanation.names
    if column is None or outcome.table.sample_of or len(outcome.labels) > MAX_ROWS:
        return Sheet("Members", [], [])
    keys = {"Member": column} | ({"Period": outcome.time_column} if outcome.time_column else {})
    cells = zip(*(as_names(outcome.table.data[name]) for name in keys.values()), strict=True)
    rows = [
        [cluster, names[cluster], *own, row + 1, float(outcome.confidence[row])]
        for row, (cluster, own) in enumerate(zip(outcome.labels.tolist(), cells, strict=True))
        if cluster >= 0
    ]
    columns = [*key_columns, *((key, TEXT) for key in keys), ("Row", ANY), ("Confidence", SCORE)]
    return Sheet("Members", columns, sorted(rows, key=lambda row: (row[0], -row[-1])))


def _columns(outcome: Outcome) -> Sheet:
    done, strengths = outcome.preparation | outcome.columns_set_aside, outcome.explanation.strengths
    used = set(outcome.columns)
    rows = [
        [name, role.kind, "yes" if name in used else "no", strengths.get(name), done.get(name)]
        for name, role in outcome.roles.columns.items()
    ]
    columns = [("Column", TEXT), ("Kind", TEXT), ("Used", TEXT), ("Variation explained", SHARE)]
    return Sheet("Columns", [*columns, ("Treatment", TEXT)], rows)


def _write_sheet(workbook: Any, sheet: Sheet) -> None:
    page = workbook.add_worksheet(sheet.name)
    page.add_write_handler(str, write_cell_text)
    header = workbook.add_format({"bold": True, "bottom": 1, "text_wrap": True, "valign": "top"})
    for at, (heading, style) in enumerate(sheet.columns):
        longest = max(len(str(row[at])) for row in sheet.rows[:200]) if style == TEXT else 0
        width = min(max(longest + 2, min(len(heading) + 2, 22), 10), 100)
        look = {"align": "left"} if style == TEXT else {"num_format": style}
        page.set_column(at, at, width, workbook.add_format(look))
        page.write(0, at, heading, header)
    for at, row in enumerate(sheet.rows, 1):
        page.write_row(at, 0, row)
    page.freeze_panes(1, 1)
    if sheet.name == "Effects":
        scale: dict[str, Any] = {"type": "3_color_scale"}
        stops = zip(("min", "mid", "max"), (-1.5, 0, 1.5), HEAT[1::3], strict=True)
        for end, value, colour in stops:
            scale |= {f"{end}_type": "num", f"{end}_value": value, f"{end}_color": colour}
        page.conditional_format(1, 1, len(sheet.rows), len(sheet.columns) - 1, scale)
