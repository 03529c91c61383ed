"""Recognise categorical values: variant spellings, yes and no, ordinal scales, and totals."""

import re
from collections.abc import Sequence

import polars as pl

_PAIRS = (
    *(("yes", "no"), ("true", "false"), ("y", "n"), ("t", "f"), ("ja", "nein"), ("ja", "nee")),
    *(("oui", "non"), ("sí", "no"), ("si", "no"), ("sim", "não"), ("wahr", "falsch")),
    *(("vrai", "faux"), ("да", "нет"), ("是", "否")),
)
ANSWERS = {yes: True for yes, _ in _PAIRS} | {no: False for _, no in _PAIRS}
ANSWERS |= {"1": True, "0": False}

TOTAL = (
    r"(?i)^\W*(?:(?:grand|sub|overall)[- ]?)?(?:totals?|totale|totaal|totalt|gesamt|summe|итого)\b"
    r"|\b(?:(?:sub)?totals?|insgesamt|zusammen)\W*$"
    r"|^\W*(?:sum|all|overall|world|ensemble|both sexes|all (?:countries|regions|areas|ages|items)"
    r"|всего|合计|合計|总计)\W*$"
)
AVERAGE = (
    r"(?i)^\W*(?:(?:overall|national) )?(?:average|avg|mean|moyenne|durchschnitt|promedio)\W*$"
)

NO_ANSWER = re.compile(
    r"(?:i )?(?:don['’]?t|do not) know|not sure|no (?:opinion|answer)|refused|not applicable"
    r"|prefer not to (?:say|answer)|unknown"
)
"""What a respondent may say in place of a step on a scale."""

_NEUTRAL = "neutral|undecided|neither {0} nor {1}|neither {1} nor {0}|neither"
_OPPOSITES = (
    *(("disagree", "agree"), ("dissatisfied", "satisfied"), ("unsatisfied", "satisfied")),
    *(("unlikely", "likely"), ("unimportant", "important"), ("unhappy", "happy")),
    *(("difficult", "easy"), ("negative", "positive"), ("oppose", "support")),
    *(("dislike", "like"), ("uncomfortable", "comfortable"), ("worse", "better")),
)
_STRONG = "(?:strongly|very|extremely|completely|totally|much)"
_WEAK = "(?:somewhat|slightly|fairly)"
# Each scale lists its steps from low to high; a step is a pattern for its wordings.
_SCALES: tuple[Sequence[str], ...] = (
    *(
        (
            *(f"{_STRONG} {low}", low, f"{_WEAK} {low}", _NEUTRAL.format(low, high)),
            *(f"{_WEAK} {high}", high, f"{_STRONG} {high}"),
        )
        for low, high in _OPPOSITES
    ),
    (
        *("none|no", "very low|vlow", "low", "lower middle", "medium|med|middle|moderate|normal"),
        *("upper middle", "high", "very high|vhigh", "critical|extreme"),
    ),
    ("low income", "lower middle income", "middle income", "upper middle income", "high income"),
    (
        *("never", "almost never|very rarely", "rarely|seldom", "occasionally", "sometimes"),
        *("often|frequently", "very often|usually|most of the time", "almost always", "always"),
    ),
    ("never", "rarely", "yearly", "quarterly", "monthly", "fortnightly", "weekly", "daily"),
    (
        *("terrible|very poor|very bad", "poor|bad", "below average", "fair", "average|ok|neutral"),
        *("above average", "good", "very good", "excellent", "outstanding"),
    ),
    ("none|absent", "minimal", "mild", "moderate", "severe", "very severe"),
    (
        *(r"not at all(?: \w+)?", r"not very \w+", r"a little|slightly(?: \w+)?"),
        *(r"somewhat(?: \w+)?", r"moderately(?: \w+)?", "quite a bit|a lot", r"very(?: \w+)?"),
        r"extremely(?: \w+)?",
    ),
    ("very small|tiny", "small", "medium|med", "large|big", "very large|extra large|huge"),
    ("xs", "s", "m", "l", "xl", "xxl"),
    ("beginner|novice", "intermediate", "advanced", "expert"),
    ("bronze", "silver", "gold", "platinum"),
)
_BELOW, _ABOVE = r"<=?|≤|under|below|less than|lt|up to", r">=?|≥|over|above|more than|gt"
_BAND = re.compile(
    rf"(?:(?P<below>{_BELOW})|(?P<above>{_ABOVE}))?[ -]?[$€£]?"
    r"(?P<number>\d+(?:,\d{3})*(?:\.\d+)?)(?P<thousands>k\b)?(?P<rest>.*)"
)
_BAND_END = re.compile(r" ?(?:\+|(?:-|–|to) ?[$€£]?\d|(?:or |and )?(?:more|over|older|above))")
_GLOSS = re.compile(r"| ?[-–=:.(] ?[^\W\d].*")


CASED_CODE = r"\p{Ll}\p{Lu}|\p{Lu}{2}\p{Ll}|\p{L}\d|\d\p{L}"
"""The pattern of a case-sensitive code: a capital within a word, or a letter beside a digit."""


def word_keys(words: pl.Series) -> pl.Series:
    """Normalise words for comparison, ignoring case, character width and spacing."""
    return (
        words.str.normalize("NFKC")
        .str.to_lowercase()
        .str.replace_all(r"\s+", " ")
        .str.replace(r"(\p{L})\.$", "${1}")
    )


def is_yes_no(keys: Sequence[str]) -> bool:
    """Whether these distinct words are all ways to say yes or no."""
    found = set(keys)
    return found <= ANSWERS.keys() and (
        any({yes, no} <= found for yes, no in _PAIRS) or bool(found & {"yes", "true", "false"})
    )


def scale_order(keys: Sequence[str]) -> list[int] | None:
    """The positions of these distinct words from low to high, if they form a known scale."""
    if not 3 <= len(keys) <= 25:
        return None
    ranks = _band_ranks(keys) or _word_ranks([re.sub("[-_]", " ", key) for key in keys])
    return sorted(range(len(keys)), key=ranks.__getitem__) if ranks else None


def _word_ranks(keys: Sequence[str]) -> list[float] | None:
    for scale in _SCALES:
        ranks: list[float] = []
        for key in keys:
            rank = next((i for i, step in enumerate(scale) if re.fullmatch(step, key)), None)
            if rank is None or rank in ranks:
                break
            ranks.append(rank)
        else:
            return ranks
    return None


def _band_ranks(keys: Sequence[str]) -> list[float] | None:
    """Order bands ("under 18", "18-24", "65+") and glossed scores ("1 - poor", "2", "3")."""
    matches = [match for key in keys if (match := _BAND.fullmatch(key))]
    if len(matches) < len(keys):
        return None
    bands = [bool(m["below"] or m["above"] or _BAND_END.match(m["rest"])) for m in matches]
    bare = [not match["rest"] for match in matches]
    glossed = any(bare) and all(_GLOSS.fullmatch(match["rest"]) for match in matches)
    if not glossed and not all(a or b for a, b in zip(bands, bare, strict=True)):
        return None
    ranks = [
        float(match["number"].replace(",", "")) * (1000 if match["thousands"] else 1)
        + 1e-6 * (bool(match["above"]) - bool(match["below"]))
        for match in matches
    ]
    return ranks if len(set(ranks)) == len(ranks) else None
