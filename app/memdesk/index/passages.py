"""Finding the records that hold many words of a text, and the messages around them."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from memdesk.index.cells import cell_of
from memdesk.index.database import IndexDatabase
from memdesk.index.folding import is_spaced_letter
from memdesk.index.matching import any_of
from memdesk.index.question import forms_of, rarity
from memdesk.index.schema import FIRST_CURATED, FROM_RECORDS, RECORD_COLUMNS, facet
from memdesk.model.records import Part, Record

_MOST_HOLDERS = 1500  # of one word
_MOST_STORE_FACETS = 12  # with more, naming the stores costs more time than it saves
_MANY_MESSAGES = 50_000  # stepping through a store's facet then takes longer than reading a word's holders
_ENOUGH_RARE_WORDS = 3
_MOST_CALLS = 3000
_MOST_TRIED = 5000  # records further down the ranking share a word or two by chance
_READ_LENGTH = 12_000
_PART, _CALL = "json_extract(r.rest, '$[3]')", "json_extract(r.rest, '$[4]')"
_WANTED = "json_each(?) wanted CROSS JOIN records r ON r.number = wanted.value"


class SessionStore(NamedTuple):
    number: int
    location: str
    format: str


class Among(NamedTuple):
    """Which messages count. One that has no user or no time of its own is not left out for that."""

    stores: Sequence[int] | None = None
    user: str | None = None
    until: float | None = None
    collection: str | None = None

    def condition(self) -> tuple[str, list[object]]:
        tests = {
            "+r.store IN (SELECT value FROM json_each(?))": None if self.stores is None else json.dumps(self.stores),
            "(r.user IS NULL OR r.user = ?)": self.user,
            "(r.epoch IS NULL OR r.dated IS NOT NULL OR r.epoch <= ?)": self.until,
            "+r.collection = ?": self.collection,
        }
        given = {test: value for test, value in tests.items() if value is not None}
        return " AND ".join(given) or "1", list(given.values())


class Turn(NamedTuple):
    """As much of a message as is needed to score it."""

    number: int
    collection: str
    text: str
    user: str | None
    role: str | None
    time: float | None  # only its own
    before: int | None  # the number of the message before it


class Holders(NamedTuple):
    weights: dict[str, float]  # of each stem, by its rarity
    stems: dict[str, str]  # for each indexed form of the words
    likeliest: list[int]  # record numbers, by the weight of the stems that they hold


def session_stores(database: IndexDatabase, prefix: str = "") -> list[SessionStore]:
    """The stores that hold a conversation, and whose location starts so."""
    sql = """SELECT id, location, format FROM stores s WHERE location >= ?1 AND location < ?1 || char(1114111)
             AND EXISTS (SELECT 1 FROM collections c WHERE c.store = s.id AND c.size > 0 AND +c.shape = 'conversation')
             ORDER BY location"""
    return [SessionStore(*row) for row in database.rows(sql, prefix)]


def sessions_starting(database: IndexDatabase, name: str) -> list[str]:
    """The ids of the sessions whose name starts so."""
    sql = "SELECT id FROM collections WHERE kind = 'message' AND shape = 'conversation' AND instr(name, ?) = 1"
    return [identifier for (identifier,) in database.rows(sql, name)]


def stores_worth_naming(database: IndexDatabase, stores: Sequence[int] | None) -> tuple[int, ...]:
    """Those to which to narrow a search of the word index, or none where that costs more time than it saves."""
    if stores is None or len(stores) > _MOST_STORE_FACETS:
        return ()
    inside = _count(database, stores)
    return () if inside > _MANY_MESSAGES and 2 * inside > _count(database, ()) else tuple(stores)


def holders_of(database: IndexDatabase, words: Mapping[str, str], stores: Sequence[int] | None) -> Holders:
    """`words` has one spelling for each stem. It looks in the messages of `stores`, and in all if that is empty.

    With None for the stores, it looks in the records that are no messages.
    """
    rows = f"rowid {'>=' if stores is None else '<'} {FIRST_CURATED}"
    narrowing = f" AND {any_of([facet('store', number) for number in stores])}" if stores else ""
    sql = f"""SELECT json_group_array(rowid) FROM (
              SELECT rowid FROM words WHERE words MATCH ? AND {rows} ORDER BY 1 DESC LIMIT {_MOST_HOLDERS})"""

    def newest(expression: str) -> list[int]:
        return list(json.loads(database.rows(sql, expression + narrowing)[0][0]))

    size = _count(database, stores)
    forms = {stem: _forms(database, word, stem) for stem, word in words.items()}
    expressions = {stem: any_of(list(map(_as_indexed, each))) for stem, each in forms.items()}
    holders = {stem: newest(expression) for stem, expression in expressions.items()}
    weights = {stem: rarity(_estimated(found, size), size) for stem, found in holders.items()}
    common = sorted((stem for stem in holders if len(holders[stem]) == _MOST_HOLDERS), key=lambda stem: -weights[stem])
    if sum(0 < len(found) < _MOST_HOLDERS for found in holders.values()) < _ENOUGH_RARE_WORDS:
        # Only the newest holders of a common word are known. Several such words together are rare again.
        for count in _growing_counts(len(common)):
            together = newest(" AND ".join(expressions[stem] for stem in common[:count]))
            for stem in common[:count]:
                holders[stem] = list({*holders[stem], *together})
            if len(together) < _MOST_HOLDERS:
                break
    stems = {form: stem for stem, each in forms.items() for form in each}
    return Holders(weights, stems, _heaviest(holders, weights))


def _heaviest(holders: Mapping[str, list[int]], weights: Mapping[str, float]) -> list[int]:
    """The records whose stems weigh the most together, and of equal ones the newest first."""
    sums: dict[int, float] = {}
    for stem, found in holders.items():
        weight = weights[stem]
        for number in found:
            sums[number] = sums.get(number, 0.0) + weight
    least = min(sorted(sums.values())[-_MOST_TRIED:], default=0.0)
    newest_first = sorted((number for number, total in sums.items() if total >= least), reverse=True)
    return sorted(newest_first, key=sums.__getitem__, reverse=True)[:_MOST_TRIED]


def _growing_counts(most: int) -> Iterator[int]:
    """2, 3, 4, 6, 9 and so on, up to `most`. Each further word makes a query slower, so not every count is tried."""
    count = 1
    while count < most:
        count = min(most, max(count + 1, count * 3 // 2))
        yield count


def _forms(database: IndexDatabase, word: str, stem: str) -> list[str]:
    has_others = is_spaced_letter(word[0]) and not word[0].isdigit()
    return sorted({word, *forms_of(database, word, stem)}) if has_others else [word]


def _as_indexed(word: str) -> str:
    """In a script without spaces, each letter is a word of the index."""
    return word if is_spaced_letter(word[0]) else " ".join(word)


def _count(database: IndexDatabase, stores: Sequence[int] | None) -> int:
    sql = "SELECT total(size) FROM collections WHERE "
    if stores:
        sql += "store IN (SELECT value FROM json_each(?)) AND +kind = 'message'"
        return int(database.rows(sql, json.dumps(list(stores)))[0][0])
    return int(database.rows(f"{sql} kind {'!=' if stores is None else '='} 'message'")[0][0])


def _estimated(newest: Sequence[int], records: int) -> float:
    """How many records hold a word. Counting those of a common word is slow, so their density stands in."""
    if len(newest) < _MOST_HOLDERS:
        return len(newest)
    return max(len(newest), records * len(newest) / (newest[0] - newest[-1] + 1))


def first_among(database: IndexDatabase, numbers: Sequence[int], among: Among, most: int) -> list[int]:
    condition, values = among.condition()
    sql = f"SELECT r.number FROM {_WANTED} WHERE {condition} LIMIT ?"
    found: list[int] = []
    start, step = 0, 4 * most
    while start < len(numbers) and len(found) < most:
        batch = json.dumps(numbers[start : start + step])
        found += [number for (number,) in database.rows(sql, batch, *values, most - len(found))]
        start, step = start + step, step * 4
    return found


def latest_in(database: IndexDatabase, store: int, collection: str, most: int) -> list[int]:
    sql = "SELECT number FROM records WHERE store = ? AND collection = ? ORDER BY position DESC LIMIT ?"
    return [number for (number,) in database.rows(sql, store, collection, most)]


def turns(database: IndexDatabase, numbers: Iterable[int]) -> dict[int, Turn]:
    sql = f"""SELECT r.number, r.collection,
              substr(r.text, 1, {_READ_LENGTH}) || ' ' || substr(r.keywords, 1, {_READ_LENGTH}),
              r.user, r.role, iif(r.dated IS NULL, r.epoch, NULL),
              (SELECT number FROM records WHERE store = r.store AND collection = r.collection
               AND position < r.position ORDER BY position DESC LIMIT 1)
              FROM {_WANTED}"""
    return {row[0]: Turn(*row) for row in database.rows(sql, json.dumps(list(numbers)))}


def records_numbered(database: IndexDatabase, numbers: Sequence[int]) -> list[Record]:
    sql = f"SELECT {RECORD_COLUMNS} FROM {_WANTED} CROSS JOIN stores s ON s.id = r.store"
    return database.records(database.rows(sql, json.dumps(list(numbers))))


def one_for_each_user(database: IndexDatabase, store: str, field: str, values: Sequence[str]) -> list[Record]:
    """Of a store's records that have one of these values in a field, one for each value and user."""
    sql = """SELECT min(r.number) FROM variants v CROSS JOIN cells c ON c.variant = v.id
             CROSS JOIN records r ON r.number = c.record
             WHERE v.name = ? AND v.type = ? AND c.key IN (SELECT value FROM json_each(?))
             AND r.store = (SELECT id FROM stores WHERE location = ?) GROUP BY c.key, r.user"""
    cells = list(map(cell_of, values))
    numbers = [
        number
        for type_ in {cell.type for cell in cells}
        for (number,) in database.rows(sql, field, type_, json.dumps([c.key for c in cells if c.type is type_]), store)
    ]
    return records_numbered(database, numbers)


def calls_holding(
    database: IndexDatabase, words: Sequence[str], any_word: Sequence[str], among: Among, most: int
) -> list[Record]:
    """The tool calls that have all of `words` and one of `any_word`, the earliest first."""
    condition, values = among.condition()
    expression = " AND ".join([*(any_of([word]) for word in words), any_of(any_word)])
    sql = f"""SELECT r.number FROM records r WHERE r.number IN (
                  SELECT rowid FROM words WHERE words MATCH ? AND rowid < {FIRST_CURATED}
                  ORDER BY 1 DESC LIMIT {_MOST_CALLS}
              ) AND r.title != '' AND {condition} AND {_CALL} != '' AND {_PART} != '{Part.RESULT}'
              ORDER BY r.epoch, r.position LIMIT ?"""
    numbers = [number for (number,) in database.rows(sql, expression, *values, most)]
    return records_numbered(database, numbers)


def call_of(database: IndexDatabase, result: Record) -> Record | None:
    sql = f"""SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE r.number IN (
                  SELECT number FROM records WHERE store = (SELECT id FROM stores WHERE location = ?)
                  AND collection = ? AND position < ? ORDER BY position DESC LIMIT 30
              ) AND instr({_CALL}, ?) AND {_PART} != '{Part.RESULT}' ORDER BY r.position DESC LIMIT 1"""
    rows = database.rows(sql, result.store, result.collection, result.position, result.call)
    return next(iter(database.records(rows)), None)


def result_of(database: IndexDatabase, call: Record) -> Record | None:
    """None also for a message that makes several calls."""
    sql = f"""SELECT {RECORD_COLUMNS} FROM {FROM_RECORDS} WHERE r.number IN (
                  SELECT number FROM records WHERE store = (SELECT id FROM stores WHERE location = ?)
                  AND collection = ? AND position > ? ORDER BY position LIMIT 30
              ) AND {_CALL} = ? AND {_PART} = '{Part.RESULT}' ORDER BY r.position LIMIT 1"""
    return next(iter(database.records(database.rows(sql, call.store, call.collection, call.position, call.call))), None)


class Said(NamedTuple):
    """A message, for going through all those of a store."""

    collection: str
    title: str
    text: str
    user: str | None
    role: str | None
    time: float | None  # only its own
    part: str
    call: str


def messages_of(database: IndexDatabase, store: int) -> Iterator[list[Said]]:
    """Each session's messages, in order."""
    sql = f"""SELECT r.collection, r.title, r.text || ' ' || r.keywords, r.user, r.role,
              iif(r.dated IS NULL, r.epoch, NULL), {_PART}, {_CALL}
              FROM records r WHERE r.store = ? AND r.collection = ? ORDER BY r.position"""
    for (name,) in database.rows("SELECT name FROM collections WHERE store = ? AND +shape = 'conversation'", store):
        yield list(map(Said._make, database.rows(sql, store, name)))
