"""Order the answers of a rating scale by their parts: intensifier, negation and base word.

An answer's rank is the polarity of its base word times the strength of its intensifier, as in
lexicon-based sentiment analysis (Taboada et al., 2011). The words are English, German, French,
Spanish, Italian, Portuguese and Dutch, in lower case and without accents.
"""

import re
import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

_INTENSIFIERS = {
    0.2: "barely|hardly|kaum",
    0.3: "slightly|a little(?: bit)?|a bit|mildly|ein (?:wenig|bisschen)|un peu|legerement"
    "|un poco?|un po|um pouco|ligeramente|(?:een )?beetje",
    0.5: "somewhat|partly|partially|tend to|probably|to some extent|eher|etwas|plutot|algo"
    "|mas bien|parcialmente|in parte|enigszins|eerder",
    0.6: "moderately|massig|moyennement|moderadamente|moderatamente|redelijk",
    0.7: "fairly|rather|pretty|ziemlich|assez|abbastanza|piuttosto|tamelijk",
    0.8: "quite|mostly|largely|uberwiegend|weitgehend|bastante",
    0.9: "almost|nearly|fast(?= (?:nie|immer))|presque|casi|quasi|quase|bijna",
    1.2: "quite a (?:bit|lot)",
    1.3: "much|a lot|viel|beaucoup|mucho|veel",
    1.5: "very much|very|strongly|highly|really|too|a great deal|greatly|sehr|stark|tres|fortement"
    "|muy|molto|muito|zeer|heel(?: erg)?|erg",
    1.8: "very strongly|extremely|ausserst|extremement|extremadamente|estremamente|extremamente"
    "|moltissimo|uiterst",
    1.9: "completely|totally|entirely|fully|absolutely|definitely|at all|voll(?: und ganz)?|vollig"
    "|vollkommen|uberhaupt|gar|tout a fait|du tout|totalement|completement|totalmente"
    "|completamente|plenamente|del tutto|helemaal|volledig",
}
_NEGATIONS = {
    -0.4: "not so|weniger|wenig|peu|poco|pouco|weinig",
    -0.9: "not|no|non|less|nicht|nein|pas|nao|niet",
    -1.9: "nada|per (?:niente|nulla)",
}
_NOT_VERY = -0.4
_NEGATIVE_PREFIXES = ("un", "dis", "in", "im", "ir", "il", "des", "on", "me")
_FILLER = "i|am|do|yes|more|ich|je|suis|d|de|en|in|estoy|sono|mee"
_NEUTRAL = re.compile(
    r"neutral[e]?|neutr[aeo]|neutraal|undecided|unsure|uncertain|neither.*|weder .+"
    r"|(?:(?:ni|ne|nem|noch) .+){2}"
    r"|(?:about |stayed )?the same|no change|(?:just |about )+right|might or might not|maybe"
    r"|teils teils|unentschieden|indiff?erente?|indecis[oa]?|nao concordo nem discordo"
)
# Each family gives the polarity of its base words. Gaps leave room for their intensified forms.
_FAMILIES: tuple[dict[float, str], ...] = (
    {
        -5: "never|nie(?:mals)?|jamais|nunca|mai|nooit",
        -4.5: "ever",
        -2: "rarely|seldom|infrequently|selten|rarement|raramente|rara vez|pocas veces|zelden",
        -0.5: "occasionally|once (?:in )?a while|gelegentlich|occasionnellement|ocasionalmente",
        0: "sometimes|some of the time|manchmal|parfois|quelquefois|(?:a|algunas) veces|a volte"
        "|qualche volta|as vezes|soms",
        0.5: "(?:about )?half (?:of )?the time",
        1: "regularly|regelmassig|regulierement|regelmatig",
        2: "often|frequently|oft|haufig|souvent|frequemment|a menudo|fre[cq]uentemente"
        "|con frecuencia|spesso|vaak",
        4: "usually|most of the time|meistens|meestal",
        5: "always|all (?:of )?the time|immer|toujours|siempre|sempre|altijd",
    },
    {
        -5: "none",
        -2: "vlow",
        -1: "low|niedrig|gering|faible|bas(?:se)?|baj[oa]|bass[oa]|baix[oa]|laag",
        -0.1: "lower middle",
        0: "medium|med|mid|middle|moderate|normal|average|mittel|moyen(?:ne)?|medi[oa]|gemiddeld",
        0.1: "upper middle",
        1: "high|hoch|elevee?|haute?|alt[oa]|hoog",
        2: "vhigh",
        5: "critical|extreme",
    },
    {
        -3: "terrible|awful|pessim[oa]|pesim[oa]",
        -1: "poor(?:ly)?|bad(?:ly)?|schlecht|mauvaise?|mal[oa]?|scars[oa]|ruim|mau|slecht",
        -0.2: "below average",
        -0.1: "fair|passable|regular|matig",
        0: "average|ok|okay|acceptable|mittel(?:massig)?|moyen(?:ne)?",
        0.1: "above average",
        1: "good|well|gut|bon(?:ne)?|bien|buen[oa]|buon[oa]|bom|boa|goed",
        3: "excellente?|excelente|eccellente|ausgezeichnet|ott?im[oa]|uitstekend",
        4: "outstanding",
    },
    {-5: "none|absent", -3: "minimal", -1: "mild", 0: "moderate", 1: "severe"},
    {
        -3: "tiny",
        -1: "small|klein|petite?|pequen[oa]|piccol[oa]",
        0: "medium|med|mittel|moyen(?:ne)?|median[oa]|medi[oa]",
        1: "large|big|gross|grande?|groot",
        3: "extra large|huge",
    },
    {-1: "difficult|hard|schwer|schwierig|diff?icile?|moeilijk", 1: "easy|leicht|einfach|facile?"},
    {-1: "negati(?:ve?|f|v[oa])", 1: "positi(?:ve?|f|v[oa])"},
    {-1: "opposed?|against", 1: "support|favou?r"},
    {-1: "worse|schlechter|pire|peor", 1: "better|besser|mieux|mejor"},
    {-1: "decreased?|lower", 1: "increased?|higher"},
    {-1: "discordo|lehne ab", 1: "concordo|stimme zu"},
    {-1: "liberal", 0: "moderate", 1: "conservative"},
    {-1: "weak", 0: "moderate", 1: "strong"},
    {-1: "false", 1: "true"},
    *(
        {at + 1.0: step for at, step in enumerate(steps.split())}
        for steps in (
            "never rarely yearly quarterly monthly fortnightly weekly daily",
            "xs s m l xl xxl",
            "beginner|novice intermediate advanced expert",
            "bronze silver gold platinum",
        )
    ),
)
_LOWEST = -9.0
_LONGEST_ANSWER = 80

_FACTORS = [*_INTENSIFIERS, *_NEGATIONS]
# The lookahead finds every modifier that starts at a word, so that the longest can be taken.
_MODIFIERS = re.compile(
    r"\b" + "".join(rf"(?=({words})\b|)" for words in (_INTENSIFIERS | _NEGATIONS).values())
)


class _Answer(NamedTuple):
    base: str
    factor: float
    """By which its modifiers multiply the base word's polarity. 0 for a neutral answer."""
    is_graded: bool = False


def word_ranks(answers: Sequence[str]) -> list[float] | None:
    """The rank of each of these distinct answers, or None if they are not the steps of a scale."""
    if max(map(len, answers)) > _LONGEST_ANSWER:
        return None
    parsed = [_parse(answer) for answer in answers]
    for ranks in (
        _ranks_in_family(parsed),
        _ranks_in_family(_without_shared_words(parsed)),
        _ranks_of_one_base(parsed),
    ):
        if ranks and len(set(ranks)) == len(ranks):
            return ranks
    return None


def _parse(answer: str) -> _Answer:
    """Split an answer into its base word and the factor of its modifiers."""
    text = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", answer.casefold()))
    text = re.sub(r"[\s_,/'’-]+", " ", re.sub(r"n['’]t\b", " not", text)).strip()
    if _NEUTRAL.fullmatch(text):
        return _Answer("", 0)
    factors, rest, at = [], [], 0
    for match in _MODIFIERS.finditer(text):
        words, factor = max(zip(match.groups(""), _FACTORS, strict=True), key=lambda m: len(m[0]))
        if words and match.start() >= at:
            factors.append(factor)
            rest.append(text[at : match.start()])
            at = match.start() + len(words)
    base = " ".join(w for w in " ".join([*rest, text[at:]]).split() if not re.fullmatch(_FILLER, w))
    if (combined := _combined(factors)) is None:
        return _Answer(text, 1)
    return _Answer(base, combined, combined not in (1, -0.9))


def _combined(factors: list[float]) -> float | None:
    """The factor of at most one intensifier and one negation, in the order of their words."""
    if len(factors) < 2:
        return factors[0] if factors else 1
    if len(factors) > 2 or factors[0] * factors[1] > 0:
        return None
    # "Not very" is milder than "not", but "not at all" and "definitely not" are stronger.
    return _NOT_VERY if factors[0] < 0 and 1 < factors[1] < 1.9 else -max(factors)


def _ranks_in_family(answers: list[_Answer]) -> list[float] | None:
    """Rank answers whose base words are all of one known family, such as never to always."""
    for family in _FAMILIES:
        ranks = []
        for base, factor, _ in answers:
            if not base and factor <= 0:
                ranks.append(_LOWEST if factor else 0.0)
                continue
            polarity = next((p for p, words in family.items() if re.fullmatch(words, base)), None)
            if polarity is None:
                break
            # "Hardly ever" is the one phrase in which "ever" is an answer.
            ranks.append(polarity if base == "ever" else polarity * factor)
        else:
            return ranks if any(answer.base for answer in answers) else None
    return None


def _without_shared_words(answers: list[_Answer]) -> list[_Answer]:
    """The answers without words that all have, as "risk" in "low risk" and "high risk"."""
    bases = [answer.base.split() for answer in answers]
    shared = {word for base in bases for word in base if all(word in b for b in bases if b)}
    return [
        answer._replace(base=" ".join(word for word in base if word not in shared))
        for answer, base in zip(answers, bases, strict=True)
    ]


def _ranks_of_one_base(answers: list[_Answer]) -> list[float] | None:
    """Rank the degrees of any one word and of its opposite, such as unclear and very clear."""
    stem = min((answer.base for answer in answers if answer.base), key=len, default="")
    polarities = {prefix + stem: -1 for prefix in _NEGATIVE_PREFIXES} | {"": 1, stem: 1}
    has_middle = bool(stem) and any(not answer.factor for answer in answers)
    is_scale = has_middle or any(answer.is_graded for answer in answers)
    if not is_scale or any(answer.base not in polarities for answer in answers):
        return None
    return [polarities[answer.base] * answer.factor for answer in answers]
