"""Turning a test as a user describes it into one that names its store, its collection and its record."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import replace
from functools import cached_property

from memdesk.features.editing.collections import collection_named
from memdesk.features.recall_tests.judging import text_to_expect
from memdesk.features.recall_tests.question_files import Asked
from memdesk.features.search import SearchFeature
from memdesk.formats.recall import previews_as_a_whole
from memdesk.frameworks.all import registry
from memdesk.index.clauses import Filter
from memdesk.index.lookup import CollectionSummary, collections_of
from memdesk.index.query import Query
from memdesk.index.search import search
from memdesk.model.errors import InvalidEditError, NotFoundError
from memdesk.model.recall_tests import By, RecallTest
from memdesk.model.records import Kind, Record, Shape
from memdesk.model.values import printable
from memdesk.workspace.workspace import Workspace


class Definer:
    def __init__(self, workspace: Workspace, store: str | None) -> None:
        """Without a store, it defines only tests of records."""
        self._workspace, self._store = workspace, store or ""
        self._named: dict[tuple[str, str], str] = {}
        self._known_users: set[str] = set()

    @cached_property
    def _groups(self) -> list[CollectionSummary]:
        return collections_of(self._workspace.index, self._store)

    @cached_property
    def _is_asked_whole(self) -> bool:
        return previews_as_a_whole(registry.named(self._workspace.format_of(self._store)))

    def test(self, asked: Asked) -> RecallTest:
        test = RecallTest(
            store=self._store,
            question=printable(asked.question),
            expect=printable(asked.expect),
            must_not=asked.must_not,
            by=By.named(asked.by),
            line=asked.line,
        )
        if asked.record:
            record = SearchFeature(self._workspace).show(asked.record)
            if self._store not in ("", record.store):
                raise NotFoundError(f"record {record.id} is in {record.store}, not in {self._store}")
            test = replace(test, store=record.store, collection=record.collection, user=record.user or "")
            return replace(test, record=record.id, expect=text_to_expect(record))
        if not (asked.expect and self._store):
            raise InvalidEditError("a recall test needs a record, or else a text and a store")
        return replace(test, collection=self._collection(asked.collection, asked.user, test.by), user=asked.user)

    def against(self, test: RecallTest, by: By) -> RecallTest:
        """The same test for the other way of running it. A search needs no collection, but most agents do."""
        if by is By.AGENT and not test.collection:
            with suppress(NotFoundError):
                test = replace(test, collection=self._collection("", test.user, by))
        return replace(test, by=by)

    def _collection(self, name: str, user: str, by: By) -> str:
        if emptied := self._emptied(name, user):
            return emptied
        if not name and by is By.SEARCH:
            self._require_user(user)
            return ""
        if self._is_asked_whole:
            return name
        if (name, user) not in self._named:
            # A question is put to what the agent remembers, rather than to one of its sessions.
            memory = [g for g in self._groups if g.shape is not Shape.CONVERSATION and user in ("", g.user)]
            memory = [group for group in memory if group.user] or memory
            if not name and len(memory) == 1:
                self._named[name, user] = memory[0].name
            elif not name and memory:
                listed = ", ".join(group.name for group in memory[:20])
                raise NotFoundError(f"name a user or a collection of {self._store}; it has: {listed}")
            else:
                self._named[name, user] = collection_named(
                    self._workspace, self._store, name or None, user or None
                ).name
        return self._named[name, user]

    @cached_property
    def _gone(self) -> list[Record]:
        """A record of each collection that has lost all it had."""
        present = {group.name for group in self._groups}
        lost = self._workspace.revisions.one_removed_from_each_collection(self._store)
        return [record for record in lost if record.collection not in present and record.kind is not Kind.MESSAGE]

    def _emptied(self, name: str, user: str) -> str | None:
        """The collection that a test names, if it has lost all its records. Such a name is no typing mistake."""
        if not (name or user) or (not name and any(group.user == user for group in self._groups)):
            return None
        return next((r.collection for r in self._gone if name in ("", r.collection) and user in ("", r.user)), None)

    def _require_user(self, user: str) -> None:
        """A search among a mistyped user's records finds nothing, which a test of what must not be given would pass."""
        own = Query(((Filter("user", user),),)).within(self._store)
        if user and user not in self._known_users and not search(self._workspace.index, own, 1).ids:
            raise NotFoundError(f"{self._store} has no records of the user “{user}”")
        self._known_users.add(user)
