"""What Review knows of English words. A list made by `_terms` is looked up by term, one by `_words` as written."""

from __future__ import annotations

from functools import lru_cache

from memdesk.index.english import stem

# The words of a group count as its first.
_SYNONYMS = """
    child kid children, mother mum mom mama mummy mommy, father dad papa daddy, grandmother grandma granny gran nan,
    grandfather grandpa grandad granddad, spouse wife husband, manager boss, doctor gp physician, teacher tutor,
    supervisor supervise adviser advisor, colleague coworker co-worker, employee staff headcount, guest attendee,
    engineer developer, customer client, neighbour neighbor, landlord landlady, vet veterinarian, dog puppy, cat
    kitten, live reside resident move relocate base settle, marry wedding wed, date together, born birth birthday
    birthplace bday, graduate graduation, retire retirement, study student attend enrol enroll, work job employ
    employer employment, name call title rename nickname, earn salary wage income, pay payday paycheck, cost price
    fee charge, weigh weight, tall height, old age aged, due deadline, expire expiry expiration valid, renew
    renewal, start begin kick, end finish, fly flight, drive car vehicle, bike bicycle cycle, apartment flat, phone
    mobile smartphone, laptop notebook, holiday vacation pto, operation surgery, dose dosage, medicine medication
    meds, buy purchase, keep store save stash, retain retention, limit cap maximum max, minimum min, talk
    presentation, approve approval, require need mandatory compulsory, allow permit, like love enjoy adore fan,
    prefer preference favourite favorite, reply answer response, short brief concise terse, detailed verbose
    lengthy, casual informal, mistake error, film movie, photo picture, colour color, daily day, weekly week,
    monthly month, year annual yearly annually, hour hourly, night nightly, production prod, development dev,
    database db, repository repo, application app, configuration config, document doc documentation, directory
    folder, environment env, kubernetes k8s, postgresql postgres, javascript js, typescript ts, node node.js nodejs,
    laboratory lab, university uni college, phd doctoral doctorate, thesis dissertation, subscribe subscription,
    member membership, allergic allergy, licence license, own owner, lead leader head, incubate incubation, host
    hosting, meet meeting, lesson class, site website, arrive arrival deliver delivery, clear clearance, adopt
    adoption, track tracker, degree bsc msc bachelor, frontend ui, mortgage remortgage, volunteer voluntary, run
    running, smoke smoker, teach teaching, rent rental lease, pregnant pregnancy, compile build, write written,
    diagnose diagnosis, house home, internet broadband, latest newest, summary recap, deploy ship, choir chorus,
    participant patient, pharmacy chemist, rehearse rehearsal, generation gen, company firm, gym fitness, citizen
    citizenship naturalization, pound lb lbs, owe debt, computer pc, shoe footwear, insure insurer insurance, grey
    gray, source code codebase, depart departure, big biggest largest, avenue ave, road rd, sign signature, grave
    bury, bed bedtime, grade grader, grandchild grandkid, engage fiancée"""

# Several words that count as one.
PHRASES = {
    **dict.fromkeys(("grew up", "was raised", "was brought up"), "childhood"),
    **dict.fromkeys(("last name", "family name"), "surname"),
    **dict.fromkeys(("goes by", "go by", "known as"), "name"),
    **dict.fromkeys(
        ("give up", "gave up", "given up", "gives up", "decided against", "stepped down", "retired from"), "quit"
    ),
    **dict.fromkeys(("free of", "free from"), "without"),
    **dict.fromkeys(("was taken off", "been taken off", "came off", "come off"), "quit"),
    **dict.fromkeys(("taken over", "took over", "takes over"), "replaced"),
    **dict.fromkeys(("went up", "went down", "gone up", "gone down", "brought forward", "put back"), "changed"),
    **dict.fromkeys(("these days", "going forward", "from now on"), "now"),
    **dict.fromkeys(("switched off", "turned off"), "disabled"),
    **dict.fromkeys(("switched on", "turned on"), "enabled"),
    "goes to": "attends at",
    "cut out": "quit",
    "at least": "minimum",
    "at most": "maximum",
    "noon": "12:00",
    "midday": "12:00",
    "any more": "anymore",
    "a single": "1",
    "half an hour": "30 minutes",
    "about an hour": "1 hour",
    "ground floor": "0th floor",
    "pull request": "PR",
    "pull requests": "PR",
}

# Words that deny another: who dislikes a thing does not like it.
_OPPOSITES = """
    like dislike hate detest loathe, enable disable, allow forbid ban prohibit, require optional, able unable,
    include exclude, active inactive, soluble insoluble"""

# Only one word of a group holds of the same thing at a time.
_ALTERNATIVES = """
    red orange yellow green blue purple pink brown black white grey gray silver navy teal,
    vegan vegetarian pescatarian omnivore, single marry divorce widow engage, tab space, dark light, metric imperial,
    celsius fahrenheit, left-handed right-handed, morning afternoon evening,
    short detailed, formal casual, public private, full-time part-time, remote hybrid onsite on-site,
    manual automatic, beginner intermediate advanced fluent, introvert extrovert, rent own, open close,
    tea coffee, window aisle, north south east west, male female"""

# Statements that each have another word of a group are about different things.
_CONTRASTS = """
    start end, minimum limit, read write, input output, upload download, import export, open close, depart arrive,
    buy sell, production staging development test, left right, front back, upper lower, indoor outdoor, weekday
    weekend, morning afternoon evening night, breakfast lunch dinner, height width depth, born childhood die"""

_LONGEST_STEM = 7  # longer stems are cut to this, so that "insulated" meets "insulation"


def _groups(text: str) -> list[list[str]]:
    return [group.split() for group in text.split(",")]


def _short_stem(word: str) -> str:
    if not (word.isalpha() and word.isascii()):
        return word
    cut = stem(word)
    return (cut.removesuffix("er") if len(cut) > len("paper") else cut)[:_LONGEST_STEM]  # a roofer roofs


_SAME_AS = {_short_stem(word): _short_stem(group[0]) for group in _groups(_SYNONYMS) for word in group}


@lru_cache(65536)
def term_of(word: str) -> str:
    """The term that a word in lower case shares with its other forms and its synonyms."""
    cut = _short_stem(word)
    return _SAME_AS.get(cut, cut)


def _terms(words: str) -> frozenset[str]:
    return frozenset(map(term_of, words.split()))


def _words(words: str) -> frozenset[str]:
    return frozenset(words.split())


OPPOSITE_OF = {term_of(word): term_of(group[0]) for group in _groups(_OPPOSITES) for word in group[1:]}
ALTERNATIVES = {term_of(word): number for number, group in enumerate(_groups(_ALTERNATIVES)) for word in group}

CONTRASTS = {term_of(word): number for number, group in enumerate(_groups(_CONTRASTS)) for word in group}

# A word that answers a question without naming it: "vegan" is a diet.
ANSWERS = dict.fromkeys(_words("vegan vegetarian pescatarian omnivore"), "diet")
ANSWERS |= dict.fromkeys(_words("single married divorced widowed engaged"), "marital")

USER = _words("user users i me my mine myself we our us")
COPULAS = _words("is are am was were be been")
AUXILIARIES = COPULAS | _words("has have had does do did can could will would should must may might shall")
PLACE_PREPOSITIONS = _words("in at on under into inside near outside behind aboard to")
DENIALS = _words(
    "not no never cannot neither nor without none nobody avoid avoids stop rejects refuses lacks instead rather"
)
# Each denies what follows it, and says that it once held.
ENDINGS = _words(
    """quit quits stopped cancelled canceled dropped abandoned ditched sold left removed deleted discontinued resigned
    scrapped revoked paused suspended withdrawn withdrew ended lapsed shelved"""
)
# They say that something has changed.
CHANGES = _words(
    """now nowadays anymore longer instead switched switching changed moved moving relocated transferred upgraded
    downgraded migrated renamed replaced replaces rebooked rescheduled postponed pushed extended raised increased
    reduced lowered cut bumped updated shifted swapped traded became promoted doubled halved grown grew turned
    revised corrected correction actually decided slipped deferred delayed rebranded ported porting converted
    shortened expanded rolled"""
)
ADVERBS = _words("now only also still always never usually often currently just already no longer mostly")
# A sentence that starts with one of these is an instruction, and has no subject.
ORDERS = _words(
    """always use do buy write look go send keep put ask call book save store run add make set give take tell show check
    address reply answer remind treat pin wrap format deploy push pay order schedule target install build cite"""
)
ADDITIONS = _words("also too another additionally extra")
TOTALS = _words("only sole solely exclusively all every always")
# With these, a sentence does not say what is so.
DOUBTS = _words("if maybe perhaps might could would whether unless considering hopes wishes e.g example")
WISHES = _words("want wants hope hoping dream dreams")
PAST = _words("was were did had")
# In the past tense, these say what was so. Other verbs say what came to be: "we set the limit to 5".
STATES = _terms("was were had live work use like own")
# They carry no subject matter, so two sentences that differ in them may be about the same thing.
LIGHT = _terms(
    """use get go run make take put set come sit stay say yet really current currently entire whole still already
    completely fully exactly roughly approximately around usually please longer anymore nowadays instead rather
    every always never new per since via mr mrs ms dr prof professor version mid without cannot actually must
    solely exclusively"""
)

# Who or what a sentence is about, where its wording is otherwise alike.
RELATIVES = _terms(
    """mother father parent sister brother sibling son daughter spouse partner boyfriend girlfriend fiance grandmother
    grandfather grandparent grandson granddaughter aunt uncle cousin niece nephew godson goddaughter friend
    neighbour colleague roommate flatmate"""
)
# One can have several of these, so two different ones do not disagree.
SEVERAL = (RELATIVES - _terms("mother father spouse partner boyfriend girlfriend fiance")) | _terms(
    "like visit speak know allergic interest hobby play read watch listen learn child member support accept include"
)
# These have one place at a time, so two places disagree.
ONE_PLACE = _terms(
    "live keep locate host park venue hold meet born childhood deploy belong put major sit desk address headquarter"
)
# These have one answer at a time, so two answers disagree.
ONE_ANSWER = (ONE_PLACE - _terms("hold")) | _terms(
    "weigh tall earn owe work name marry drive study report bank own lead manage supervisor default"
)
HOLDS_A_ROLE = _words("leads manages chairs heads captains directs coaches supervises")
# They happen once, so two dates for one of them disagree.
HAPPEN_ONCE = _terms(
    "born marry graduate die founded build buy join start retire adopt hire childhood open publish launch diagnose"
)
# A subject with one of these has one value, also where that is an ordinary word.
ATTRIBUTES = _terms(
    """name colour style branch mode language editor shell os format type size status state default prefer primary main
    current theme role occupation profession job nationality timezone level backend framework provider method unit"""
)
# "Note: x" and "Note: y" both hold.
LABELS_OF_LISTS = _terms(
    "note todo example why reason tip warning see source fix issue problem solution result step add update apply"
)

NUMBER_WORDS = {
    word: number
    for number, word in enumerate(
        """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen
        seventeen eighteen nineteen twenty""".split()  # noqa: SIM905
    )
} | {"thirty": 30, "forty": 40, "fifty": 50, "sixty": 60, "seventy": 70, "eighty": 80, "ninety": 90}
NUMBER_WORDS |= {"once": 1, "twice": 2, "dozen": 12}
ORDINALS = {
    word: number
    for number, word in enumerate("first second third fourth fifth sixth seventh eighth ninth tenth".split(), 1)  # noqa: SIM905
}
WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
SEASONS = ("spring", "summer", "autumn", "winter")
SECONDS_IN = {"second": 1, "sec": 1, "minute": 60, "min": 60, "hour": 3600, "hr": 3600}
SECONDS_IN |= {"day": 86_400, "week": 604_800, "month": 2_628_000, "year": 31_536_000}
# Terms of ordinary words, which a capital letter does not make a name.
KNOWN = frozenset(_SAME_AS.values()) | ONE_ANSWER | ATTRIBUTES | RELATIVES | LIGHT | ALTERNATIVES.keys()
PREFER = term_of("prefer")
