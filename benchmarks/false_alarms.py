"""List every decision that `covey.inspect` reports for the tables in a folder.

Usage: python benchmarks/false_alarms.py FOLDER. On tables that need no correction, each line is
a false alarm.
"""

import sys
from collections import Counter
from pathlib import Path

import covey
from covey.errors import CoveyError

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".sav")


def main(folder: Path) -> None:
    paths = [path for path in sorted(folder.rglob("*")) if path.suffix in SUFFIXES]
    totals: Counter[str] = Counter()
    for path in paths:
        name = path.relative_to(folder)
        try:
            decisions = covey.inspect(path)["decisions"]
        except CoveyError as error:
            print(f"{name}: refused: {error}")
            totals["refused"] += 1
            continue
        for each in decisions:
            print(f"{name}: {each['decision']}")
            totals[each["undo"].partition(" ")[0]] += 1
    print(f"\n{len(paths)} tables. Decisions, by the option that undoes them:")
    for option, count in totals.most_common():
        print(f"{count:6} {option}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
