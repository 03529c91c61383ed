"""What a column's name suggests about its values. The values must always agree."""

import re
from functools import lru_cache

import polars as pl

from covey.table.column_names import split_code

_STEMS = "user|cust|customer|client|member|person|patient|subject|resp|case|order|item|product|hh"
_CODE = re.compile(
    rf"^id\b|\b(?:ids?|uuid|guid|identifier|(?<!of )code|zip|zipcode|postcode|plz|fips|geoid|sku"
    rf"|isbn|ean|ssn|phone|telephone|(?:{_STEMS}|store|row|emp)id)(?: \d+)?$"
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
_CODE_WORD = re.compile(
    r"\b(?:id|code|cod|c[oó]digo|codice|kode?|koodi|код|kennziffer)\b"
    r"|(?:[a-z]{3}(?<!bar)(?<!en)code|schl(?:ü|ue)ssel|コード|代码|代碼|코드|编号|番号|번호)$"
)
_NUMBER_WORD = re.compile(
    r"(?:number|nummer|numm?er|nr|\bno|(?:order|invoice)n(?:o|um)|#)$|^(?:nr|n[°º]|номер)\b"
)
_PLACE = re.compile(
    r"\b(?:area|branch|store|shop|office|site|outlet|agency|region|district|county|municipality"
    r"|country|state|province|city|zone|dept|department|filiale?|sucursal|agence|agencia|tienda"
    r"|loja|magasin|gemeinde|kommune?|commune|comune|municipio|kreis|bezirk)\b"
)
_PERIODS = "year|yr|quarter|qtr|month|week|period|jahr|quartal|monat|trimestre|mes|mois|año|année"
_PERIOD_CODE = re.compile(
    rf"(?:{_PERIODS}) ?(?:id|code|key)|(?:id|code|cod) (?:{_PERIODS})|qtr|quartal|trimestre"
)
_ORIGIN = re.compile(
    r"birth|born|\byob\b|buil[td]|found|model|vintage|geb|baujahr|jahrgang|naiss|nac|nasc|constr"
)
_SURVEY_TOOL = re.compile(
    r"response ?id|duration in seconds|location ?l(?:at|ong)itude|distribution ?channel"
    r"|user ?language|recipient .*|q (?:recaptcha|relevant ?id|total ?duration|ballot).*"
    r"|.* (?:first click|last click|page submit|click count)|collector id|last ?page|max ?page"
    r"|start ?language|submit ?date|interview ?time|group ?time ?\d+|time (?:sum|rsi)"
    r"|submission time|gps (?:latitude|longitude|altitude|precision)"
)
_PARADATA = re.compile(
    r"status|progress|finished|seed|(?:start|end|recorded) ?date|ip ?address|(?:survey )?duration"
    r"(?: \w+)?|time (?:taken|spent)(?: \w+)?|dauer|durée|duración"
)


@lru_cache(maxsize=2**14)
def words_of(name: str) -> str:
    """A name as lower-case words: "CustomerID" and "customer_id" are both "customer id"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", split_code(name)[0])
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


def mentions_code(name: str) -> bool:
    """Whether a word of the name, in one of several languages, says that it is a code."""
    words = words_of(name)
    counted = re.search(r"\b(?:per|by|in|of|lines?|size|score|rate)\b", words)
    return bool(_CODE_WORD.search(words)) and not (counted or suggests_count(name))


def mentions_number(name: str) -> bool:
    """Whether the name would suit a serial number, even run together as in "ORDERNUMBER"."""
    words = words_of(name)
    return bool(_NUMBER_WORD.search(words)) and not re.search(r"\b(?:of|de|di)\b", words)


def suggests_place(name: str) -> bool:
    """Whether codes would stand for places or branches."""
    words = words_of(name)
    return bool(_PLACE.search(words)) and (mentions_code(name) or " " not in words)


def suggests_period_code(name: str) -> bool:
    """Whether numbers would label periods: a quarter's id, a year's code."""
    return bool(_PERIOD_CODE.fullmatch(words_of(name)))


def suggests_origin(name: str) -> bool:
    """Whether years would say when a row's subject was born or built, and so give its age."""
    return bool(_ORIGIN.search(words_of(name)))


def suggests_survey_tool(name: str) -> bool:
    """Whether survey tools, and little else, add a column of this name to their exports."""
    return bool(_SURVEY_TOOL.fullmatch(words_of(name)))


def suggests_paradata(name: str) -> bool:
    """Whether, in a survey tool's export, the column would be about the response itself."""
    return bool(_PARADATA.fullmatch(words_of(name)))
