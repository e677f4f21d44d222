"""Random edits, undos and outside writes in every writable format, against a plain model of what the store holds.

`make stress` runs many more of them.
"""

import json
import os
from collections import Counter
from dataclasses import dataclass, field
from itertools import count

import pytest
from hypothesis import Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

from memdesk import ConflictError, InvalidEditError, Library
from memdesk.formats.markdown.format import MarkdownFormat
from memdesk.frameworks.all import registry
from tests.frameworks.cases import CASES, TEXT

SESSIONS = int(os.environ.get("RANDOM_SESSIONS", "0"))
PLAIN = ["twin", "The gpu partition allows 12 hours", "The cpu partition allows 72 hours"]
MARKDOWN = ["a\n```", "```py\nx = 1\n```", "a\n# heading", "a\n---", "a\n- b", "a\n\nb", "# top", "a  \nb", "1. one"]
ODD = [
    "a\u2028b\u2029c",
    "\ufeffmark",
    "a\x08\x08\x08",
    "a\x00b",
    "a\rb",
    '"\\u00e9" \\',
    "形成 🧪 \xa0z",
    "<b>&amp;",
    "2**16",
]
texts = st.sampled_from(["twin", *PLAIN]) | st.sampled_from(MARKDOWN) | st.sampled_from(ODD)
picks = st.integers(0, 99)


def item(record):
    """What the model knows of a record."""
    return record.collection, record.extra.get("section"), record.text


@dataclass
class Done:
    """One write, as the items that it took out and put in."""

    removed: Counter
    added: Counter
    state_before: object
    state_after: object
    change: int
    # What the writes since, other than those undone again, did.
    removed_since: set = field(default_factory=set)
    added_since: set = field(default_factory=set)


class Session(RuleBasedStateMachine):
    def __init__(self, store, folder):
        super().__init__()
        self.store, self.location = store, str(store.location)
        self.is_markdown = isinstance(registry.named(store.case.format), MarkdownFormat)
        self.user, self.other = Library(folder / "user"), Library(folder / "other")
        for library in (self.user, self.other):
            library.add(store.location, None if isinstance(store.location, str) else store.case.format)
        self.model = Counter(map(item, self.records(self.user)))
        self.headings = self.headings_now()
        self.undoable, self.redoable, self.revertible = [], [], None
        self.keys, self.made = count(), set()

    def teardown(self):
        self.user.close()
        self.other.close()

    def records(self, library):
        return sorted(library.search("", 0), key=lambda record: (record.collection, record.position, record.text))

    def headings_now(self):
        if not self.is_markdown or not isinstance(state := self.store.state(), bytes):
            return Counter()
        marked = Counter(line for line in state.decode().split("\n") if line.startswith(("#", "---")))
        code_blocks = [record.text for record in self.records(self.user) if record.text.startswith("```")]
        return marked - Counter("\n".join(code_blocks).split("\n"))

    def pick(self, library, number):
        """Mostly a record that this session made, so that the writes meet."""
        records = self.records(library)
        made = [record for record in records if item(record) in self.made]
        among = made if made and number % 4 else records
        return among[number // 4 % len(among)] if among else None

    def write(self, library, action, *, must_remove=None, must_hold=None):
        """Refused, it changes nothing. Accepted, it holds the text, and the model follows what it says it did."""
        before = self.store.state()
        try:
            change = action()
        except InvalidEditError:
            assert self.store.state() == before
            return
        if change is None:
            assert self.store.state() == before
            return
        removed, added = self.follow(change)
        if must_remove:
            assert must_remove in removed
        if must_hold:
            written = " ".join(json.dumps(record.fields, ensure_ascii=False) + record.text for record in change.records)
            assert all(word in written for word in must_hold.split() if word.isalpha())
        self.made |= set(added)
        done = Done(removed, added, before, self.store.state(), change.id)
        if library is self.user:
            self.undoable.append(done)
            self.redoable.clear()
            return
        for earlier in (*self.undoable, *self.redoable):
            earlier.removed_since |= set(removed)
            earlier.added_since |= set(added)
        self.revertible = done

    def follow(self, change):
        steps = [step for step in change.steps if step.record.part not in ("whole", "structure")]
        removed = Counter(item(step.before) for step in steps if step.before)
        added = Counter(item(step.after) for step in steps if step.after)
        assert not removed - self.model - added
        self.model = self.model + added - removed
        return removed, added

    def add(self, library, text):
        request = dict(self.store.case.new)
        request["text"] = self.store.case.new["text"].replace(json.dumps(TEXT), json.dumps(text)).replace(TEXT, text)
        if "key" in request:
            request["key"] += str(next(self.keys))
        size = self.model.total()
        may_be_refused = text not in PLAIN or (self.store.case.tie and any(text == held for *_, held in self.model))
        self.write(library, lambda: library.new(self.location, **request), must_hold=text)
        if not may_be_refused:  # the MCP server keeps no twins
            assert self.model.total() == size + 1

    def change(self, library, number, text):
        if record := self.pick(library, number):
            has_text = record.kind not in ("discovery", "profile")
            edit = {"text": text} if has_text else {"set": dict.fromkeys(self.store.case.edit["set"], text)}
            self.write(library, lambda: library.edit(record, **edit), must_remove=item(record), must_hold=text)

    def remove(self, library, number):
        if record := self.pick(library, number):
            self.write(library, lambda: library.delete(record), must_remove=item(record))

    @rule(text=texts, outside=st.booleans())
    def new(self, text, outside):
        self.add(self.other if outside else self.user, text)

    @rule(number=picks, text=texts, theirs=texts, action=st.sampled_from(["new", "edit", "delete"]))
    def undo_after_an_outside_write(self, number, text, theirs, action):
        """The other rules get here too, but seldom in a short session."""
        self.act(self.user, action, number, text)
        self.add(self.other, theirs)
        if self.undoable:
            self.undo()

    def act(self, library, action, number, text):
        if action == "new":
            self.add(library, text)
        elif action == "edit":
            self.change(library, number, text)
        else:
            self.remove(library, number)

    @rule(number=picks, text=texts, outside=st.booleans())
    def edit(self, number, text, outside):
        self.change(self.other if outside else self.user, number, text)

    @rule(number=picks, outside=st.booleans())
    def delete(self, number, outside):
        self.remove(self.other if outside else self.user, number)

    def take_back(self, done, action):
        """Exactly, unless another write took the same record away or put the same text back."""
        before, model = self.store.state(), self.model
        is_contested = bool(done.removed_since & {*done.added, *done.removed} or done.added_since & set(done.removed))
        try:
            change = action()
        except (ConflictError, InvalidEditError):
            assert is_contested or self.has_lost_its_footing(done)
            assert self.store.state() == before
            return None
        removed, added = self.follow(change) if change else (Counter(), Counter())
        if not is_contested:
            assert self.model == model + done.removed - done.added
        return Done(removed, added, before, self.store.state(), change and change.id)

    def has_lost_its_footing(self, done):
        """An observation needs its entity, and an entity cannot go once others have added to it."""
        return self.store.case.tie and (done.removed_since or done.added_since)

    def step_back(self, source, target, action):
        done, is_untouched = source[-1], self.store.state() == source[-1].state_after
        if inverse := self.take_back(done, action):
            if is_untouched:
                assert self.store.state() == done.state_before
            source.pop()
            target.append(inverse)
            for other in source:  # what this could not take back exactly stays in their way
                other.removed_since |= done.removed_since
                other.added_since |= done.added_since

    @precondition(lambda self: self.undoable)
    @rule()
    def undo(self):
        self.step_back(self.undoable, self.redoable, self.user.undo)

    @precondition(lambda self: self.redoable)
    @rule()
    def redo(self):
        self.step_back(self.redoable, self.undoable, self.user.redo)

    @rule(number=picks, text=texts, action=st.sampled_from(["new", "edit", "delete"]))
    def revert_an_outside_write(self, number, text, action):
        seen = {entry.id for entry in self.user.activity(0)}
        self.revertible = None
        self.act(self.other, action, number, text)
        entries = [entry.id for entry in self.user.activity(0) if entry.id not in seen]
        if self.revertible and self.revertible.removed != self.revertible.added:
            inverse = self.take_back(self.revertible, lambda: self.user.revert(*entries))
            assert inverse
            self.undoable.append(inverse)
            self.redoable.clear()

    @invariant()
    def the_store_is_as_the_model_says(self):
        assert Counter(map(item, self.records(self.user))) == self.model
        assert self.user.problems() == []

    @invariant()
    def no_heading_is_lost(self):
        assert not self.headings - self.headings_now()


class FreshFixtures:
    """Each session gets a store of its own, also on a server."""

    def __init__(self, request):
        self.request = request

    def getfixturevalue(self, name):
        fixture = self.request.getfixturevalue
        if name in ("lab", "threads", "notebooks"):
            filled = fixture("filled_database" if name == "lab" else f"database_with_{name}")
            return fixture("postgres_server").new_database(like=filled)
        if name == "redis_server":
            fixture(name).client.flushall()
        return fixture(name)


def _kind_of_store(case):
    """A database's tenants have a lead in the names of their collections."""
    lead, _, name = case.new.get("collection", "").partition(":")
    return case.format, lead if name and lead in ("thread", "notebook") else ""


ONE_CASE_A_FORMAT = list({_kind_of_store(case): case for case in reversed(CASES)}.values())


@pytest.mark.slow
@pytest.mark.timeout(0 if SESSIONS else 120)
@pytest.mark.parametrize("case", CASES if SESSIONS else ONE_CASE_A_FORMAT, ids=str)
def test_the_store_holds_what_the_model_says(case, request, tmp_path):
    folders = (tmp_path / str(number) for number in count())

    def start():
        folder = next(folders)
        return Session(case.set_up(FreshFixtures(request), folder / "stores"), folder)

    # Shrinking would take minutes. The first session that Hypothesis tries is the simplest, so two are the fewest.
    chosen = settings(max_examples=SESSIONS or 2, stateful_step_count=20 if SESSIONS else 10, phases=[Phase.generate])
    run_state_machine_as_test(start, settings=chosen)
