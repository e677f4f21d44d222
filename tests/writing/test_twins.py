"""Undo among messages that read the same, with no refresh between the two writers."""

import pytest

from memdesk import ConflictError, Library
from tests.frameworks.cases import CASES

CONVERSATIONS = [
    next(case for case in CASES if case.format == name and case.target.startswith("role:user"))
    for name in ("lauren-ai", "pydantic-deep-session", "pydantic-deep-checkpoint")
]


class Writers:
    def __init__(self, store, user, agent):
        self.store, self.user, self.agent = store, user, agent
        self.before = {record.id for record in agent.search("", 0)}

    def say(self, library, text):
        (record,) = library.new(self.store.location, **self.store.case.new | {"text": text}).records
        return record

    def said(self):
        """What has been added to the sample, in order."""
        records = [record for record in self.agent.search("", 0) if record.id not in self.before]
        return sorted(records, key=lambda record: record.position)

    def texts(self):
        return [record.text for record in self.said()]


@pytest.fixture
def writers(request, library, home, tmp_path):
    store = request.param.set_up(request, home / "lab")
    with Library(tmp_path / "agent") as agent:
        for each in (library, agent):
            each.add(store.location, store.case.format)
        yield Writers(store, library, agent)


@pytest.mark.parametrize("writers", CONVERSATIONS, ids=str, indirect=True)
def test_undoing_an_addition_removes_it_and_not_its_later_twin(writers):
    writers.say(writers.user, "ok")
    writers.say(writers.agent, "and then?")
    writers.say(writers.agent, "ok")
    writers.user.undo()
    assert writers.texts() == ["and then?", "ok"]


@pytest.mark.parametrize("writers", CONVERSATIONS, ids=str, indirect=True)
def test_a_deleted_message_comes_back_though_the_same_was_said_later(writers):
    said = writers.say(writers.user, "ok")
    writers.say(writers.user, "and then?")
    writers.user.delete(said)
    writers.say(writers.agent, "ok")
    writers.user.undo()
    assert writers.texts() == ["ok", "and then?", "ok"]


@pytest.mark.parametrize("writers", CONVERSATIONS, ids=str, indirect=True)
def test_undoing_an_addition_that_has_gone_leaves_its_earlier_twin(writers):
    writers.say(writers.agent, "ok")
    writers.say(writers.agent, "and then?")
    writers.say(writers.user, "ok")
    writers.agent.delete(writers.said()[-1])
    assert writers.user.undo().warnings
    assert writers.texts() == ["ok", "and then?"]


@pytest.mark.parametrize("writers", CONVERSATIONS[:1], ids=str, indirect=True)
def test_an_undo_that_cannot_tell_twins_apart_is_refused(writers):
    """Only in lauren-ai: pydantic-deep's messages differ by their times."""
    for text in ("ready?", "ok", "ready?"):
        writers.say(writers.agent, text)
    writers.say(writers.user, "ok")
    writers.agent.delete(writers.said()[1])
    with pytest.raises(ConflictError, match="cannot be told from others"):
        writers.user.undo()
    assert writers.texts() == ["ready?", "ready?", "ok"]
