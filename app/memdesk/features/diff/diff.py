"""Comparing two sides, and copying or restoring what differs."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from memdesk.features.diff import matching
from memdesk.features.diff.levelling import levelling_plan
from memdesk.features.diff.naming import sides_in, sides_of
from memdesk.features.diff.reading import Present, reader_for
from memdesk.features.feature import Feature
from memdesk.model.diff import Diff, Difference, NamedSide, Side, Way
from memdesk.model.errors import NotFoundError
from memdesk.model.progress import Progress
from memdesk.model.records import Record
from memdesk.workspace.locations import PathOrUrl
from memdesk.workspace.plans import Plan


class DiffFeature(Feature):
    def named(self, first: PathOrUrl, second: PathOrUrl) -> tuple[NamedSide, NamedSide]:
        """The sides that a command's words stand for."""
        return sides_in(self._workspace, first, second)

    def between(self, first: NamedSide, second: NamedSide, most: int | None = None) -> Diff:
        """With `most`, it has at most so many rows of each way of differing."""
        workspace = self._workspace
        sides = sides_of(workspace, first, second)
        with reader_for(workspace, sides[0]) as old, reader_for(workspace, sides[1]) as new:
            _require_stores(sides, (old.stores(), new.stores()))
            if sides[0].is_same_memory_as(sides[1]):
                rows, same = self._over_time(old, new, sides[0].user)
            else:
                before, after = self._all_records(old), self._all_records(new)
                rows = matching.between_stores(before, after)
                same = len(after) - sum(row.after is not None for row in rows)
            notes = list(dict.fromkeys([*old.notes(), *new.notes()]))
        if guesses := sum(row.is_guess and row.difference is Way.CHANGED for row in rows):
            notes.append(
                f"{guesses:,} of the changed are paired only because they read much alike, or have the same number"
            )
        counts = Counter(row.difference for row in rows)
        kept = [row for way in Way for row in [each for each in rows if each.difference is way][:most]]
        return Diff(*sides, self._with_tags(kept), {way: counts[way] for way in Way}, same, notes)

    def plan(self, first: Side, second: Side, rows: Sequence[Difference], *, deletes: bool) -> Plan:
        """Plan giving the second side what the first has in these rows. With `deletes`, it also loses the rest."""
        return levelling_plan(self._workspace, first, second, rows, self._report, deletes=deletes)

    def _over_time(self, old: Present, new: Present, user: str | None) -> tuple[list[Difference], int]:
        """The rows, and how many records are the same."""
        rows, untouched, same = [], [], 0
        stores = sorted(old.stores() | new.stores())
        for done, store in enumerate(stores):
            self._report(Progress("Comparing", done, len(stores)))
            if old.is_as_now(store) and new.is_as_now(store) and user is None:
                untouched.append(store)
                continue
            before, after = old.records(store), new.records(store)
            if before is not None and after is not None:
                own = matching.over_time(before, after)
                doubted = old.dated_later | new.dated_later
                rows += [replace(row, is_guess=row.record.id in doubted) for row in own]
                same += len(after) - sum(row.after is not None for row in own)
        return rows, same + self._workspace.catalog.size_of(untouched)

    def _all_records(self, reader: Present) -> list[Record]:
        records, stores = [], sorted(reader.stores())
        for done, store in enumerate(stores):
            self._report(Progress("Reading", done, len(stores)))
            records += reader.records(store) or []
        return records

    def _with_tags(self, rows: list[Difference]) -> list[Difference]:
        sides = [record for row in rows for record in (row.before, row.after) if record]
        tagged = iter(self._workspace.tagged.records([record.dated() for record in sides]))
        return [Difference(row.before and next(tagged), row.after and next(tagged), row.is_guess) for row in rows]


def _require_stores(sides: tuple[Side, Side], stores: tuple[set[str], set[str]]) -> None:
    """A mistyped path must not pass for an empty store: restoring from it would delete everything."""
    if sides[0].is_same_memory_as(sides[1]) and any(stores):  # it has come or gone in between
        return
    for side, own in zip(sides, stores, strict=True):
        if side.place and not own:
            raise NotFoundError(f"there is no store at {side.place} ({side.title}); check the path, or add it first")
