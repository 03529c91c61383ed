"""Rolling a purchase log up to recency, frequency, value and tenure, against Polars.

The log has the columns of a shop's export, with returns and lines without a customer. Covey's time
includes typing and checking the cells, and keeping the columns that describe a customer. The seed
draws how many lines an invoice and a customer have.
"""

import tempfile
from datetime import datetime
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from polars.testing import assert_frame_equal
from timing import fastest, header, log_uniform, row, seeded_parser

import covey

OPTIONS = {"rows": "customer", "time": "date", "values": "quantity*price", "event": "invoice"}


def make_log(lines, seed):
    draw = np.random.default_rng(seed)
    invoices = lines // log_uniform(draw, 3, 20)
    customers = invoices // log_uniform(draw, 2, 10)
    invoice = np.sort(draw.integers(invoices, size=lines))
    customer = draw.integers(customers, size=invoices)[invoice]
    return pl.DataFrame(
        {
            "invoice": "N" + pl.Series(invoice).cast(pl.String),
            "product": "P" + pl.Series(draw.integers(4000, size=lines)).cast(pl.String),
            "quantity": draw.geometric(0.2, lines) * np.where(invoice % 50, 1, -1),
            "date": pl.Series(invoice * (365 * 86_400 * 10**6 // invoices)).cast(pl.Duration("us"))
            + datetime(2024, 1, 1),
            "price": draw.lognormal(1, 1, lines).round(2) + 0.01,
            "customer": pl.Series(customer).set(pl.Series(invoice % 7 == 0), None),
            "country": pl.Series(["UK", "France", "Spain", "Ireland"]).gather(customer % 4),
        }
    )


def by_polars(scan):
    value, day = pl.col("quantity") * pl.col("price"), pl.col("date").dt.date()
    return (
        scan()
        .drop_nulls("customer")
        .with_columns(value=value, day=pl.when(value >= 0).then(day))
        .group_by("customer")
        .agg(
            first=pl.col("day").min(),
            last=pl.col("day").max(),
            frequency=pl.col("invoice").filter(pl.col("value") >= 0).n_unique(),
            value=pl.col("value").sum(),
        )
        .select(
            "customer",
            (pl.col("last").max() - pl.col("last")).dt.total_days().alias("recency"),
            "frequency",
            "value",
            (pl.col("last").max() - pl.col("first")).dt.total_days().alias("tenure"),
        )
        .collect()
    )


def main(lines, seed):
    log = make_log(lines, seed)
    print(f"{lines:,} lines of {log['customer'].n_unique():,} customers.")
    header("Source", "Polars, s", "Covey, s", "Covey over Polars")
    with tempfile.TemporaryDirectory() as folder:
        log.write_parquet(parquet := Path(folder, "log.parquet"))
        log.write_csv(csv := Path(folder, "log.csv"))
        for name, source, scan in (
            ("Data frame", log, log.lazy),
            ("Parquet", parquet, partial(pl.scan_parquet, parquet)),
            ("CSV", csv, partial(pl.scan_csv, csv, try_parse_dates=True)),
        ):
            theirs, expected = fastest(partial(by_polars, scan), 3, 8)
            ours, found = fastest(partial(covey.read, source, **OPTIONS), 3, 8)
            pair = (each[expected.columns].drop_nulls() for each in (found, expected))
            assert_frame_equal(*(each.sort("customer") for each in pair), check_dtypes=False)
            row(name, f"{theirs:.2f}", f"{ours:.2f}", f"{ours / theirs:.1f}")


if __name__ == "__main__":
    parser = seeded_parser(__doc__)
    parser.add_argument("--lines", type=int, default=10_000_000)
    main(**vars(parser.parse_args()))
