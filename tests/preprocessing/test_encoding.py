import numpy as np
import polars as pl
import pytest

import covey
from covey.preprocessing import preprocessor
from covey.preprocessing.numeric import NumberStep


@pytest.mark.parametrize("bend", [None, 0.3])
@pytest.mark.parametrize("reach", [None, 4.0])
def test_a_number_is_encoded_as_its_step_says(bend, reach):
    random = np.random.default_rng(0)
    values = random.standard_cauchy(1000) * 10.0 ** random.integers(-3, 3, 1000)
    values[:6] = np.nan, np.inf, -np.inf, 1e300, -1e300, 0.0
    NumberStep("x", "quantity", 0.5, 2.0, bend, reach).encode(
        pl.Series(values), out := np.empty((1, 1000))
    )

    plain = np.where(np.isfinite(values), values, np.nan)
    z = np.clip(((np.arcsinh(plain / bend) if bend else plain) - 0.5) / 2.0, -1e100, 1e100)
    if reach:
        z = np.where(abs(z) > reach, np.sign(z) * (reach + np.log1p(abs(abs(z) - reach))), z)
    np.testing.assert_allclose(out[0], z, rtol=1e-13, atol=1e-15)


@pytest.mark.parametrize("method", ["auto", "kmeans"])
def test_rows_that_are_encoded_for_each_pass_give_the_same_result(method, monkeypatch):
    random = np.random.default_rng(1)
    group = random.integers(3, size=30_000)
    frame = pl.DataFrame(
        {f"x{j}": random.normal(group * (j + 1), 1.5) for j in range(4)}
        | {"spend": np.exp(random.normal(group, 1)), "w": random.integers(1, 4, 30_000)}
    ).with_columns(
        pl.when(pl.int_range(30_000) % 17 > 0).then("x0"), kind=pl.Series(group % 2).cast(str) + "a"
    )
    whole = covey.cluster(frame, method=method, k=3, weight="w")
    monkeypatch.setattr(preprocessor, "_MIN_LAZY_CELLS", 0)
    lazy = covey.cluster(frame, method=method, k=3, weight="w")
    assert np.array_equal(lazy.labels, whole.labels)
    assert np.array_equal(lazy.predict(frame), whole.labels)
    np.testing.assert_allclose(lazy.confidence, whole.confidence, atol=1e-6)
