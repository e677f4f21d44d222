"""The messages whose words best match a record."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace

from memdesk.features.origins.calls import reads_memory
from memdesk.features.origins.conversations import LATE_SECONDS, of_other_users
from memdesk.features.origins.words import claim_of, shared_words, stems_in, words_in, words_of_claim
from memdesk.index.database import IndexDatabase
from memdesk.index.passages import (
    Among,
    Holders,
    Turn,
    call_of,
    first_among,
    holders_of,
    latest_in,
    records_numbered,
    stores_worth_naming,
    turns,
)
from memdesk.model.origins import Basis, Link
from memdesk.model.records import Kind, Part, Record
from memdesk.model.stores import short_name

# A word that only the message before has counts for this much, since an answer does not repeat its question.
_FROM_BEFORE = 0.5
# How much of its score a message loses for its length, as in BM25.
_LENGTH_EFFECT = 0.1
# For a message whose speaker the record does not name, if it names another; and for one from over a day earlier.
_OTHER_SPEAKER, _EARLIER_DAY = 0.6, 0.75
_LEAST_SCORE = 0.1
_SCORE_OF_ONE_WORD = 0.25  # what a message needs that shares a single word
GOOD_SCORE = 0.33  # a match below this is called weak
_MOST_WORDS, _MOST_READ, _LATEST_READ, _DAY = 40, 80, 100, 86_400
_MOST_LISTED = 5000  # the messages of a shorter session are quicker to list than to look up
_SPEAKER = re.compile(r"(?:\[[^\]\n]{1,40}\] ?)?([^\W\d_][\w.'-]{0,30}):\s")
_SHOWN_LENGTH = 12_000


def can_be_origin(role: str | None, part: str) -> bool:
    """What a framework puts into a conversation, such as its prompt and the memory that it has loaded, is none."""
    return part == Part.SUMMARY or (part != Part.OTHER and role not in ("system", "developer"))


class Matcher:
    """Finds the messages that match one record. `among` says which may be its origin, and `saved` until when."""

    def __init__(self, index: IndexDatabase, record: Record, among: Among, saved: float | None) -> None:
        self._index, self._record, self._saved = index, record, saved
        self._among = among._replace(until=None if saved is None else saved + LATE_SECONDS)
        words = words_of_claim(record)
        self._words = {stem: words[stem] for stem in sorted(words, key=len, reverse=True)[:_MOST_WORDS]}
        self._known_holders: dict[tuple[int, ...], Holders] = {}

    def _holders(self, among: Among) -> Holders:
        stores = stores_worth_naming(self._index, among.stores)
        if stores not in self._known_holders:
            self._known_holders[stores] = holders_of(self._index, self._words, stores)
        return self._known_holders[stores]

    def best(self) -> Iterator[Record]:
        """Best first, each with the share of the record's words that it holds as its score."""
        index, holders = self._index, self._holders(self._among)
        found = turns(index, first_among(index, holders.likeliest, self._among, _MOST_READ))
        unowned = {turn.collection for turn in found.values() if turn.user is None}
        foreign = of_other_users(index, self._record, unowned)
        return self._ranked({n: turn for n, turn in found.items() if turn.collection not in foreign}, holders)

    def best_in(self, store: int, session: str) -> Iterator[Record]:
        """Like `best`, in one session. Its latest messages are scored even if the word index ranks them low."""
        index, among = self._index, Among([store], until=self._among.until, collection=session)
        holders, listed = self._holders(among), latest_in(index, store, session, _MOST_LISTED)
        likeliest = holders.likeliest
        if len(listed) < _MOST_LISTED:
            likeliest = list(filter(set(listed).__contains__, likeliest))
        numbers = first_among(index, listed[:_LATEST_READ], among, _LATEST_READ)
        return self._ranked(turns(index, {*numbers, *first_among(index, likeliest, among, _MOST_READ)}), holders)

    def _ranked(self, found: Mapping[int, Turn], holders: Holders) -> Iterator[Record]:
        index, saved = self._index, self._saved
        earlier = turns(index, {turn.before for turn in found.values() if turn.before} - found.keys())
        scores = _scores(self._record, holders, found, earlier, saved)
        late = {number for number, turn in found.items() if saved and turn.time and turn.time > saved}
        good = [number for number, score in scores.items() if score >= GOOD_SCORE and number not in late]
        if late and any(can_be_origin(message.role, message.part) for message in records_numbered(index, good)):
            scores = {number: score for number, score in scores.items() if number not in late}
        said: set[str] = set()
        # Of two that match alike, the earlier is the origin, and the later repeats it.
        for number in sorted(scores, key=lambda number: (-scores[number], found[number].time or 0, number)):
            for message in records_numbered(index, [number]):
                if message.text + message.keywords not in said and _says_it_itself(index, message, self._record):
                    said.add(message.text + message.keywords)
                    link = Link(Basis.MATCH, shared_words(text_of(message), self._words))
                    yield replace(message, score=scores[number], link=link)


def text_of(message: Record) -> str:
    """With the arguments of the calls that it makes beside its text."""
    text = f"{message.text}\n{message.keywords}" if message.call and message.keywords else message.text
    return text[:_SHOWN_LENGTH]


def _scores(
    record: Record,
    holders: Holders,
    found: Mapping[int, Turn],
    earlier: Mapping[int, Turn],
    saved: float | None,
) -> dict[int, float]:
    """Rare words count for more."""
    weights = holders.weights
    name = weights.keys() & stems_in(record.title) if record.kind is Kind.DISCOVERY else set()
    if name and (rest := sum(weights[stem] for stem in weights.keys() - name)):
        # A discovery's name counts as much as all its values, and a message without it is about something else.
        weights = {**weights, **dict.fromkeys(name, rest / len(name))}
    said = {number: words_in(turn.text) for number, turn in {**earlier, **found}.items()}
    held = {number: {holders.stems[word] for word in holders.stems.keys() & each} for number, each in said.items()}
    speakers = {number: _speaker_of(turn) for number, turn in found.items()}
    subject = next((stem for stem in stems_in(claim_of(record)) if stem in speakers.values()), None)
    whole, usual_length = sum(weights.values()), sum(len(said[number]) for number in found) / max(len(found), 1)
    scores = {}
    for number, turn in found.items():
        own = held[number] - {speakers[number]}
        before = held.get(turn.before or 0, set()) - held[number]
        if not own:
            continue
        own_weight, weight_before = (sum(map(weights.__getitem__, stems)) for stems in (held[number], before))
        share = (own_weight + _FROM_BEFORE * weight_before) / whole
        if not name <= own | before or share < (_LEAST_SCORE if len(own | before) > 1 else _SCORE_OF_ONE_WORD):
            continue
        share /= 1 + _LENGTH_EFFECT * len(said[number]) / max(usual_length, len(weights))
        if subject and speakers[number] and speakers[number] != subject:
            share *= _OTHER_SPEAKER
        if saved and turn.time and saved - turn.time > _DAY:
            share *= _EARLIER_DAY
        scores[number] = round(share, 4)  # or the order of a sum would break a tie
    return scores


def _speaker_of(turn: Turn) -> str | None:
    """A conversation among several people starts each turn with a name, or has the name for a role."""
    name = None if turn.role in ("user", "assistant", "tool", "summary") else turn.role
    if label := _SPEAKER.match(turn.text):
        name = label[1]
    return next(iter(stems_in(name or "")), None)


def _says_it_itself(index: IndexDatabase, message: Record, record: Record) -> bool:
    if not can_be_origin(message.role, message.part):
        return False
    call = call_of(index, message) if message.part is Part.RESULT and message.call else None
    return not (call and reads_memory(call.title, text_of(call), [short_name(record.store)]))
