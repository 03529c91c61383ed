"""What a column's name suggests about its values. The values must always agree."""

import re

import polars as pl

_STEMS = "user|cust|customer|client|member|person|patient|subject|resp|case|order|item|product|hh"
_CODE = re.compile(
    rf"^id\b|\b(?:ids?|uuid|guid|identifier|code|zip|zipcode|postcode|plz|fips|geoid|sku|isbn|ean"
    rf"|ssn|phone|telephone|(?:{_STEMS}|store|row|emp)id)(?: \d+)?$"
)
_SERIAL = re.compile(
    r"^(?:#|index|idx|row|rownames|obs|seqn|s n|sn|sno|unnamed 0|account|invoice|ticket|case"
    r"|customer|respondent|subject|participant|patient)$"
    r"|\b(?:nr|no|num|number|nummer|numero|key|ref|serial)$"
)
_PERSONAL = re.compile(
    r"\b(?:(?:tele|cell)?phone|tel|telefono?|mobile|cell|fax|msisdn|whatsapp|contact|card|cc|pan"
    r"|iban|ssn|sin|nin|nino|nhs|bsn|cpf|cpr|dni|nif|pesel|aadhaa?r|personnummer|passport"
    r"|social security|national insurance|(?:national|tax)(?= id\b| n))"
    r"(?: id)?(?: (?:number|num|no|nr|#))?(?: \d+)?$"
)
_CATEGORY = re.compile(
    r"\b(?:channel|region|type|kind|class|category|cat|group|segment|cluster|label|target|sex"
    r"|gender|occupation|job|race|ethnicity|religion|marital|marriage|status|country|state|province"
    r"|county|city|district|zone|site|store|branch|department|dept|industry|sector|brand|colou?r"
    r"|species|variety|cultivar|origin|language|method|mode|plan|team|batch|treatment|location)$"
)
_COUNT = re.compile(
    r"^n\b|\b(?:num|number|no of|count|cnt|total|qty|quantity|children|kids|siblings|rooms"
    r"|visits|purchases|orders|items|years|months|days|hours|times)\b"
)
_MEASURE = re.compile(
    r"\b(?:age|income|salary|price|cost|amount|spend|spending|sales|revenue|score|value|height"
    r"|weight|length|width|depth|size|area|distance|duration|temperature|temp|rate|percent"
    r"|population|dose|speed|balance|tenure|x|y|z)\b"
)
_YEAR = re.compile(
    r"(?:(?:fiscal|survey|reference|ref|calendar|time) )?(?:year|yr|jahr|année|annee|año|anno?"
    r"|period)"
)
_DATE = re.compile(
    r"\b(?:date|datum|timestamp|dob|born|joined|created|updated)\b(?: at| on)?$|^date\b"
)
_PERIOD = re.compile(r"year|yr|month|quarter|week|day|date|time|period|wave|round|visit|season")
_ENTITY = re.compile(
    r"\b(?:id|country|household|hh|person|participant|respondent|patient|subject|customer|client"
    r"|user|member|student|market|store|shop|site|station|company|firm)\b"
)
_ITEM = re.compile(r"\b(?:item|food|product|commodity|category|indicator|variable|question)\b")


def words_of(name: str) -> str:
    """A name as lower-case words: "CustomerID" and "customer_id" are both "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", name)
    return " ".join(re.findall(r"[^\W_]+|#", spaced.lower()))


def suggests_code(name: str) -> bool:
    """Whether the values are labels, however they are spread: an ID, a postcode."""
    return bool(_CODE.search(words_of(name)))


def suggests_serial(name: str) -> bool:
    """Whether the values are labels if each row has its own: an invoice number."""
    return suggests_code(name) or bool(_SERIAL.search(words_of(name)))


def suggests_personal(name: str) -> bool:
    """Whether long numbers would be phone, card or national numbers."""
    return bool(_PERSONAL.search(words_of(name)))


def suggests_category(name: str) -> bool:
    """Whether a few whole numbers would be codes without an order."""
    words = words_of(name)
    counted = _COUNT.search(words) or re.search(r"\b(?:per|by|in|to|of|from)\b", words)
    return suggests_code(name) or bool(
        _CATEGORY.search(words) and not counted and not _MEASURE.search(words)
    )


def suggests_count(name: str) -> bool:
    """Whether small whole numbers would be counts, not scores."""
    return bool(_COUNT.search(words_of(name)))


def suggests_measure(name: str) -> bool:
    """Whether the values are measurements, even if they run 1, 2, 3."""
    return suggests_count(name) or bool(_MEASURE.search(words_of(name)))


def suggests_year(name: str) -> bool:
    """Whether years would say when a row was observed, not when its subject was born or built."""
    return bool(_YEAR.fullmatch(words_of(name)))


def tells_time(column: pl.Series) -> bool:
    """Whether the column says when each row was observed."""
    return column.dtype.is_temporal() or bool(_PERIOD.fullmatch(words_of(column.name)))


def suggests_item(name: str) -> bool:
    """Whether the values would say what a line of a long table is about."""
    return bool(_ITEM.search(words_of(name)))


def suggests_entity(name: str) -> bool:
    """Whether the values would say whom a line of a long table is about."""
    return bool(_ENTITY.search(words_of(name))) and not suggests_item(name)


def suggests_unit(name: str) -> bool:
    """Whether the values would be the units of another column."""
    return words_of(name) in ("unit", "units", "currency")


def suggests_date(name: str) -> bool:
    """Whether large whole numbers would be dates."""
    return bool(_DATE.search(words_of(name))) and not suggests_measure(name)
