"""The examples and links of the manual. Those for agents and plug-ins run with their own tests."""

import json
import os
import re
import shlex
import subprocess
import sys

import pytest

from memdesk.cli.main import run
from memdesk.demo.stores import write_demo
from tests.support.helpers import PROGRAM, ROOT, files_in, one, texts, wait_until

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(encoding="utf-8"), re.S)


def energy(home):
    return json.loads((home / ".crystalyse/discoveries.json").read_text())["LiCoO2"]["properties"]["formation_energy"]


def shell(line, **settings):
    line = re.sub(r"^(\.venv/bin/)?memdesk", '"$0"', line)
    return subprocess.run(["sh", "-c", line, PROGRAM], check=True, capture_output=True, text=True, **settings).stdout


@pytest.fixture
def follow(home, library, monkeypatch, capsys):
    """Runs a page's commands in the demo's folder. Gives the exit status and the output of each."""
    monkeypatch.chdir(home)
    for source in write_demo(home):
        library.add(source)

    def run_page(page, **placeholders):
        results = []
        for line in "".join(examples(f"docs/{page}.md", "sh")).splitlines():
            program, *words = (placeholders.get(word, word) for word in shlex.split(line, comments=True))
            assert program == "memdesk"
            results.append((run(words, open_window=None), capsys.readouterr().out))
        return results

    return run_page


def statuses(results):
    return [status for status, _ in results]


def test_correct_a_value(follow, library, home):
    assert statuses(follow("correct-a-value")) == [0] * 5
    assert energy(home) == -2.14
    assert {record.kind for record in library.search("LiCoO2 -2.45")} == {"message"}
    assert library.search('"room 214" kind:fact') == []
    assert len(library.search("checked = true")) == len(library.search("kind:discovery element:Na")) > 0


def test_clean_up_facts(follow, library):
    right = one(library, '"room 108" kind:fact')
    (conflict,) = (each for each in library.check() if each.check == "conflict" and right.id in each.records)
    results = follow("clean-up-facts", KEY=conflict.key, ID=right.id)
    assert statuses(results) == [0] * 5
    assert "room 214" in results[-1][1]
    assert [record.text for record in library.records_set_aside()] == ["The climate chamber is in room 214."]


def test_test_recall(follow, home):
    (home / "questions.jsonl").write_text(*examples("docs/test-recall.md", "json"), encoding="utf-8")
    _, (status, printed) = follow("test-recall")
    assert (status, re.findall(r"(?m)^\w+", printed)) == (1, ["passed", "failed"])


def test_archive_for_a_paper(follow, home):
    assert statuses(follow("archive-for-a-paper")) == [0] * 5
    unpacked = [content.lower() for content, _ in files_in(home / "unpacked").values()]
    assert any(b"licoo2" in content for content in unpacked)
    assert not any(re.search(rb"\bamara\b", content) for content in unpacked)


def test_own_format(follow, library, home):
    (home / "notes.csv").write_text(*examples("docs/own-format.md", "csv"), encoding="utf-8")
    assert statuses(follow("own-format")) == [0] * 3
    assert texts(library, "user:ben") == ["Order more argon"]


@pytest.mark.slow
def test_inspect_a_running_agent(home, library):
    page = "docs/inspect-a-running-agent.md"
    # deepcrew's own __init__ needs a package that the tests do without.
    opening = "from tests.support.frameworks import deepcrew_module; deepcrew_module('memory')\n"
    (home / "my_agent.py").write_text(opening + examples(page, "python")[0], encoding="utf-8")
    start, afterwards = examples(page, "sh")
    command = [{"memdesk": PROGRAM, "python": sys.executable}.get(word, word) for word in start.split()]
    settings = {"cwd": home, "text": True, "env": os.environ | {"PYTHONPATH": str(ROOT)}}
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, **settings) as agent:
        (entry,) = wait_until(lambda: library.search("furnace"))
        library.edit(entry, text=entry.text.replace("Mondays", "Fridays"))
        assert "Fridays" in agent.communicate("furnace\n")[0]
    runs, retrievals = map(shell, afterwards.splitlines())
    assert ("my_agent.py" in runs, "furnace" in retrievals) == (True, True)


@pytest.mark.parametrize("page", ["agents-view", "compare", "insights", "overview", "search", "summaries"])
def test_the_commands_of_a_reference_page_work_on_the_demo(follow, library, page):
    library.snapshot("As submitted")
    results = follow(page)
    assert set(statuses(results)) == {0}
    assert any(printed for _, printed in results)


@pytest.mark.slow
def test_the_commands_of_the_readme_correct_a_value_and_take_that_back(sample):
    before = files_in(home := sample("crystalyse"))
    add, search, edit, undo = examples("README.md", "sh")[1].splitlines()
    shell(add)
    shell(edit.replace("ID", shell(search).split()[0]))
    assert energy(home) == -2.14
    shell(undo)
    assert files_in(home) == before


def test_the_program_of_the_reference_corrects_a_value(sample):
    home = sample("crystalyse")
    exec(*examples("docs/reference.md", "python"), {})
    assert energy(home) == -2.14


@pytest.mark.slow
@pytest.mark.parametrize("line", examples("docs/tools.md", "sh")[0].splitlines(), ids=["research", "notebook"])
def test_the_commands_for_tools_serve(home, line):
    for name in (".crystalyse", "project"):
        (home / name).mkdir()
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    asked = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": about})
    assert "tools" in json.loads(shell(line, input=asked + "\n"))["result"]["capabilities"]


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(encoding="utf-8"), re.M)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = [
        (page, page.parent / (name or page.name), anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", re.sub(r"`[^`]*`", "", page.read_text("utf-8")))
    ]
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))] == []
    assert set(PAGES) - {target for page, target, _ in links if page.name == "README.md"} <= {ROOT / "README.md"}
