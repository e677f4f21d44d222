"""The check for copies and near copies."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from memdesk.features.review.context import InContext, is_markdown
from memdesk.features.review.findings import new_finding, quoted
from memdesk.frameworks.all import registry
from memdesk.index.folding import fold, words
from memdesk.model.hidden import has_hidden
from memdesk.model.records import Kind, Record, clip
from memdesk.model.review import Check, Finding
from memdesk.model.store_names import StoreNames
from memdesk.model.times import parse_time
from memdesk.model.values import leaves, path_name
from memdesk.text.secrets import masked
from memdesk.text.signatures import loose_signature, strict_signature

# Code, tables, rules, comments and the line that introduces a list are repeated for the sake of what is around them.
_NO_STATEMENT = re.compile(r"\s*(?:```|~~~|\||<)|.*:\W*\Z", re.S)
_FEWEST_WORDS_IN_A_PARAGRAPH = 8  # a shorter paragraph is often a label or a caption for the next one
_MOST_PLACES_COMPARED = 100
# A line that serves as a heading: all in bold, a date, or ending in a colon.
_LABEL = re.compile(r"\*\*[^*]+\*\*:?|[\d./-]{6,}|.{1,80}:")
_IN_ORDER = re.compile(r"\b(?:steps?|procedures?|protocols?|recipes?|checklists?|workflows?|logs?|order)\b", re.I)
_TIME_NAME = re.compile(r"(?:_at|At|time|timestamp|date)$")

# For each Markdown file, the lines of its labels, and those at which a section starts.
_Labels = dict[str, list[int]]


def duplicates(memory: Sequence[InContext]) -> Iterator[Finding]:
    """Only within what one agent is given: a copy in another store is all that another agent has."""
    parents = {(each.record.store, row) for each in memory for row in each.above[1:]}
    alike: dict[tuple[object, ...], list[InContext]] = defaultdict(list)
    for each in memory:
        is_parent = each.is_markdown and (each.record.store, each.text.partition("\n")[0]) in parents
        if not is_parent and not _is_layout(each) and (signature := loose_signature(each.text)):
            # An entity that is stored twice is one finding, whose fix also settles the observations of both.
            entity_copy = each.record.extra.get("nth") if each.record.kind is Kind.FACT else None
            alike[each.owner, signature, entity_copy].append(each)
    keys: set[str] = set()
    labels = _labels_in(memory)
    for copies in alike.values():
        if len(copies) > 1:
            yield from _findings_among(copies, keys, labels)


def _labels_in(memory: Sequence[InContext]) -> _Labels:
    """A log repeats its headings for each day or session, so lines under the same headings may still be apart."""
    labels: _Labels = defaultdict(list)
    last_headings: dict[str, object] = {}
    for each in sorted((each for each in memory if each.is_markdown), key=lambda each: each.record.position):
        store, headings = each.record.store, each.record.extra.get("headings")
        if _LABEL.fullmatch(each.text) or headings != last_headings.get(store):
            labels[store].append(each.record.position)
        last_headings[store] = headings
    return labels


def _is_layout(each: InContext) -> bool:
    marker = each.record.extra.get("marker")
    is_numbered_step = marker is not None and marker.strip()[:1].isdigit()
    return marker is not None and (is_numbered_step or bool(_NO_STATEMENT.match(each.text)))


def _findings_among(copies: list[InContext], keys: set[str], labels: _Labels) -> Iterator[Finding]:
    by_place: dict[tuple[str, ...], list[InContext]] = defaultdict(list)
    for each in sorted(copies, key=_best_first):
        by_place[each.record.store, each.record.collection, *each.above].append(each)
    for group in by_place.values():
        if len(group) > 1:
            yield _finding(group, keys, *_doubt_in_one_place(group, labels))
    if _says_something_alone(copies[0]):
        for group in _given_together([group[0] for group in by_place.values()]):
            yield _finding(group, keys, *_doubt_across_places(group))


def _best_first(each: InContext) -> tuple[bool, float, int]:
    """The copy to keep has no hidden characters. It is the newest, or without times the first."""
    record = each.record
    return has_hidden(record.text), -(record.time.timestamp() if record.time else 0), record.position


def _says_something_alone(each: InContext) -> bool:
    """A value such as "yes" or "3.3 eV" means what its heading or key makes of it, and an answer what was asked."""
    said = [word for word in words(fold(each.text[:200])) if not word.isdigit()]
    fewest = 3 if each.is_markdown else 2
    return len(said) >= fewest and each.record.kind is not Kind.EPISODE


def _given_together(places: list[InContext]) -> list[list[InContext]]:
    groups: list[list[InContext]] = []
    for each in places:
        fitting = (group for group in groups[-_MOST_PLACES_COMPARED:] if _belongs(each, group))
        if group := next(fitting, None):
            group.append(each)
        else:
            groups.append([each])
    return [group for group in groups if len(group) > 1]


def _belongs(each: InContext, group: list[InContext]) -> bool:
    others = group[:_MOST_PLACES_COMPARED]
    return all(each.is_given_with(other) and not each.is_about_something_else(other) for other in others)


def _doubt_in_one_place(group: list[InContext], labels: _Labels) -> tuple[float, str]:
    if len({strict_signature(each.text) for each in group}) > 1:
        return 0.9, "They differ only in small words or in spelling."
    first = group[0]
    if first.record.extra.get("marker") == "" and len(first.text.split()) < _FEWEST_WORDS_IN_A_PARAGRAPH:
        return 0.5, "It is a short paragraph, and each copy may belong to the text beside it."
    start, *_, end = sorted(each.record.position for each in group)
    if any(start < line < end for line in labels.get(first.record.store, ())):
        return 0.5, "A heading, a label or a date stands between the copies, and each may belong to its own."
    if first.is_markdown and end - start >= len(group) and _IN_ORDER.search(" ".join(first.above)):
        return 0.5, "They stand in a list of steps or events, which may repeat on purpose."
    if lost := _only_in_copies(first.record, [each.record for each in group[1:]]):
        return 0.9, f"The text is the same, but they differ in {clip(', '.join(lost), 200)}."
    return 1, "They are the same text in the same place, apart from capitals, spacing and the final stop."


def _only_in_copies(kept: Record, copies: Sequence[Record]) -> list[str]:
    """The fields whose values would go with the copies. Each copy has times of its own, which do not count."""
    if (store_format := registry.get(kept.format)) is None or is_markdown(kept):
        return []
    own = dict(leaves(store_format.details_of(kept)))
    return list(
        dict.fromkeys(
            path_name(path)
            for copy in copies
            for path, value in leaves(store_format.details_of(copy))
            if own.get(path) != value and not (_TIME_NAME.search(str(path[-1])) and parse_time(value))
        )
    )


def _doubt_across_places(group: list[InContext]) -> tuple[float, str]:
    stores = list(dict.fromkeys(each.record.store for each in group))
    if len(stores) > 1:
        files = map(StoreNames(stores).of, stores)
        return 0.8, f"One agent is given this more than once, in {clip(' and '.join(files), 200)}."
    if group[0].is_markdown:
        return 0.7, "The copies stand in different sections, and each may be meant there."
    return 0.8, "The copies have different keys or sessions, and the agent may ask for any of them."


def _finding(group: list[InContext], keys: set[str], likelihood: float, detail: str) -> Finding:
    records = [each.record for each in group]
    kept = records[0]
    sort = "copies" if len({record.text for record in records}) == 1 else "near copies"
    reason = f"{len(records):,} {sort} of {quoted(kept)}"
    if kept.kind is Kind.ENTRY and {record.title for record in records} == {kept.collection}:
        reason += f" for “{clip(masked(kept.title), 60)}”"
    # Users' dismissals are stored under a key made of just these two, so more is added only to tell findings apart.
    about = [kept.collection, loose_signature(fold(kept.text, keep_case=True))]
    if (name := "\0".join([kept.store, *about])) in keys:
        about += [record.id for record in records]
    keys.add(name)
    return new_finding(
        Check.DUPLICATE, records, reason, "Keep only one", about, detail=detail, likelihood=likelihood, suggested=kept
    )
