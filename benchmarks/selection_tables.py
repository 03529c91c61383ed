"""The tables on which the default's score is fitted: real ones from a folder, and generated."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

REPEATS = 12
# Raw sentence vectors, and texts as Covey encodes them by meaning and by words.
VECTORS = ("texts", "texts_product", "texts_words")
# The tables of DATA/papers that have classes and no free text.
PAPERS = ("abalone", "biodeg", "breast_cancer_wisconsin", "cmc", "iris", "wine", "zoo")
# Tables from one source are held out together.
RELATIVES = (
    ("s1", "s2", "s3", "s4"),
    ("a1", "a3"),
    ("d31", "r15"),
    ("mfeat_factors", "mfeat_fourier", "mnist", "usps", "pendigits"),
    ("orl_faces", "yale_faces"),
    ("FaceFour", "FacesUCR"),
    ("melon_spectra", "textile_spectra", "Coffee", "Meat"),
    ("olive", "tuscan_oils", "vegetable_oils"),
    ("glass", "levantine_glass"),
    ("dry_bean", "date_fruit", "pistachio", "seeds"),
    ("female_voles", "microtus"),
    ("ecoli", "yeast"),
    ("wdbc", "breast_cancer_wisconsin"),
    ("banking77", "clinc30", "hwu64"),
    ("ag_news", "bbc_news", "german_news"),
)


class Table(NamedTuple):
    folder: str
    name: str
    family: str
    load: Callable[[], pl.DataFrame]
    """Gives the table, with its true groups in `class`."""

    @property
    def options(self):
        return {"embedding": "e*"} if self.folder in VECTORS else {}

    @property
    def key(self):
        return f"{self.folder}/{self.name}"


def groups(random, k, rows, width, apart, unevenness=8.0):
    """Labels, and centres that typically lie `apart` from their nearest."""
    shares = random.dirichlet(np.full(k, unevenness)) + 0.1 / k
    truth = random.choice(k, rows, p=shares / shares.sum())
    pool = random.normal(size=(3 * k, width))
    centres = pool[:1]
    for _ in range(k - 1):
        nearest = np.linalg.norm(pool[:, None] - centres, axis=2).min(axis=1)
        centres = np.vstack([centres, pool[nearest.argmax()]])
    distances = np.linalg.norm(centres[:, None] - centres, axis=2)
    return truth, centres[truth] * apart / np.median(np.sort(distances)[:, 1])


def turned(random, points, width, noise):
    axes = np.linalg.qr(random.normal(size=(width, points.shape[1])))[0].T
    return points @ axes + random.normal(0, noise, (len(points), width))


def gaussian(random, step):
    width, rows = (2, 3, 5, 8, 12, 20)[step % 6], random.choice([100, 400, 1500])
    truth, centres = groups(random, random.integers(2, 8), rows, width, random.uniform(3.3, 5))
    return centres + random.normal(size=centres.shape), truth


def clean(random, step):
    k, width = random.integers(2, 10), (2, 3, 5, 10, 30, 60)[step % 6]
    rows = k * random.choice([20, 50, 120])
    truth, centres = groups(random, k, rows, 2, random.uniform(7, 14))
    return turned(random, centres, width, 1.0), truth


def small(random, step):
    """So few rows that chance leaves valleys inside a group."""
    k, width = 2 + step % 3, (2, 3, 3, 5)[step % 4]
    rows = k * random.choice([12, 20, 30, 40])
    truth, centres = groups(random, k, rows, width, random.uniform(6, 14), 30.0)
    return centres + random.normal(size=centres.shape), truth


def stretched(random, step):
    k, width = random.integers(2, 7), (2, 3, 4, 6, 10, 16)[step % 6]
    truth, centres = groups(random, k, random.choice([300, 1000]), width, random.uniform(4, 7))
    shapes = random.normal(size=(k, width, width)) * random.uniform(0.5, 1.3, (k, 1, 1))
    noise = np.einsum("ij,ijk->ik", random.normal(size=centres.shape), shapes[truth])
    return centres + noise / np.sqrt(width), truth


def skewed(random, step):
    k, width = random.integers(2, 5), (2, 4, 6, 8, 12, 24)[step % 6]
    truth, centres = groups(random, k, random.choice([500, 2000]), width, random.uniform(4.5, 7))
    tails = (
        random.gamma(2.0, 0.7, centres.shape)
        if step % 2
        else random.lognormal(0, 0.6, centres.shape)
    )
    return centres + tails @ np.linalg.qr(random.normal(size=(width, width)))[0], truth


def unbalanced(random, step):
    k, width = random.integers(2, 7), (2, 3, 4, 6, 10, 20)[step % 6]
    rows = random.choice([600, 1500])
    truth, centres = groups(random, k, rows, min(width, 2 + step), random.uniform(5, 11), 0.5)
    return turned(random, centres, width, 1.0), truth


def curved(random, step):
    """Rings, spirals and bent sheets."""
    rows, k = random.choice([600, 1200]), 2 + step % 2
    truth, along = random.integers(k, size=rows), random.random(rows)
    if step % 3 == 0:
        radius, angle = 1.0 + truth, 2 * np.pi * along
    elif step % 3 == 1:
        radius, angle = 1.0 + 2.5 * along, 2 * np.pi * (0.8 * along + truth / k)
    else:
        bent = np.c_[4 * along, np.sin(6 * along) + 1.6 * truth]
        return turned(random, bent, (2, 3, 5, 10)[step // 3 % 4], 0.08), truth
    points = radius[:, None] * np.c_[np.cos(angle), np.sin(angle)]
    return turned(random, points, (2, 2, 4, 8)[step // 3 % 4], 0.07), truth


def moons(random, step):
    rows = random.choice([400, 1000])
    truth, angles = np.arange(rows) % 2, random.uniform(0, np.pi, rows)
    arcs = np.c_[np.cos(angles) + truth, np.sin(angles) * (1 - 2 * truth) + truth / 2]
    return turned(random, arcs, (3, 4, 5, 10, 20, 60)[step % 6], 0.06), truth


def wide(random, step):
    k, width = random.integers(2, 12), (60, 150, 400)[step % 3]
    truth, centres = groups(random, k, k * random.choice([20, 80]), 12, random.uniform(4, 7))
    return turned(random, centres + random.normal(size=centres.shape), width, 0.5), truth


def categorical(random, step):
    k, width, levels = random.integers(2, 6), random.choice([10, 14, 24]), 2 + step % 3
    truth = random.integers(k, size=random.choice([300, 900]))
    chances = random.dirichlet(np.full(levels, 0.4), (k, width)) * 0.85 + 0.15 / levels
    answers = (random.random((len(truth), width, 1)) > chances.cumsum(axis=2)[truth]).sum(axis=2)
    return np.array(list("abcde"))[answers], truth


def many(random, step):
    k, width = (15, 20, 30, 45, 70, 100)[step % 6], random.choice([2, 6, 16, 50])
    rows = min(k * random.choice([25, 60]), 3000)
    truth, centres = groups(random, k, rows, width, random.uniform(5.5, 8))
    return centres + random.normal(size=centres.shape), truth


GENERATORS = (
    *(gaussian, clean, stretched, skewed, unbalanced),
    *(curved, moons, wide, categorical, many, small),
)


def generate(number, step):
    points, truth = GENERATORS[number](np.random.default_rng([number, step]), step)
    columns = {f"x{j}": column for j, column in enumerate(points.T)}
    return pl.DataFrame(columns | {"class": truth})


def read(file):
    if file.suffix == ".parquet":
        return pl.read_parquet(file)
    return pl.read_csv(file, infer_schema_length=None)


def tables(data, cache):
    """Every table. The sentence vectors come from `cache`, where sentence_vectors.py put them."""
    family = {name: names[0] for names in RELATIVES for name in names}
    for folder in ("labelled", "shapes", "wide", "series", *VECTORS):
        for file in sorted(((cache if folder in VECTORS else data) / folder).glob("*.*")):
            yield Table(folder, file.stem, family.get(file.stem, file.stem), partial(read, file))
    for number, generator in enumerate(GENERATORS):
        kind = generator.__name__
        for step in range(REPEATS):
            yield Table(f"generated {kind}", f"{kind}{step}", kind, partial(generate, number, step))
    for name in PAPERS:
        file = data / "papers" / f"{name}.csv"
        yield Table("papers", name, family.get(name, name), partial(read, file))
