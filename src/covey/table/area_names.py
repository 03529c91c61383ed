"""Patterns for the names of countries and their groups, in lower case and with single spaces."""

import re


def _any_of(words: str) -> str:
    """A pattern for one of these comma-separated alternatives."""
    return "(?:" + "|".join(re.split(r",\s*", words.strip())) + ")"


_NATIONS = _any_of("""
    england, scotland, wales, england (?:and|&) wales, great britain, united kingdom, uk, u\\.k,
    ireland, france(?: métropolitaine| entière| de province)?, germany, deutschland, allemagne,
    alemania, bundesgebiet, austria, österreich, switzerland, schweiz, suisse, italy, italia,
    italie, italien, spain, españa, espagne, spanien, portugal, netherlands, nederland, belgium,
    belgië, belgique, belgien, denmark, danmark, sweden, sverige, riket, norway, norge, finland,
    suomi, koko maa, poland, polska, czechia, česko, česká republika, slovakia, slovensko, hungary,
    magyarország, romania, românia, bulgaria, croatia, hrvatska, greece, ελλάδα, turkey, türkiye,
    ukraine, україна, russia, russian federation, россия, российская федерация, frankreich,
    francia, united states(?: of america)?, usa?, u\\.s(?:\\.a)?, estados unidos, états-unis,
    canada, mexico, méxico, brazil, brasil, argentina, chile, colombia, peru, perú, china, chine,
    中国, japan, japon, 日本, south korea, 대한민국, india, inde, indien, indonesia, pakistan,
    bangladesh, philippines, viet ?nam, thailand, malaysia, iran, israel, saudi arabia, australia,
    new zealand, nigeria, kenya, ghana, uganda, tanzania, ethiopia, egypt, morocco, maroc,
    south africa, afghanistan, algeria, angola, armenia, azerbaijan, bahrain, belarus, benin,
    bhutan, bolivia, botswana, brunei, burkina faso, burundi, cambodia, cameroon, chad, costa rica,
    cuba, cyprus, ecuador, el salvador, estonia, fiji, gabon, guatemala, guinea, haiti, honduras,
    iceland, iraq, jamaica, kazakhstan, kuwait, kyrgyzstan, laos, latvia, lebanon, lesotho, liberia,
    libya, lithuania, luxembourg, madagascar, malawi, maldives, mali, malta, moldova, mongolia,
    mozambique, myanmar, namibia, nepal, nicaragua, niger, oman, panama, papua new guinea, paraguay,
    qatar, rwanda, samoa, senegal, serbia, sierra leone, singapore, slovenia, somalia, sri lanka,
    sudan, syria, taiwan, tajikistan, togo, tonga, tunisia, turkmenistan, uruguay, uzbekistan,
    vanuatu, venezuela, yemen, zambia, zimbabwe,
    national, nacional, nationwide, whole country, 全国, 全國, 전국
""")
NATION = f"^{_NATIONS}$"
"""Most countries, and words for a whole country."""
WORLD = r"^(?:world|welt|monde|mundo|mondo|wereld|мир|世界)$"

COUNTRY_HEADER = (
    r"(?i)(?:^|[\W_])(?:countr(?:y|ies)|nation|economy|land|staat"
    r"|pays|pa[ií]s|paese|страна)(?:[\W_]|$)"
)

_BLOCS = _any_of(r"""
    (?:eu|ue|ea|ez) ?-?\d\d, euro ?(?:area|zone|raum), (?:zone|zona) (?:del )?euro, european union,
    europäische union, union européenne, uni[oó]ne? europea, união europeia, europese unie,
    unia europejska, oecd(?: members)?, ocde,
    (?:high|low|(?:(?:low|lower|upper)[ -])?middle) income
""")
BLOC = rf"^{_BLOCS}(?:$| countries$| ?[-–(]| \d)"
"""Groups of countries whose names mean nothing else."""
MENTIONS_BLOC = rf"\b{_BLOCS}\b|\w (?:countries|economies)\b"

_CONTINENT = _any_of("""
    a[fm][eé]?ri[ck]as?, am[eé]rique, afrique, áfrica, asia, asie, asien, ásia, europ[ae],
    oc[eé]ani[ae], ozeanien, middle east, (?:nord|süd|latein)amerika, latinoamérica
""")
_QUALIFIER = _any_of(r"""
    (?:north|south|east|west)\w*, central\w*, middle, latin\w*, and, the, pacific, caribbean,
    baltics, caribe, caraïbes, d[eu]l?, l'\w+, et, y, el, und, nord, sud, norte, sur
""")
_GROUP_WORDS = _any_of(r"""
    (?:high|low|middle)[ -]income, countries, economies, small states, sub-?sahar\w+, subsahar\w+,
    oecd, european union, euro ?(?:area|zone), ida (?:total|only|blend), ibrd,
    demographic dividend, conflict[ -]affected, arab (?:world|states), länder, países, paesi
""")
_WORLD_BANK_CODES = _any_of("""
    wld, euu, emu, oed, arb, ceb, af[ew], ea[psr], ec[as], lac, lcn, mea, mna, nac, sas, ss[aft],
    [hlm]ic, [lu]mc, lmy, ib[dt], id[abx], ldc, hpc, fcs, lte, pre, pst, te[ac], tla, tmn, ts[as],
    [cop]ss
""")
REGION = (
    rf"\b{_GROUP_WORDS}\b|^(?:eu|ue|efta|asean|brics|g ?(?:7|20)|{_WORLD_BANK_CODES})$|{WORLD}"
    rf"|^(?:{_QUALIFIER}\W+)*{_CONTINENT}(?:\W+(?:{_QUALIFIER}|{_CONTINENT}))*(?: ?\(.*)?$"
)
"""Continents and other groups of countries. Outside a list of countries these may be anything."""
