"""Two stores of one name, in what the commands print."""

import pytest

from tests.support.facts import KEY


@pytest.fixture(autouse=True)
def namesakes(memdesk, home):
    for folder in ("desk", "laptop-in-the-second-lab"):
        (path := home / folder / "notes.md").parent.mkdir()
        path.write_text(f"- Anneal in argon\n- The key is {KEY}\n", encoding="utf-8")
        memdesk("add", path)


def test_hits_plans_findings_and_the_activity_tell_them_apart(memdesk):
    replace = ["replace", "argon", "neon"]
    printed = [memdesk(*command).out for command in (["search", "argon"], replace)]
    printed.append(" ".join(finding["reason"] for finding in memdesk("check", "--json").objects))
    memdesk(*replace, "--apply")
    printed += [memdesk("activity").out, memdesk("activity", "--group").out]
    for out in printed:
        assert ("desk/notes.md" in out, "laptop-in-the-second-lab/notes.md" in out) == (True, True), out
