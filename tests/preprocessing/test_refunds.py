import numpy as np
import polars as pl

from covey.preprocessing.numeric import fit_number


def test_a_few_refunds_leave_an_amount_its_log_like_scale_and_many_do_not():
    def bend(values):
        return fit_number(pl.Series(values), "quantity", np.ones(len(values)), "robust").bend

    spend = np.random.default_rng(0).lognormal(5, 1.5, 1000)
    assert bend(np.r_[spend, -np.arange(1.0, 40)]) is not None
    assert bend(spend - np.median(spend)) is None
