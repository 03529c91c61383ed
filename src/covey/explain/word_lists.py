"""Words that no topic's name may hold."""

from covey.preprocessing.words import FUNCTION_WORDS

LINKING_WORDS = """
    a am an are be been being get gets got has have her his is its my our the their this was were
    your
"""
"""Those that a phrase may skip, as "lost luggage" does in "lost my luggage"."""

ENGLISH_STOP_WORDS = f"""
    {FUNCTION_WORDS}
    able above according across actually against ago almost alone along already although always
    among amp another anybody anymore anyone anything anyway anywhere around ask asked away back
    became become becomes behind below beside besides between beyond came cant come comes coming
    could didnt doesnt done down during eg either else enough especially etc every everybody
    everyone everything everywhere few find five four further gave give given gives go goes going
    gone gonna gotta guys hello hence herself hey hi himself however ie indeed instead isnt itself
    ive keep kind know known last later least less let lets like likely ll lol look looking looks
    lot lots made make makes making many may maybe might mine mostly must myself need needed needs
    neither never nevertheless next nobody none nothing nowhere often oh ok okay ones onto others
    otherwise ours ourselves per perhaps please pls plz possible put quite rather re rt said say
    saying says see seem seemed seems seen several shall show since somebody somehow someone
    something sometimes somewhere soon sure take taken takes taking tell th thank thanks thats
    theirs themselves therefore thing things think though thought three throughout thus thx together
    told took toward towards tried try trying two unless upon use used uses using ve wanna want
    wanted wants wasnt way well went whatever whats whenever whereas wherever whether whoever whole
    whose within without wont yeah yes yourself yourselves http https url www
    ah ain aint aren arent couldn couldnt didn doesn don hadn hasn hasnt haven havent isn shouldn
    shouldnt uh um wasn weren werent wouldn wouldnt
"""

OTHER_STOP_WORDS = (
    # German
    """
    ab aber alle allem allen aller allerdings alles als also am an andere anderen auch auf aus bei
    beim bereits bin bis bisher bitte da dabei damit dann darauf das dass dazu dem den denn der
    deren des dessen die dies diese diesem diesen dieser dieses doch dort drei du durch ein eine
    einem einen einer eines einmal er es etwa etwas für gab ganz gar gegen gegenüber geht gibt habe
    haben hat hatte hatten hier ich ihm ihn ihnen ihr ihre ihrem ihren ihrer im immer in ins ist ja
    jedoch jetzt kann kein keine kommt können konnte könnte laut man mehr mein meine meinen meinem
    meiner mich mir mit muss müssen nach nicht nichts noch nun nur ob oder ohne rund sagt sagte
    schon sehr sei seien sein seine seinem seinen seiner seit selbst sich sie sind so soll sollen
    sollte sondern sowie über um und uns unser unsere unter viel viele vom von vor während war wäre
    waren was wegen weil weiter weitere wenn wer werde werden wie wieder will wir wird wo worden
    wurde würde wurden zu zum zur zwar zwei zwischen
    """,
    # French
    """
    ai alors après au aussi autre aux avait avant avec avez avoir avons bien ça car ce cela ces cet
    cette chez comme dans de depuis des deux donc dont du elle elles en encore entre est et étaient
    était été être fait faire il ils je la le les leur leurs lui ma mais me même merci mes moi mon
    ne nos notre nous on ont ou où par pas peu peut plus pour quand que qui sa sans se ses si son
    sont sous suis sur tous tout toute toutes très trop un une vos votre vous
    """,
    # Spanish
    """
    al algo ante aquí así como con cuando de del desde donde dos el él ella ellos en entre era es
    esa ese eso esta está están este esto estoy fue gracias ha hace han hasta hay he la las le les
    lo los más me mi mis mucho muy nada ni no nos otra otro para pero por porque puede que qué se
    ser si sí sin sobre son su sus también te tengo tiene todo todos tu un una uno ya yo
    aunque cada cual cuanto estar estas estos mas menos mismo nuestra nuestro nunca otros quien
    siempre sido sino solo sólo tan tanto tener toda todas
    """,
    # Italian
    """
    ad agli al alla alle anche che chi ci come con da dal dalla degli dei del della delle di dopo
    due ed era essere gli grazie ha hanno ho il in la le lo loro ma mi mia mio molto ne nei nel
    nella non per perché più quando quello questa questo se si sono stata stato su sua sul sulla suo
    tra tutti tutto un una uno
    """,
    # Portuguese
    """
    ao aos as até com como da das de depois do dos ela ele eles em entre era essa esse esta está
    este eu foi há isso já mais mas me meu minha muito na não nas no nos obrigado os ou para pela
    pelo por quando que são se sem ser seu só sua também tem ter um uma você
    """,
    # Dutch
    """
    aan al als bij dan dat de deze die dit door een en er geen haar had heb hebben heeft het hij hun
    ik in is je kan maar me meer met mijn na naar niet nog nu of om ons ook op over te tot uit van
    veel voor was wat we wel werd wij worden wordt ze zeer zich zij zijn zo
    """,
    # Russian
    """
    а без бы был была были было быть в вам вас весь во вот все всё всегда всего всех вы где да даже
    для до его ее её если есть еще ещё же за здесь и из или им их к как какой когда которые который
    кто ли либо меня мне может можно мой мы на над надо нам нас не него нет ни никогда ничего но ну
    о об один он она они от очень по под после потому при про просто с сам свой себе себя со так
    также там твой тебе тебя тем то того тоже только том тот ты у уже чем что чтобы это этого этот я
    """,
)
"""A list applies only to texts in its language: "war" and "pain" are topics in English."""

OBSCENITY = (
    r"fuck|bullshit|wank|nigg[ae]|arschloch|schei(?:ss|ß)|\b(?:f+c?k+(?:ing?|ed)?|"
    r"(?:dumb|jack|smart)?(?:ass|arse)(?:es|holes?|hat)?|bastards?|bitch\w*|bloody|bollocks|"
    r"bugger\w*|cocks?|cocksuck\w*|crap(?:py|s)?|cunts?|(?:god?)?damn\w*|dammit|dicks?|dickheads?|"
    r"douche\w*|effing|fag(?:got)?s?|frea?[ck]+ing?|hell|idiots?|kikes?|morons?|piss\w*|pricks?|"
    r"puss(?:y|ies)|retard(?:ed|s)?|(?:dip|horse|bat)?shit\w*|slut\w*|spics?|stfu|suck(?:s|ed)?|tits|"
    r"twats?|whores?|wtf|arsch|fick(?:en|t)?|fotze|hure\w*|kacke|verdammt\w*|wichser|connard\w*|"
    r"encul\w+|merde|putain|salope|cabr[oó]n|coño|gilipollas|joder|mierda|pendej\w+|put[ao]s?|"
    r"cazzo|merda|stronz\w+|vaffanculo|caralho|porra|godverdomme|klootzak|kut)\b"
)
"""A pattern for text in lower case."""

BEFORE_A_PERSON = """
    mr mrs ms miss mx dr prof sir madam dear hi hello hey thanks regards sincerely cheers agent
    nurse named herr frau mme monsieur madame sr sra señor señora
"""

SPEAKING = "speak speaking spoke spoken talk talked talking chat chatted assigned escalated dealt"
"""Before "to" or "with", and then a person."""
DEEDS = """
    said says told tells asked asks helped replied reports reported explained promised answered
    wrote writes called complains complained
"""
MANNERS = "rude polite helpful unhelpful friendly kind lovely patient professional"
ROLES = """
    staff support service team crew customer client user caller agent manager driver courier doctor
    nurse teacher waiter waitress receptionist reception bank company police
"""
"""They speak and have manners, but are nobody's name."""

GERMAN_ARTICLES = """
    der die das den dem des ein eine einen einem einer kein keine keinen mein meine meinen meinem
    meiner im vom zum zur
"""
BEFORE_A_THING = f"""
    {GERMAN_ARTICLES} a an the my our your its their this in on into via
    le la les du un une el los las una il en het een
"""
"""A person's name seldom follows one of these."""

GIVEN_NAMES = """
    aaron abdul adam adrian ahmed aisha alan albert alex alexander alexandra ali alice alicia amanda
    amina amit amy ana andrea andreas andrew andy angela ann anna anne anthony antonio arthur ashley
    barbara ben benjamin betty bob brandon brenda brian bruce carl carlos carmen carol caroline
    catherine charles charlie charlotte chinedu chloe chris christina christine christopher claire
    claudia craig cynthia dan daniel dave david deborah debra dennis diana diane diego donald donna
    dorothy douglas edward elena elizabeth emeka emily emma eric eva fatima fernando francesco gary
    george giuseppe greg gregory hannah hans harry hassan heather helen henry ian ibrahim isabel
    ivan jacob james jamie jane janet jason javier jean jeff jeffrey jennifer jenny jeremy jerry
    jessica jim joan joe john jonathan jorge jose josé joseph josh joshua joyce juan judith judy
    julia julie justin karen karl kate katherine kathleen katie keith kelly ken kenneth kevin kim
    kimberly klaus kwame kyle larry laura lauren linda lisa lucas lucy luis luke marco margaret
    maria maría marie mario martha martin mary matt matthew megan melissa michael michelle miguel
    mike mohamed mohammed muhammad nancy natalie nathan ngozi nicholas nick nicole noah olga oliver
    olivia omar pablo pamela patricia patrick paul pedro peter philip pierre priya rachel rahul raj
    raymond rebecca richard robert roger ronald ruth ryan sam samantha samuel sandra sara sarah
    scott sean sharon shirley simon sofia sophia sophie stefan stephanie stephen steve steven susan
    teresa thomas tim timothy tom tony tyler victor vladimir walter wei william yusuf zachary
"""
"""Common ones that are no ordinary word, as Mark, Bill and Rose are."""

PEOPLE = """
    aisha amanda brian carlos chinedu elena fatima giuseppe hannah ivan jeff katie klaus kwame linda
    mohamed ngozi olga priya rahul steve wei yusuf garcia johnson kowalski murphy nguyen okafor
    patel schmidt tanaka adeyemi mwangi oluwaseun chipo xiaoling zhang hiroshi minjun venkatesh
    chatterjee lakshmi mehmet yilmaz agnieszka nowak dmytro petrov aoife gallagher bjorn virtanen
    rossi dubois hernandez oliveira siti haddad thompson walker brooks hoffmann jianguo yuxuan liu
"""
PLACES_AND_BRANDS = """
    africa amazon android boston brazil china christmas europe friday google london madrid nike
    paypal samsung toyota visa france nigeria mexico tokyo mumbai toronto california adobe facebook
    ikea lufthansa huawei siemens dropbox gmail ipad playstation october ramadan liverpool
"""
COMMON_NOUNS = """
    account bread delivery football garden hotel music price salad software ticket weather driver
    sister teacher woman painting human child player manager customer leader
"""
"""Examples of each, by which an encoder judges other words."""
