"""Which record of one side is which of the other."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Sequence

from memdesk.frameworks.all import registry
from memdesk.model.diff import Difference, name_of
from memdesk.model.pairing import pair_up
from memdesk.model.records import Kind, Record
from memdesk.model.times import parse_time
from memdesk.model.values import as_lines, canonical, object_in

# A word, a number, or any sign but those that formats use to separate things. An accent may count as a sign.
_WORD = re.compile(r"""[-−+]?\w+(?:\.\d+)?|\.\d+|!=|[^\w\s,;:.!?"'“”‘’()\[\]{}*`]""")
# Two records that share this part of their words are taken for one that has changed.
_ALIKE = 0.6
# A word that more records have says little, and would make the work grow with the square of their number.
_MOST_HOLDERS = 30

Pair = tuple[Record, Record]


def over_time(before: Sequence[Record], after: Sequence[Record]) -> list[Difference]:
    """For one store at two times."""
    old, new = ({record.id: record for record in side} for side in (before, after))
    steps = pair_up([old[key] for key in old if key not in new], [new[key] for key in new if key not in old])[0]
    changed = [Difference(old[key], new[key]) for key in new if key in old and old[key].content != new[key].content]
    return changed + [Difference(step.before, step.after) for step in steps]


def between_stores(before: Sequence[Record], after: Sequence[Record]) -> list[Difference]:
    """Records are paired only within one owner. A record without an owner may be anyone's."""
    owner_of, by_owner = _owner_finder(before, after), defaultdict[Hashable, _Unpaired](lambda: _Unpaired([], []))
    for record in before:
        by_owner[owner_of(record)].before.append(record)
    for record in after:
        by_owner[owner_of(record)].after.append(record)
    unowned = by_owner.pop(None, _Unpaired([], []))

    # First each owner's records are paired with each other. Every round leaves in its lists only what it did not pair.
    changed = [row for own in by_owner.values() for row in _changed_among(own)]
    owned_before = [record for own in by_owner.values() for record in own.before]
    owned_after = [record for own in by_owner.values() for record in own.after]

    # Then a new record without an owner may be any of the old ones.
    with_any_old = _Unpaired([*unowned.before, *owned_before], unowned.after)
    changed += _changed_among(with_any_old)
    unowned_before = [record for record in with_any_old.before if owner_of(record) is None]
    owned_before = [record for record in with_any_old.before if owner_of(record) is not None]

    # At last an old record without an owner may be any owner's new one.
    with_owned_new = _Unpaired(unowned_before, owned_after)
    changed += _changed_among(with_owned_new)

    removed = [Difference(old, None) for old in (*with_owned_new.before, *owned_before)]
    added = [Difference(None, new) for new in (*with_any_old.after, *with_owned_new.after)]
    return [*changed, *removed, *added]


def _owner_finder(before: Sequence[Record], after: Sequence[Record]) -> Callable[[Record], Hashable]:
    """An owner is a user, a collection such as a namespace, or both. They count only where a side has several."""
    has_users = any(len({record.user for record in side} - {None}) > 1 for side in (before, after))
    divided = set[str]()  # the formats of the stores that have several collections of one kind
    for side in (before, after):
        groups = {(r.format, r.store, r.kind, r.collection) for r in side if r.kind is not Kind.MESSAGE}
        divided |= {name for (name, *_), count in Counter(group[:3] for group in groups).items() if count > 1}
    divided &= {record.format for record in before} & {record.format for record in after}

    def owner_of(record: Record) -> Hashable:
        user = record.user if has_users else None
        return (user, record.collection) if record.format in divided and record.kind is not Kind.MESSAGE else user

    return owner_of


def _changed_among(sides: _Unpaired) -> list[Difference]:
    """Takes out the pairs: by their names, then by what they say, by their stored ids, and at last by likeness."""
    if not (sides.before and sides.after):
        return []
    pairs = sides.pair(lambda record: [(record.kind, name_of(record), _words(record))] if name_of(record) else [])
    pairs += sides.pair(lambda record: [(record.kind, name_of(record))] if name_of(record) else [])
    pairs += sides.pair(_wordings, but_for=_have_other_names)
    changed = [Difference(old, new) for old, new in pairs if not _say_the_same(old, new)]
    # Two stores that count their records up have the same ids by chance.
    changed += [Difference(old, new, is_guess=old.identity.isdigit()) for old, new in sides.pair(_stored_id)]
    return changed + [Difference(old, new, is_guess=True) for old, new in sides.pair_alike()]


def _stored_id(record: Record) -> list[Hashable]:
    is_stored = record.kind is not Kind.MESSAGE and record.identity in (record.title, *record.fields.values())
    return [(record.format, record.kind, record.identity)] if is_stored and record.identity else []


def _have_other_names(old: Record, new: Record) -> bool:
    return bool(name_of(old) and name_of(new) and name_of(old) != name_of(new))


def _bare_text(record: Record) -> str:
    return registry.named(record.format).bare_text(record)


def _words(record: Record) -> tuple[str, ...]:
    """Another format may punctuate the same differently. Capitals count: Co is not CO."""
    text = unicodedata.normalize("NFC", _bare_text(record))
    fields = object_in(text) if text.startswith("{") else None
    return tuple(_WORD.findall(as_lines(fields) if fields else text)) or (record.text,)


def _wordings(record: Record) -> list[Hashable]:
    """A format without names has the name before the text."""
    role, words = record.role if record.kind is Kind.MESSAGE else None, _words(record)
    return [(role, words), *([(role, (*_WORD.findall(name), *words))] if (name := name_of(record)) else [])]


def _say_the_same(old: Record, new: Record) -> bool:
    if (old.format, old.kind) != (new.format, new.kind):
        return not set(_wordings(old)).isdisjoint(_wordings(new))
    if old.kind in (Kind.DISCOVERY, Kind.PROFILE):  # the text only lists the fields, whose order does not count
        return sorted(old.text.split("\n")) == sorted(new.text.split("\n")) and _details(old) == _details(new)
    return _bare_text(old) == _bare_text(new) and (old.kind is Kind.MESSAGE or _details(old) == _details(new))


def _details(record: Record) -> dict[str, str]:
    details = registry.named(record.format).details_of(record).items()
    return {name: canonical(value) for name, value in details if not (isinstance(value, str) and parse_time(value))}


class _Unpaired:
    """The records of both sides that have no partner yet."""

    def __init__(self, before: list[Record], after: list[Record]) -> None:
        self.before, self.after = before, after

    def pair(
        self,
        keys_of: Callable[[Record], Iterable[Hashable]],
        but_for: Callable[[Record, Record], bool] = lambda *_: False,
    ) -> list[Pair]:
        """Take out the pairs that share a key."""
        waiting, taken, pairs = defaultdict[Hashable, deque[Record]](deque), set[int](), []
        for new in self.after:
            for key in keys_of(new):
                waiting[key].append(new)
        for old in self.before:
            for key in keys_of(old):
                queue = waiting.get(key, deque())
                while queue and id(queue[0]) in taken:
                    queue.popleft()
                if queue and not but_for(old, queue[0]):
                    taken.add(id(queue[0]))
                    pairs.append((old, queue.popleft()))
                    break
        return self._without(pairs)

    def pair_alike(self) -> list[Pair]:
        """The most alike go first. Messages are left alone: two conversations often say much the same."""
        before, after = ([r for r in side if r.kind is not Kind.MESSAGE] for side in (self.before, self.after))
        new_words = [_word_set(record) for record in after]
        holders = defaultdict[str, list[int]](list)
        for number, words in enumerate(new_words):
            for word in words:
                holders[word].append(number)
        scored = []
        for old_number, old in enumerate(before):
            words = _word_set(old)
            rare = (holders[word] for word in words if len(holders.get(word, ())) in range(1, _MOST_HOLDERS))
            for number, _ in Counter(number for numbers in rare for number in numbers).most_common(5):
                share = len(words & new_words[number]) / len(words | new_words[number])
                if share >= _ALIKE and not _have_other_names(old, after[number]):
                    scored.append((-share, old_number, number))
        paired_old, paired_new, pairs = set[int](), set[int](), []
        for _, old_number, number in sorted(scored):
            if old_number not in paired_old and number not in paired_new:
                paired_old.add(old_number)
                paired_new.add(number)
                pairs.append((before[old_number], after[number]))
        return self._without(pairs)

    def _without(self, pairs: list[Pair]) -> list[Pair]:
        old, new = ({id(pair[side]) for pair in pairs} for side in (0, 1))
        self.before = [record for record in self.before if id(record) not in old]
        self.after = [record for record in self.after if id(record) not in new]
        return pairs


def _word_set(record: Record) -> set[str]:
    return {word.casefold() for word in (*_WORD.findall(name_of(record)), *_words(record))}
