"""Rating scales are ordered by the parts of their answers."""

import random

import pytest

from covey.table.infer_categories import scale_order

SCALES = """never|rarely|sometimes|very frequently
hardly ever|not very often|sometimes|fairly often|extremely often|almost always|always
never|almost never|very rarely|seldom|occasionally|often|usually|all the time
completely disagree|strongly disagree|disagree|tend to disagree|neutral|slightly agree|agree
disagree strongly|disagree a little|neither agree nor disagree|agree a little|agree strongly
i don't agree at all|i do not agree|i somewhat agree|i fully agree
not at all worried|not too worried|somewhat worried|worried|very worried
very unfamiliar|somewhat unfamiliar|somewhat familiar|extremely familiar
ineffective|neutral|effective
not at all|a little|moderately|quite a bit|very much|extremely
definitely not|probably not|might or might not|probably yes|definitely yes
much less likely|somewhat less likely|no change|somewhat more likely|much more likely
much worse|a little worse|about the same|better|much better
very low risk|low risk|medium risk|high risk
low income|lower middle income|upper middle income|high income
no|low|normal|very_high
terrible|very poor|poor|fair|good|very good|excellent
none|mild|moderate|severe|very severe
xs|s|m|l|xl
stimme überhaupt nicht zu|stimme eher nicht zu|teils/teils|stimme eher zu|stimme voll und ganz zu
sehr unzufrieden|eher unzufrieden|weder noch|zufrieden|sehr zufrieden
nie|fast nie|selten|manchmal|häufig|sehr oft|immer
pas du tout d’accord|plutôt pas d'accord|plutôt d'accord|tout à fait d'accord
très insatisfait|peu satisfait|assez satisfait|très satisfait
totalmente en desacuerdo|en desacuerdo|ni de acuerdo ni en desacuerdo|de acuerdo|muy de acuerdo
nada importante|poco importante|bastante importante|muy importante
nunca|casi nunca|a veces|casi siempre|siempre
per niente|poco|abbastanza|molto
discordo totalmente|discordo|não concordo nem discordo|concordo|concordo totalmente
helemaal mee oneens|mee oneens|neutraal|mee eens|helemaal mee eens"""

CATEGORIES = """red|dark red|very dark blue
yes|no|maybe
male|female|neutral
very cheap|slightly salty|extremely loud
smoker|non-smoker|former smoker
door|indoor|outdoor
de|en|in
no|ne|so
often|frequently|never
very good|good|other
low|high|no answer given"""


@pytest.mark.parametrize("scale", SCALES.splitlines())
def test_a_scale_is_ordered(scale):
    steps = scale.split("|")
    shuffled = random.Random(0).sample(steps, len(steps))
    assert [shuffled[at] for at in scale_order(shuffled)] == steps


@pytest.mark.parametrize("words", CATEGORIES.splitlines())
def test_categories_have_no_order(words):
    assert scale_order(words.split("|")) is None
