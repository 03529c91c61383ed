"""Ranges and frequencies in words are ordered scales."""

import numpy as np
import pytest

from covey.table.infer_categories import scale_order

SCALES = [
    "$0 to $9,999|$10,000 to $49,999|$50,000 to $199,999|$200,000 and up",
    "17 or younger|18-20|21-29|60 or older",
    "unter 900 €|900 bis 1.499 €|1.500 bis 2.999 €|3.000 € und mehr",
    "moins de 800|800 à 2 000|2 001 à 10 000|plus de 10 000",
    "menos de 18 años|de 18 a 24 años|de 25 a 64 años|65 años o más",
    "até r$ 900|de r$ 901 a r$ 3.000|acima de r$ 3.000",
    "0-0.5|0.5-1.125|1.125-2|2+",
    "1.125-1.375|1.375-2|2+",
    "never|less than once a month|once a month|a few times per month|2-3 times a week|every day",
    "once a year or less|monthly|once or twice a week|almost every day|several times a day",
    "nie|einmal im monat|einmal pro woche|mehrmals pro woche|täglich",
    "jamais|une fois par mois|plusieurs fois par semaine|tous les jours",
    "nunca|una vez al mes|dos veces por semana|todos los días",
]


@pytest.mark.parametrize("scale", SCALES)
def test_steps_are_put_in_order(scale):
    steps = scale.split("|")
    keys = np.random.default_rng(0).permutation(steps).tolist()
    assert [keys[at] for at in scale_order(keys)] == steps


@pytest.mark.parametrize(
    "words",
    [
        "month-to-month|one year|two year",
        "once a week|weekly|every day",
        "every day|once a month|on holiday",
        "01|02|11|84",
        "3 oak road|12 abbey lane|40 a street",
        "1.250.500-2|0.5-1|3-4",
    ],
)
def test_other_words_are_no_scale(words):
    assert scale_order(words.split("|")) is None
