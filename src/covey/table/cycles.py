"""Circular scales (times of day, weekdays, months, angles), and how their values are written."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from covey.arrays import Floats

PERIODS = {"time of day": 24.0, "weekday": 7.0, "month": 12.0, "angle": 360.0}
"""The kinds of circular column, each with the length of one turn."""

_CLOCK = r"^([0-9]{1,2}):([0-9]{2})"

_WEEKDAYS = (
    "Monday Tuesday Wednesday Thursday Friday Saturday Sunday",
    "Montag Dienstag Mittwoch Donnerstag Freitag Samstag Sonntag",
    "lundi mardi mercredi jeudi vendredi samedi dimanche",
    "lunes martes miércoles jueves viernes sábado domingo",
    "lunes martes miercoles jueves viernes sabado domingo",
    "lunedì martedì mercoledì giovedì venerdì sabato domenica",
    "segunda-feira terça-feira quarta-feira quinta-feira sexta-feira sábado domingo",
    "maandag dinsdag woensdag donderdag vrijdag zaterdag zondag",
    "måndag tisdag onsdag torsdag fredag lördag söndag",
    "mandag tirsdag onsdag torsdag fredag lørdag søndag",
    "poniedziałek wtorek środa czwartek piątek sobota niedziela",
    "Pazartesi Salı Çarşamba Perşembe Cuma Cumartesi Pazar",
    "понедельник вторник среда четверг пятница суббота воскресенье",
    "пн вт ср чт пт сб вс",
    *(
        " ".join(f"{day}曜日" for day in "月火水木金土日"),
        " ".join(f"{day}요일" for day in "월화수목금토일"),
    ),
    *(" ".join(word + day for day in "一二三四五六日") for word in ("星期", "周")),
)
_MONTHS = (
    "January February March April May June July August September October November December",
    "Januar Februar März April Mai Juni Juli August September Oktober November Dezember",
    "janvier février mars avril mai juin juillet août septembre octobre novembre décembre",
    "enero febrero marzo abril mayo junio julio agosto septiembre octubre noviembre diciembre",
    "gennaio febbraio marzo aprile maggio giugno luglio agosto settembre ottobre novembre dicembre",
    "janeiro fevereiro março abril maio junho julho agosto setembro outubro novembro dezembro",
    "januari februari maart april mei juni juli augustus september oktober november december",
    "januari februari mars april maj juni juli augusti september oktober november december",
    "styczeń luty marzec kwiecień maj czerwiec lipiec sierpień wrzesień październik listopad "
    "grudzień",
    "Ocak Şubat Mart Nisan Mayıs Haziran Temmuz Ağustos Eylül Ekim Kasım Aralık",
    "январь февраль март апрель май июнь июль август сентябрь октябрь ноябрь декабрь",
    *(" ".join(f"{month}{sign}" for month in range(1, 13)) for sign in "月월"),
)
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW"
_COMPASS_LETTERS = ("NESW", "NOSW", "NESO", "NOZW", "NLSO", "NOSV", "NØSV", "СВЮЗ")
_LANGUAGES = {
    "weekday": _WEEKDAYS,
    "month": _MONTHS,
    "angle": [_COMPASS.translate(str.maketrans("NESW", each)) for each in _COMPASS_LETTERS],
}
_FEWEST_WORDS = {"weekday": 5, "month": 6, "angle": 7}
_MOST_WORDS = 40


@dataclass(frozen=True)
class Cycle:
    """A circular scale, whose positions run from `start` to `start + period`."""

    kind: str
    start: float = 0.0
    is_clock: bool = False
    """Whether the cells are text such as 23:30."""
    names: tuple[str, ...] = ()
    """If the cells are words, those of evenly spaced positions from `start`."""
    words: dict[str, float] = field(default_factory=dict, hash=False)
    """The position of each spelling, in lower case."""

    def __post_init__(self) -> None:
        if self.kind not in PERIODS:
            raise ValueError("Unknown kind of circular scale.")

    @property
    def period(self) -> float:
        return PERIODS[self.kind]

    @property
    def step(self) -> float:
        """The distance between neighbouring values, or 0 on a continuous scale."""
        if self.names:
            return self.period / len(self.names)
        return float(self.kind in ("weekday", "month"))

    def positions(self, cells: pl.Series) -> Floats:
        """Each cell's position, or NaN. A number is left as it is."""
        if self.is_clock:
            cells = _hours(cells)
        elif self.words:
            lowered = cells.cast(pl.String).str.to_lowercase()
            cells = lowered.replace_strict(self.words, default=None, return_dtype=pl.Float64)
        values = cells.cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isfinite(values), values, np.nan)

    def unrolled(self, positions: Floats, cut: float | Floats) -> Floats:
        """The same places on the circle, as numbers from `cut` up to `cut + period`."""
        return positions - self.period * np.floor((positions - cut) / self.period)

    def show(self, position: float, digits: int = 1) -> str:
        """A position in the column's own terms. An angle is rounded to `digits` decimals."""
        if self.kind == "time of day":
            return "{:02}:{:02}".format(*divmod(round(position * 60) % (24 * 60), 60))
        if self.names:
            return self.names[round((position - self.start) / self.step) % len(self.names)]
        rounded = round(position, 0 if self.step else digits)
        value = (rounded - self.start) % self.period + self.start
        return f"{value:zg}" if self.step else f"{180 if value == -180 else value:z.10g}°"


def cycle_of(cells: pl.Series, kind: str) -> Cycle:
    """The scale of a column that is known to be of this circular kind."""
    if cells.dtype.is_numeric():
        if kind == "angle":
            return Cycle(kind, -180.0 if (cells < 0).any() else 0.0)
        return Cycle(kind, float(kind != "time of day" and not (cells == 0).any()))
    if kind == "time of day":
        return Cycle(kind, is_clock=True)
    return max(_worded_cycles(_spellings(cells), kind), key=lambda pair: pair[0])[1]


def worded_kind(cells: pl.Series) -> str | None:
    """The kind of circular scale that a column of text spells over half a turn of, if any."""
    if _are_clock_times(cells.drop_nulls()):
        return "time of day"
    if cells.n_unique() > _MOST_WORDS:
        return None
    spellings = _spellings(cells)
    for kind, fewest in _FEWEST_WORDS.items():
        for known, cycle in _worded_cycles(spellings, kind) if len(spellings) >= fewest else ():
            found = {cycle.words[word] for word in spellings if word in cycle.words}
            # A compass has no point for a calm, which is then a missing direction.
            is_spelt = len(found) >= fewest and len(spellings) - known <= (kind == "angle")
            if is_spelt and _widest_gap(sorted(found), cycle.period) < cycle.period / 2:
                return kind
    return None


def _widest_gap(positions: list[float], period: float) -> float:
    return float(np.diff(positions, append=positions[0] + period).max())


def _spellings(cells: pl.Series) -> list[str]:
    return sorted(cells.cast(pl.String).str.to_lowercase().drop_nulls().unique())


def _worded_cycles(spellings: list[str], kind: str) -> Iterator[tuple[int, Cycle]]:
    """The scale in each language, with how many of the spellings it knows."""
    for language in _LANGUAGES[kind]:
        names = language.split()
        step = PERIODS[kind] / len(names)
        words = {name.lower(): at * step for at, name in enumerate(names)}
        if kind != "angle":
            words = _abbreviations([*spellings, *(word[:3] for word in words)], words) | words
        yield sum(word in words for word in spellings), Cycle(kind, 0.0, False, tuple(names), words)


def _abbreviations(spellings: list[str], words: dict[str, float]) -> dict[str, float]:
    """The position of each spelling that starts exactly one of the words."""
    starts = {s: [at for w, at in words.items() if w.startswith(s.rstrip("."))] for s in spellings}
    return {spelling: found[0] for spelling, found in starts.items() if len(found) == 1}


def _are_clock_times(cells: pl.Series) -> bool:
    pattern = r"(?i)^(?:(?:[01]?\d|2[0-3]):[0-5]\d|24:00)(?::[0-5]\d(?:\.\d+)?)? ?(?:[ap]m)?$"
    return len(cells) > 0 and cells.cast(pl.String).str.contains(pattern).sum() >= 0.98 * len(cells)


def _hours(cells: pl.Series) -> pl.Series:
    """Clock times as hours since midnight, to the minute."""
    text = pl.first().cast(pl.String).str.to_lowercase()
    hour, minute = (text.str.extract(_CLOCK, group).cast(pl.Float64) for group in (1, 2))
    hour = (
        pl.when(text.str.ends_with("pm") & (hour < 12))
        .then(hour + 12)
        .when(text.str.ends_with("am") & (hour == 12))
        .then(0.0)
        .otherwise(hour)
    )
    return cells.to_frame().select(hour + minute / 60).to_series()
