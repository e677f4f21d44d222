"""Finding a sentence's verb, what it denies and which place it names, from endings and lists of words."""

from __future__ import annotations

from itertools import pairwise, takewhile

from memdesk.index.english import irregular_past
from memdesk.text.statements import vocabulary
from memdesk.text.statements.tokens import Sort, Token

LINKS = vocabulary.COPULAS | {":", "="}
ENDED = Token(Sort.SMALL, "quit", "quit", "quit")  # stands for any word that says that something is over
_NOTHING = Token(Sort.SMALL, "", "", "")
_LONGEST_SUBJECT, _LONGEST_PLACE = 9, 7
_ENDS_A_CLAUSE = frozenset((",", ";", "(", ")", "—", " - ", ":", "but", "and", "because", "so", "since", "anymore"))
_DEFINITE = frozenset(("the", "my", "our", "his", "her", "their"))
_ARTICLES = _DEFINITE | {"a", "an", "all", "any", "each"}
_NEVER_BEFORE_AN_ENDING = _DEFINITE | vocabulary.DENIALS | {"'s", "a", "to"}
_STARTS_AN_ORDER = (vocabulary.DENIALS | vocabulary.CHANGES | vocabulary.ENDINGS | vocabulary.ORDERS) - {"now"}
_MAY_DENY = vocabulary.DENIALS | {ENDED.word, "off", "from", "over"}


def with_first_word_settled(tokens: list[Token]) -> list[Token]:
    """Any first word has a capital, so take it for a name only if it is no known word and acts as a subject."""
    first, *rest = tokens
    if first.word == "a":
        return rest
    if first.sort is not Sort.NAME or not (first.written.istitle() and first.written.replace("-", "").isalpha()):
        return tokens
    following = next((token for token in rest if token.sort is not Sort.NAME), _NOTHING)
    is_plural = first.word.endswith("s") and following.word in ("are", "were", "have")
    acts_as_subject = following.word in ("'s", "and") or following.word in vocabulary.ADVERBS or _is_verb(following)
    is_verb = first.word in _STARTS_AN_ORDER or is_past_form(first)
    is_name = acts_as_subject and not (is_plural or is_verb or first.term in vocabulary.KNOWN or following.word == ":")
    return tokens if is_name else [first._replace(sort=Sort.WORD), *rest]


def with_endings_marked(tokens: list[Token]) -> list[Token]:
    """Put ENDED for each word that ends something, as in "left the choir" but not in "her left knee"."""

    def ends(before: Token, token: Token) -> bool:
        is_kept = token.word == "left" and before.word in vocabulary.COPULAS
        return token.word in vocabulary.ENDINGS and before.word not in _NEVER_BEFORE_AN_ENDING and not is_kept

    return [ENDED if ends(before, token) else token for before, token in pairwise([_NOTHING, *tokens])]


def is_past_form(token: Token) -> bool:
    if token.word.endswith("ed") and not token.word.endswith("eed"):
        return len(token.word) > (3 if token.written.islower() else 5)  # not "bed", "Fred" or "Ahmed"
    return token.word in vocabulary.PAST or irregular_past(token.word)


def _is_verb(token: Token) -> bool:
    if token.sort is Sort.SMALL:
        return token.word in vocabulary.AUXILIARIES or token.word in LINKS or token is ENDED
    is_present = token.word.endswith("s") and not token.word.endswith(("ss", "us", "is"))
    return token.sort is Sort.WORD and (is_present or token.word == "cannot" or is_past_form(token))


def _is_verb_after(before: Token, token: Token) -> bool:
    if before.sort is Sort.SMALL:
        return before.word == "user" and _is_verb(token)
    if before.sort is Sort.NUMBER and before.written[0].isdigit() and token.word.endswith("s"):
        return before.measure == "version"  # "88 characters", but "Redis 7.2 runs"
    follows_a_plural = before.sort is Sort.WORD and before.word.endswith("s") and token.sort is Sort.WORD
    return follows_a_plural or token.word in ("need", "require", "use", "make") or _is_verb(token)


def verb_in(tokens: list[Token]) -> int:
    """The index of the verb, at which the subject ends. It is 0 for an instruction, or a note without a subject."""
    start = tokens[: _LONGEST_SUBJECT + 1]
    if tokens[0].word in ("i", "we"):
        return 1
    has_an_object = tokens[0].sort is Sort.WORD and any(token.word in _ARTICLES for token in tokens[1:2])
    if (has_an_object or tokens[0].word in _STARTS_AN_ORDER) and not any(token.word in LINKS for token in tokens[:4]):
        return 0
    auxiliary_at = next((at for at, token in enumerate(start) if token.sort is Sort.SMALL and _is_verb(token)), None)
    before = tokens[0]
    for at, token in enumerate(start[1:auxiliary_at], 1):
        if token.word in vocabulary.ADVERBS:
            continue
        follows_a_person = (before.sort is Sort.NAME and before is tokens[0]) or before.word == "user"
        follows_a_label = at == 2 and before.sort is Sort.NUMBER and not _is_verb(tokens[0])  # "Sample 4 weighs"
        is_verb = _is_verb(token) if follows_a_label else _is_verb_after(before, token)
        if is_verb and (auxiliary_at is None or (follows_a_person and at + 1 < auxiliary_at)):
            return at
        before = token
    is_only_a_label = len(tokens) == 2 and tokens[1].sort is Sort.NUMBER  # "Sample 4"
    return auxiliary_at or (len(tokens) if is_only_a_label else 0)


def answers_first(tokens: list[Token], verb: int, tells_a_change: bool) -> bool:
    """Whether what comes first is the answer and not the subject: "Ana is the tech lead", "Friday is bin day"."""
    sorts = {token.sort for token in tokens[:verb] if token.is_content or token.sort is Sort.SMALL}
    if not sorts or Sort.WORD in sorts or Sort.SMALL in sorts:
        return False
    rest = [token.word for token in tokens[verb : verb + 6] if token.word != "now"] or [""]
    is_definite = len(rest) > 2 and (rest[1] in _DEFINITE or rest[1] == "user" or rest[2] == "'s")
    is_role = rest[0] == "is" and (is_definite or sorts == {Sort.DATE})
    took_over = tells_a_change and ("as" in rest or rest[0] == "replaced")
    return is_role or took_over or rest[0] in vocabulary.HOLDS_A_ROLE


def denied_in(tokens: list[Token], tells_a_change: bool) -> set[str]:
    """The terms from a denial to the end of its clause."""
    denied, is_denying = set[str](), False
    if not any(token.word in _MAY_DENY or token.is_opposite for token in tokens):
        return denied
    if any(token.word == "until" for token in tokens):  # "not until May" gives a date
        return denied
    prefers = any(token.term == vocabulary.PREFER for token in tokens)
    for before, token in pairwise([_NOTHING, *tokens]):
        if token.word == "because" or (token.word == "avoid" and before.word == "to"):
            break  # a reason follows, and no longer the claim
        if before.word in vocabulary.COPULAS and (token.word == "off" or token.is_opposite or token is ENDED):
            return {each.term for each in tokens if each.is_content}  # "the trip is off" denies its subject
        is_passed_over = (token.word == "from" and tells_a_change) or (token.word == "over" and prefers)
        if token.word in vocabulary.DENIALS or token is ENDED or is_passed_over:
            is_denying = True
        elif token.word in _ENDS_A_CLAUSE or (tells_a_change and token.word == "to" and denied):
            is_denying = False
        elif token.is_opposite:
            is_denying = not is_denying
        if is_denying and token.is_content:
            denied.add(token.term)
    return denied


def place_in(tokens: list[Token], verb: int) -> tuple[set[str], bool]:
    """The terms after "in", "at" or the like, and whether the sentence is there to say where something is."""
    possible_place, follows_a_placing_word = set[str](), False
    for at, token in enumerate(tokens[:-1]):
        before, following = tokens[at - 1].word if at else "", tokens[at + 1]
        if token.word in vocabulary.PLACE_PREPOSITIONS and following.sort < Sort.NUMBER:
            clause = takewhile(lambda each: each.word not in _ENDS_A_CLAUSE, tokens[at + 1 : at + 1 + _LONGEST_PLACE])
            terms = {each.term for each in clause if each.is_content and each.sort <= Sort.NAME}
            is_there = token.word not in ("on", "to", "into") and (before in vocabulary.COPULAS or before == "now")
            is_named = token.word in ("in", "at") and following.sort is Sort.NAME
            if token.word == "to" and not _leads_to_a_place(tokens[at - 1], following):
                continue
            if follows_a_placing_word or "/" in following.word or (at > verb and (is_named or is_there)):
                return terms, True
            if at > verb and not possible_place:
                possible_place = terms
        goes_on = following.word == "up" or following.word.endswith("ing")  # "keep up", "keep going"
        if token.term in vocabulary.ONE_PLACE and not goes_on:
            follows_a_placing_word = True
        elif token.word in _ENDS_A_CLAUSE:
            follows_a_placing_word = False
    return possible_place, False


def _leads_to_a_place(before: Token, after: Token) -> bool:
    """Whether the "to" between these leads to a place. Most often it starts a purpose."""
    return after.sort is not Sort.WORD or before.term in vocabulary.ONE_PLACE
