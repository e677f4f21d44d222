"""The registry of formats, and the optional protocols of those in it."""

import pytest

from memdesk.formats import recall
from memdesk.formats.chat.summaries import Summaries
from memdesk.formats.document import Document
from memdesk.formats.format import Format
from memdesk.formats.notes import NoteFiles
from memdesk.formats.registry import Registry
from memdesk.formats.repairs import Flaws, Repairs
from memdesk.frameworks.all import registry
from memdesk.model.errors import MemdeskError, NotFoundError
from memdesk.plugins import JsonLinesFormat, Match


class Mapped(JsonLinesFormat):
    """A format that is made from a user's choices, and so has no class of its own."""

    def __init__(self, name, text_field):
        self.name = self.framework = name
        self.text_field = text_field
        self.temporary_prefixes = (f".{name}-",)

    def detect(self, probe):
        return Match.CERTAIN if any(self.text_field in line for line in probe.lines) else Match.NO


@pytest.fixture
def two_mappings():
    registry.add(Mapped("dives", "remark"))
    registry.add(Mapped("samples", "finding"))
    yield
    registry.remove("dives")
    registry.remove("samples")


def test_two_instances_of_one_class_are_two_formats(two_mappings, library, home):
    (home / "a.jsonl").write_text('{"remark": "Bleached"}\n')
    (home / "b.jsonl").write_text('{"finding": "Cubic"}\n')
    library.add(home)
    assert {(found.format, found.text) for found in library.search()} == {("dives", "Bleached"), ("samples", "Cubic")}


def test_a_name_that_is_taken_is_refused():
    with pytest.raises(MemdeskError, match="already a format “dives”"):
        Registry([Mapped("dives", "remark")]).add(Mapped("dives", "text"))


def test_an_unknown_name_is_answered_with_the_known_ones():
    with pytest.raises(NotFoundError, match="no format “dive”; the formats are: dives"):
        Registry([Mapped("dives", "remark")]).named("dive")


def test_the_temporary_files_of_an_added_format_are_known():
    formats = Registry([])
    assert formats.temporary_prefixes() == ()
    formats.add(Mapped("dives", "remark"))
    assert formats.temporary_prefixes() == (".dives-",)


def subclasses_of(base):
    return {found for each in base.__subclasses__() for found in (each, *subclasses_of(each))}


@pytest.mark.parametrize(
    ("base", "member", "protocol"),
    [
        (Document, "preview", recall.Recall),
        (Document, "unseen_lines", recall.Recall),
        (Format, "has_window", recall.RecallRules),
        (Format, "previews_as_a_whole", recall.RecallRules),
        (Format, "name_fault", NoteFiles),
        (Format, "mended", Repairs),
        (Format, "flaws", Flaws),
        (Format, "summary_edit", Summaries),
    ],
)
def test_a_class_with_a_member_of_a_protocol_inherits_that_protocol(base, member, protocol):
    assert [each for each in subclasses_of(base) if hasattr(each, member) and protocol not in each.__mro__] == []
