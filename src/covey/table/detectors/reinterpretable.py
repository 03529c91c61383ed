"""The columns whose values a detector may read in a new way."""

from covey.table.column_names import select_columns
from covey.table.detectors.base import Columns

_SETS_THE_KIND = (
    *("quantity", "ordered", "category", "ignore", "id", "weight"),
    *("free_text", "embedding", "adjust_for"),
)


def reinterpretable(columns: Columns) -> dict[str, str]:
    """The columns whose kind no option sets, each with the use that the options leave it.

    --use and --describe say where a column counts, and not what its values mean.
    """
    names = columns.table.data.columns

    def selected(option: str) -> set[str]:
        given = getattr(columns.options, option, None)
        if option in ("id", "weight"):
            return {name for name in names if name == given}
        return set(select_columns(given, names, "--" + option.replace("_", "-")))

    settled = set[str]().union(*map(selected, _SETS_THE_KIND))
    used, described = selected("use"), selected("describe")
    return {
        name: "describe" if name in described and role.use != "cluster" else "cluster"
        for name, role in columns.roles.items()
        if name not in settled and not role.is_private
        if columns.table.declared.get(name) in (None, "category")
        if not used or name in used | described
    }
