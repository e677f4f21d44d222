"""The examples and links of the manual. Those for agents and plug-ins run with their own tests."""

import json
import re
import subprocess

import pytest

from tests.support.helpers import PROGRAM, ROOT, files_in

PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.S)


def energy(home):
    return json.loads((home / ".crystalyse/discoveries.json").read_text())["LiCoO2"]["properties"]["formation_energy"]


def shell(line, **settings):
    line = re.sub(r"^(\.venv/bin/)?memdesk", '"$0"', line)
    return subprocess.run(["sh", "-c", line, PROGRAM], check=True, capture_output=True, text=True, **settings).stdout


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


@pytest.mark.parametrize("line", examples("docs/tools.md", "sh")[0].splitlines(), ids=["research", "notebook"])
def test_the_commands_for_tools_serve(home, line):
    for name in (".crystalyse", "project"):
        (home / name).mkdir()
    about = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "1"}}
    asked = json.dumps({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": about})
    assert "tools" in json.loads(shell(line, input=asked + "\n"))["result"]["capabilities"]


def test_every_link_leads_to_a_file_and_a_heading():
    def anchors(path):
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.M)
        return [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]

    links = [
        (page, page.parent / (name or page.name), anchor)
        for page in PAGES
        for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", re.sub(r"`[^`]*`", "", page.read_text()))
    ]
    assert [link for link in links if not link[1].exists() or (link[2] and link[2] not in anchors(link[1]))] == []
    assert set(PAGES) - {target for page, target, _ in links if page.name == "README.md"} == {ROOT / "README.md"}
