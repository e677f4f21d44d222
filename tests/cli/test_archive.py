import json

import pytest


@pytest.fixture(autouse=True)
def two_notes(notes):
    notes("Ask lab@example.org first", "Other")


def test_a_querys_hits_are_exported_in_the_form_that_is_named(memdesk, home):
    memdesk("export", home / "some.txt", "--as", "jsonl", "--query", "Other")
    assert json.loads((home / "some.txt").read_text(encoding="utf-8"))["text"] == "Other"


def test_a_redacted_bundle_is_restored(memdesk, home):
    assert memdesk("export", home / "all.zip", "--redact").status == 0
    (restored,) = memdesk("restore", home / "all.zip", home / "back").out.splitlines()
    assert "- Ask redacted-email" in (home / restored).read_text(encoding="utf-8")


def test_restore_overwrites_nothing(memdesk, home):
    memdesk("export", home / "all.zip")
    memdesk("restore", home / "all.zip", home / "back")
    again = memdesk("restore", home / "all.zip", home / "back")
    assert (again.status, "in the way" in again.err) == (1, True)


@pytest.mark.parametrize("name", ["paper.zip", "paper.csv"])
def test_redacting_names_a_word_that_it_replaced_nowhere(memdesk, notes, home, name):
    notes("Amara runs the furnace")
    result = memdesk("export", home / name, "--redact", "--word", "amara", "--word", "Kenij")
    assert result.out.endswith(". Replaced nowhere, so check their spelling: Kenij\n")
