import json

import pytest


@pytest.fixture
def cache(memdesk, home):
    (path := home / ".crystalyse/discoveries.json").parent.mkdir()
    path.write_text(json.dumps({"GaN": {"formula": "GaN", "properties": {}, "timestamp": "2020-01-01T12:00:00"}}))
    memdesk("add", path.parent)
    return path


def test_setting_aside_prints_its_plan_and_changes_nothing(memdesk, cache):
    (line,) = memdesk("expired", "--set-aside", "--json").objects
    assert (line["title"], line["action"], list(json.loads(cache.read_text()))) == ("GaN", "delete", ["GaN"])


@pytest.mark.parametrize("options", [["--set-aside", "--apply"], ["--remove"]])
def test_what_has_expired_is_set_aside(memdesk, cache, options):
    (change,) = memdesk("expired", *options, "--json").objects
    assert (change["origin"], json.loads(cache.read_text())) == ("set aside", {})


@pytest.mark.parametrize("options", [["--apply"], ["--remove", "--only", "x"], ["--remove", "--set-aside"]])
def test_options_that_do_not_go_together_are_refused(memdesk, cache, options):
    assert (memdesk("expired", *options).status, list(json.loads(cache.read_text()))) == (2, ["GaN"])
