"""Write generated_households.csv: what 400 invented households eat, in kg a person a month.

No figure in it was measured. Each household is drawn from one of four diets, with its own
appetite and some noise, and a few cells are left blank as in a real survey.
"""

import csv
import random
from pathlib import Path

FOODS = ("local rice", "imported rice", "yam", "cassava", "maize", "beans", "fish", "beef", "milk")
# Each diet's share of households, its chance of living in a town, and its typical amounts.
DIETS = (
    (0.34, 0.25, (1.6, 0.4, 6.5, 7.0, 1.2, 1.1, 0.9, 0.3, 0.3)),
    (0.28, 0.20, (2.6, 0.3, 1.2, 1.0, 7.5, 2.4, 0.3, 0.5, 1.1)),
    (0.23, 0.90, (1.2, 3.8, 2.0, 1.4, 0.8, 1.0, 1.1, 1.5, 1.6)),
    (0.15, 0.45, (3.4, 0.9, 1.9, 5.2, 0.9, 0.6, 3.4, 0.3, 0.3)),
)


def households(count: int = 400, seed: int = 7) -> list[list[str]]:
    """The header and the rows."""
    draw = random.Random(seed)
    rows = [["household", "area", *FOODS]]
    for number in range(1, count + 1):
        _, urban, amounts = draw.choices(DIETS, [diet[0] for diet in DIETS])[0]
        appetite = draw.lognormvariate(0.0, 0.12)
        cells = [
            ""
            if draw.random() < 0.005
            else f"{amount * appetite * draw.lognormvariate(0, 0.28):.2f}"
            for amount in amounts
        ]
        rows.append([f"H{number:04}", "town" if draw.random() < urban else "village", *cells])
    return rows


if __name__ == "__main__":
    target = Path(__file__).with_name("generated_households.csv")
    with target.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(households())
