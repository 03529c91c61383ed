"""Write an invented survey of holiday tastes into the current folder. No figure was measured.

In holidays.csv, people of five kinds rate twelve things from 1 to 5. Two of the kinds differ
little. new_holidays.csv has further people, who were asked the same.
"""

import csv
import random
from pathlib import Path

ITEMS = (
    *("beach", "pool", "nightlife", "shopping", "museums", "theatre"),
    *("food", "wine", "hiking", "camping", "cycling", "wildlife"),
)
# Each kind's share of the people, usual age, and usual ratings.
KINDS = (
    (0.20, 41, (5, 5, 2, 3, 2, 2, 3, 2, 2, 1, 2, 2)),
    (0.15, 26, (4, 4, 5, 5, 1, 2, 3, 3, 1, 2, 1, 1)),
    (0.30, 55, (2, 2, 1, 3, 5, 5, 5, 4, 2, 1, 2, 3)),
    (0.20, 36, (2, 1, 2, 1, 2, 2, 3, 2, 5, 5, 5, 3)),
    (0.15, 44, (2, 1, 1, 1, 3, 2, 3, 2, 5, 3, 2, 5)),
)


def write(name: str, people: range, draw: random.Random) -> None:
    """Write a row for each person, with a survey weight that favours the young."""
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["respondent", "age", "region", "weight", *ITEMS])
        for number in people:
            ((_, usual_age, usual),) = draw.choices(KINDS, [kind[0] for kind in KINDS])
            age = max(round(draw.gauss(usual_age, 10)), 18)
            ratings = [min(max(round(draw.gauss(each, 0.8)), 1), 5) for each in usual]
            region, weight = draw.choice(["north", "south", "west"]), 1.5 if age < 35 else 0.8
            writer.writerow([f"R{number:04}", age, region, weight, *ratings])


if __name__ == "__main__":
    source = random.Random(5)
    write("holidays.csv", range(1, 801), source)
    write("new_holidays.csv", range(801, 851), source)
