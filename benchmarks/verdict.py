"""How often the default job claims groups in single clouds, and its verdicts on real tables.

Usage: python benchmarks/verdict.py [DATA] [--trials N]

DATA holds the folders shapes/, labelled/, papers/ and wild/. 48 trials cover every size once.
"""

import argparse
from pathlib import Path

import polars as pl
from clouds import FAMILIES, cloud
from timing import header, row

import covey

PAPERS = ["iris", "wine", "breast_cancer_wisconsin", "zoo"]
NOT_DISTINCT = ["worldbank_gdp", "young_people_survey"]


def false_claims(trials: int) -> None:
    header("Single cloud", "Tables", "Distinct", "Overlapping", "Groups claimed")
    for family in FAMILIES:
        verdicts = [covey.cluster(cloud(family, trial)).verdict for trial in range(trials)]
        claims = [verdicts.count("distinct"), verdicts.count("overlapping")]
        row(family, trials, *claims, f"{sum(claims) / trials:.1%}")


def real_tables(data: Path) -> None:
    header("Table", "k", "Verdict", "Least stable group")
    paths = [*sorted(data.glob("shapes/*.csv")), *sorted(data.glob("labelled/*.csv"))]
    for path in paths + [data / "papers" / f"{name}.csv" for name in PAPERS]:
        table = pl.read_csv(path, infer_schema_length=None).drop("class")
        show(path, covey.cluster(table.sample(fraction=1, shuffle=True, seed=0)))
    for path in (data / "wild" / f"{name}.csv" for name in NOT_DISTINCT):
        show(path, covey.cluster(path))


def show(path: Path, result) -> None:
    name = f"{path.parent.name}/{path.stem}"
    row(name, result.k, result.verdict, f"{result.outcome.validation.stability.min():.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", nargs="?", type=Path)
    parser.add_argument("--trials", type=int, default=12)
    arguments = parser.parse_args()
    if arguments.trials:
        false_claims(arguments.trials)
    if arguments.data:
        real_tables(arguments.data)
