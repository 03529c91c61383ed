"""Order answers that say how often, such as "Once a year" and "A few times per week"."""

import re
from collections.abc import Sequence

_PERIODS = {
    365.0: "days?|tag|jour|jours|d[ií]as?|giorn[oi]|dag",
    52.0: "weeks?|woche|semaines?|semanas?|settimana",
    12.0: "months?|monat|mois|m[eê]s|mese|maand",
    1.0: "years?|jahr|an|año|ano|anno|jaar",
}
_ADVERBS = {
    365.0: "daily|everyday|täglich|diariamente|dagelijks",
    52.0: "weekly|wöchentlich|semanalmente|wekelijks",
    12.0: "monthly|monatlich|mensu?almente|maandelijks",
    1.0: "yearly|annually|jährlich|anualmente|jaarlijks",
    0.0: "never|nie|jamais|nunca|mai|nooit",
}
_TIMES = {
    1.0: "once|one|ein|une|una|uma|een|één",
    1.5: "once or twice",
    2.0: "twice|two|a couple(?: of)?|zwei|deux|dos|duas|due|twee",
    3.0: "three|(?:a )?few|drei|trois|tres|três|tre|drie|quelques|algunas|algumas",
    3.5: "several|multiple|mehr|plusieurs|varias|várias|più|meerdere",
    4.0: "four|many",
}
_QUALIFIERS = {
    0.5: "less(?: often)? than|seltener als|moins d['’e]|menos de",
    0.8: "almost|nearly|fast|presque|casi|quase|quasi|bijna",
    1.0: "about|around|at least|etwa|environ",
    1.2: "more than|mehr als|plus d['’e]|más de|mais de",
}
_RATE = re.compile(
    rf"(?P<qualifier>{'|'.join(_QUALIFIERS.values())})? ?"
    rf"(?:(?P<adverb>{'|'.join(_ADVERBS.values())})"
    rf"|(?:(?P<times>\d+|{'|'.join(_TIMES.values())})(?: ?(?:-|–|to|or|bis|à|a) ?\d+)?"
    r"[ -]?(?:times?|days?|x|mals?|fois|vez|veces|vezes|volt[ae]|keer)?"
    r" (?:an?|per|pro|im|am|in der|par|por|al|a la|alla|ao)"
    r"|every|each|jede[ns]?|chaque|tous les|cada|todos l?os|ogni|elke)"
    rf" (?P<period>{'|'.join(_PERIODS.values())}))(?: or (?:less|more)(?: often)?)?"
)


def frequency_ranks(answers: Sequence[str]) -> list[float] | None:
    """The times a year that each of these distinct answers means, if each gives its own rate."""
    matches = [match for answer in answers if (match := _RATE.fullmatch(answer))]
    ranks = [
        _value(match["qualifier"], _QUALIFIERS)
        * _value(match["adverb"], _ADVERBS)
        * _value(match["times"], _TIMES)
        * _value(match["period"], _PERIODS)
        for match in matches
    ]
    return ranks if len(set(ranks)) == len(answers) else None


def _value(words: str | None, values: dict[float, str]) -> float:
    """The factor that some words stand for, or 1 if there are none."""
    if words is None:
        return 1.0
    if words.isdecimal():
        return float(words)
    return next(value for value, pattern in values.items() if re.fullmatch(pattern, words))
