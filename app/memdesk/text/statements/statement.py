"""What a sentence is about, what it says of that, and what it denies."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass

from memdesk.text.statements import grammar, vocabulary
from memdesk.text.statements.tokens import Sort, Token, tokens_in, word_token

_LONGEST_PLAIN, _LONGEST_LABEL, _LONGEST_LABELLED_VALUE = 10, 7, 6
_SHORTHAND = re.compile(r"[—→|=\[]|->| [-+/] |\([^)]{20}|`.*`.*`")
_CHANGE = re.compile(r"\b(?:as of|(?:up|down) to \W?\d|new \w+(?: \w+)?(?: is|,))", re.I)
_WAS_SO = re.compile(
    r"(?<!is )(?<!are )\bused to\b|\b(?:last (?:year|month|week|night)|ago|formerly|previously)\b", re.I
)
_NO_TERMS = frozenset[str]()


@dataclass(slots=True, eq=False)
class Statement:
    text: str
    content: list[Token]  # without function words, in order
    words: frozenset[str]  # the terms of its ordinary words
    terms: frozenset[str]  # `words`, and its names
    mentioned: frozenset[str]  # `terms`, and its numbers and dates
    subject: frozenset[str]  # the terms before its verb
    # The names, numbers and dates that say which thing it is about: "Ana", "sample 4", "On 3 May, …".
    labels: frozenset[str]
    verb: str  # its term, or that of the first word if no verb was found
    denied: frozenset[str]
    place: frozenset[str]  # the terms that may name a place
    says_where: bool
    # It is a short sentence of prose. The rules cannot follow others, such as a dense line of notes.
    is_plain: bool
    is_of_user: bool  # its subject is the user, or something of the user's
    mentions_user: bool
    is_definition: bool  # "The X is Y", "X: Y" or "Y is the X"
    is_in_past_tense: bool
    is_over: bool  # it says what was so at some time, and not what came to be
    is_a_wish: bool
    tells_a_change: bool
    claims_all: bool  # "only", "every", "as the"
    adds: bool  # "also"

    @property
    def frame(self) -> frozenset[str]:
        """Equal for statements that differ only in a name, a number or a date that they give."""
        return self.labels | self.words if self.labels else self.words


def statement_in(sentence: str) -> Statement | None:
    """Read one sentence. None if it states nothing: a question, a condition or a heading."""
    tokens = tokens_in(sentence)
    said = {token.word for token in tokens}
    if len(tokens) < 2 or "?" in said or sentence.endswith(":") or not said.isdisjoint(vocabulary.DOUBTS):
        return None
    tokens = grammar.with_first_word_settled(tokens)
    verb_at = grammar.verb_in(tokens)
    verb = tokens[min(verb_at, len(tokens) - 1)]
    if not said.isdisjoint(vocabulary.ENDINGS):
        tokens = grammar.with_endings_marked(tokens)
    changes = not said.isdisjoint(vocabulary.CHANGES) or grammar.ENDED in tokens or bool(_CHANGE.search(sentence))
    answers_first = grammar.answers_first(tokens, verb_at, changes)
    subject = [] if answers_first else [token for token in tokens[:verb_at] if token.is_content]
    content = [token for token in tokens if token.is_content]
    if verb.word in vocabulary.COPULAS and _gives_an_age(subject, tokens[verb_at + 1 :]):
        content.append(word_token("old"))
    words = _frozen([token.term for token in content if token.sort is Sort.WORD])
    terms = _joined(words, [token.term for token in content if token.sort is Sort.NAME])
    place, says_where = grammar.place_in(tokens, verb_at)
    is_past = verb.sort is not Sort.NAME and grammar.is_past_form(verb)
    is_dated = any(token.sort is Sort.DATE for token in content)
    labels = [token.term for token in subject if token.sort >= Sort.NAME and not _is_a_count(token, subject)]
    after_verb = tokens[min(verb_at + 1, len(tokens) - 1)]
    return Statement(
        sentence,
        content,
        words,
        terms,
        mentioned=_joined(terms, [token.term for token in content if token.sort >= Sort.NUMBER]),
        subject=_frozen([token.term for token in subject]),
        labels=_frozen(labels),
        verb=verb.term if verb.sort < Sort.NAME else "",
        denied=_frozen(grammar.denied_in(tokens, changes)),
        place=_frozen(place),
        says_where=says_where,
        is_plain=_is_plain(sentence, content),
        is_of_user=any(token.word in vocabulary.USER for token in tokens[:verb_at]),
        mentions_user=not said.isdisjoint(vocabulary.USER),
        is_definition=answers_first or (bool(subject) and verb.word in grammar.LINKS),
        is_in_past_tense=is_past,
        is_over=bool(_WAS_SO.search(sentence)) or (is_past and (is_dated or verb.term in vocabulary.STATES)),
        is_a_wish=verb.word in vocabulary.WISHES and after_verb.word in ("to", "a", "an"),
        tells_a_change=changes,
        claims_all=not said.isdisjoint(vocabulary.TOTALS) or " as the " in sentence,
        adds=not said.isdisjoint(vocabulary.ADDITIONS),
    )


def _frozen(terms: Collection[str]) -> frozenset[str]:
    """A large memory has a million of these sets, so the empty ones are shared."""
    return frozenset(terms) if terms else _NO_TERMS


def _joined(terms: frozenset[str], more: list[str]) -> frozenset[str]:
    return terms.union(more) if more else terms


def _is_plain(sentence: str, content: list[Token]) -> bool:
    label, is_labelled, value = sentence.partition(": ")
    if is_labelled and (len(value.split()) > _LONGEST_LABELLED_VALUE or len(label.split()) > _LONGEST_LABEL):
        return False
    return len(content) <= _LONGEST_PLAIN and sentence.count(",") < 3 and not _SHORTHAND.search(sentence)


def _gives_an_age(subject: list[Token], said: list[Token]) -> bool:
    """Whether a bare number follows a name and its verb, as in "Ana is 28"."""
    is_a_number = len(said) == 1 and said[0].sort is Sort.NUMBER and not said[0].measure
    return is_a_number and all(token.sort is Sort.NAME for token in subject)


def _is_a_count(token: Token, subject: list[Token]) -> bool:
    """The number in "two approvals are needed" is a count. Those in "sample 2" and "the first job" are labels."""
    is_an_amount = token.sort is Sort.NUMBER and token.amount is not None and token.measure != "rank"
    return is_an_amount and (token is subject[0] or token.measure not in ("", "version"))
