"""Write generated_households.csv: what 400 invented households eat, in kg a person a month.

No figure in it was measured. Each household is drawn from one of four diets, with its own
appetite and some noise, and a few cells are left blank as in a real survey. They live on an
invented island, whose regions are written to generated_regions.geojson. Each favours one diet.
"""

import csv
import json
import math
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
# The regions, in bands from north to south, each with the diet that it favours.
BANDS = (
    {"Arvel": 1, "Brisa": 1, "Corvo": 1, "Dunmor": 1},
    {"Elsin": 0, "Farro": 1, "Galen": 1, "Hestra": 2, "Irun": 2},
    {"Jorda": 0, "Kelby": 0, "Lume": 0, "Marn": 2, "Norvik": 2, "Orsa": 2},
    {"Pell": 0, "Quarn": 0, "Rua": 0, "Selva": 0, "Tarn": 3},
    {"Ulma": 0, "Vessa": 3, "Wyre": 3, "Yarra": 3},
)
REGIONS = {name: diet for band in BANDS for name, diet in band.items()}
STEPS = 60  # Points across the island.


def households(count: int = 400, seed: int = 7) -> list[list[str]]:
    """The header and the rows."""
    draw, homes = random.Random(seed), random.Random(seed + 1)
    rows = [["household", "region", "area", *FOODS]]
    for number in range(1, count + 1):
        diet = draw.choices(range(len(DIETS)), [each[0] for each in DIETS])[0]
        _, urban, amounts = DIETS[diet]
        region = homes.choices(list(REGIONS), [1 + 5 * (own == diet) for own in REGIONS.values()])
        appetite = draw.lognormvariate(0.0, 0.12)
        cells = [
            ""
            if draw.random() < 0.005
            else f"{amount * appetite * draw.lognormvariate(0, 0.28):.2f}"
            for amount in amounts
        ]
        area = "town" if draw.random() < urban else "village"
        rows.append([f"H{number:04}", *region, area, *cells])
    return rows


def on_the_island(across: int, down: int) -> list[float]:
    """The longitude and latitude of a point of a square grid, which is rounded off and rippled."""
    x, y = 2 * across / STEPS - 1, 1 - 2 * down / STEPS
    x, y = x * math.sqrt(1 - y * y / 3), y * math.sqrt(1 - x * x / 3)
    for wave in (2.3, 5.1, 11.7, 23.0):
        x += 0.2 / wave * math.sin(wave * (y + 0.4 * x) + wave)
        y += 0.2 / wave * math.sin(wave * (x - 0.5 * y) + 2 * wave)
    return [round(-25 + 3 * x, 3), round(-12 + 1.9 * y, 3)]


def outlines() -> dict[str, object]:
    """The regions as GeoJSON."""
    features, height = [], STEPS // len(BANDS)
    for row, band in enumerate(BANDS):
        top, bottom, width = row * height, (row + 1) * height, STEPS // len(band)
        for column, name in enumerate(band):
            left, right = column * width, (column + 1) * width
            ring = [(left, down) for down in range(top, bottom)]
            ring += [(across, bottom) for across in range(left, right)]
            ring += [(right, down) for down in range(bottom, top, -1)]
            ring += [(across, top) for across in range(right, left - 1, -1)]
            geometry = {"type": "Polygon", "coordinates": [[on_the_island(*at) for at in ring]]}
            features.append({"type": "Feature", "properties": {"name": name}, "geometry": geometry})
    return {"type": "FeatureCollection", "features": features}


if __name__ == "__main__":
    target = Path(__file__).with_name("generated_households.csv")
    with target.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file, lineterminator="\n").writerows(households())
    text = json.dumps(outlines(), separators=(",", ":"))
    target.with_name("generated_regions.geojson").write_text(text + "\n", encoding="utf-8")
