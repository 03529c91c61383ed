"""Write the tables of the two guides into the current folder. No figure in them was measured.

diary.csv is a two-day food diary of people who follow one of three diets; men eat more of
everything. orders.csv and new_orders.csv hold order lines of three kinds of customer, whose prices
rise each quarter, and some of whom change kind. comments.csv holds what they wrote.
sales.csv is a shop's purchase log for 2024, and january.csv that of the month after.
survey.csv holds what weighted households spent on food in the regions of regions.geojson.
"""

import csv
import json
import random
import runpy
from collections.abc import Iterable, Iterator, Sequence
from datetime import date, timedelta
from pathlib import Path

Line = Sequence[object]

FOODS = ("rice", "bread", "beans", "vegetables", "fish", "meat", "milk", "sweets")
DIETS = (
    (380, 20, 90, 160, 110, 25, 20, 8),
    (40, 210, 15, 70, 12, 170, 190, 80),
    (90, 130, 150, 340, 15, 10, 130, 15),
)
CATEGORIES = ("baby", "garden", "groceries", "pets", "wine")
BASKETS = ((90, 4, 110, 6, 5), (3, 120, 30, 60, 10), (2, 6, 50, 5, 130))
COMPLAINTS = (
    "delivery courier parcel late arrived driver tracking waited",
    "refund charged invoice twice payment card billing money",
    "website login password checkout crashes error page slow",
)


def diary(draw: random.Random) -> Iterator[Line]:
    """A line for each food that a person ate on a day."""
    yield "person", "sex", "day", "food", "grams"
    for number in range(1, 241):
        diet, sex = draw.choice(DIETS), draw.choice(["female", "male"])
        appetite = draw.lognormvariate(0.45 * (sex == "male"), 0.15)
        for day in (1, 2):
            for food, usual in zip(FOODS, diet, strict=True):
                if usual > 30 or draw.random() < 0.6:
                    grams = usual * appetite * draw.lognormvariate(0, 0.3)
                    yield f"P{number:03}", sex, day, food, round(grams)


def survey(draw: random.Random, regions: dict[str, int]) -> Iterator[Line]:
    """A line for each food that a household bought. Two regions were hardly reached."""
    yield "household", "region", "weight", "food", "spend"
    number = 0
    for region, usual in regions.items():
        for _ in range({"Irun": 4, "Wyre": 6}.get(region, draw.randint(25, 45))):
            number, weight = number + 1, round(draw.lognormvariate(6, 0.5), 1)
            diet = DIETS[usual % len(DIETS)] if draw.random() < 0.8 else draw.choice(DIETS)
            for food, amount in zip(FOODS, diet, strict=True):
                if amount > 30 or draw.random() < 0.6:
                    spend = round(amount * draw.lognormvariate(0, 0.4))
                    yield f"H{number:04}", region, weight, food, spend


def orders(draw: random.Random, customers: range) -> Iterator[Line]:
    """A line for each category that a customer bought in a quarter."""
    yield "customer", "quarter", "category", "spend"
    for number in customers:
        basket, size = draw.choice(BASKETS), draw.lognormvariate(0, 0.15)
        for quarter in range(1, 7):
            basket = draw.choice(BASKETS) if draw.random() < 0.08 else basket
            if draw.random() < 0.05:
                continue
            period = f"{2024 + (quarter - 1) // 4} Q{(quarter - 1) % 4 + 1}"
            for category, usual in zip(CATEGORIES, basket, strict=True):
                spend = usual * size * 1.15**quarter * draw.lognormvariate(0, 0.2)
                yield f"C{number:04}", period, category, round(spend, 2)


def comments(draw: random.Random) -> Iterator[Line]:
    """A line for each comment, made of the words of one complaint."""
    yield "comment", "stars"
    for _ in range(300):
        words = draw.sample(draw.choice(COMPLAINTS).split(), 5)
        yield "The {} and {} was {} again, with {} and {}.".format(*words), draw.randint(1, 3)


def sales(draw: random.Random) -> list[Line]:
    """Thirteen months of invoice lines, in order of date. Some are returns, or name no customer."""
    # Regulars, occasional buyers, those who left and newcomers: purchases, and their range of days.
    habits = ((14, 0, 396), (4, 0, 396), (1, 0, 150), (2, 310, 396))
    visits = []
    for number in range(1, 601):
        usual, start, end = draw.choice(habits)
        who = f"C{number:04}" if number % 20 else "", draw.choice(["UK", "UK", "Ireland"])
        count = max(round(usual * draw.lognormvariate(0, 0.25)), 1)
        visits += [(draw.randrange(start, end + 1), *who) for _ in range(count)]
    lines: list[Line] = []
    for invoice, (day, *customer) in enumerate(sorted(visits), 10_001):
        when, sign = date(2024, 1, 1) + timedelta(day), -1 if draw.random() < 0.02 else 1
        for _ in range(draw.randint(1, 4)):
            price = round(draw.lognormvariate(2, 0.5), 2)
            lines.append((invoice, when.isoformat(), *customer, sign * draw.randint(1, 5), price))
    return lines


def write(name: str, lines: Iterable[Line]) -> None:
    """Write one table."""
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows(lines)


if __name__ == "__main__":
    source = random.Random(11)
    write("diary.csv", diary(source))
    write("orders.csv", orders(source, range(1, 151)))
    write("new_orders.csv", orders(source, range(151, 181)))
    write("comments.csv", comments(source))
    log, header = sales(source), ("invoice", "date", "customer", "country", "quantity", "price")
    write("sales.csv", [header, *(line for line in log if str(line[1]) < "2025")])
    write("january.csv", [header, *(line for line in log if str(line[1]) > "2025")])
    island = runpy.run_path(str(Path(__file__).with_name("make_households.py")))
    write("survey.csv", survey(random.Random(12), island["REGIONS"]))
    Path("regions.geojson").write_text(json.dumps(island["outlines"]()), encoding="utf-8")
