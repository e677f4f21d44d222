"""Copies, and texts that only look like copies."""

import pytest

from tests.support.frameworks import deepcrew_file, run
from tests.support.helpers import texts


def copies(findings):
    return [finding for finding in findings if finding.check == "duplicate"]


def test_accents_and_tone_marks_count_and_short_texts_in_any_script_are_compared(case, texts_of):
    findings = [finding for finding in case("non-english") if finding.check in ("duplicate", "similar")]
    assert list(map(texts_of, findings)) == [["用户喜欢咖啡", "用户喜欢咖啡。"]]


def test_the_same_step_under_two_subjects_is_no_copy(case):
    assert case("duplicate-across-sections") == []


def test_lines_that_one_agent_is_given_twice_are_questions(case, texts_of):
    findings = case("duplicate-across-files")
    assert sorted(map(texts_of, findings)) == [
        ["Never push straight to the main branch."] * 2,
        ["Run make lint before every commit."] * 2,
    ]
    assert {(finding.check, finding.certain) for finding in findings} == {("duplicate", False)}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("lab/CLAUDE.md", "lab/AGENTS.md", 0),
        ("lab/CLAUDE.md", "shop/CLAUDE.md", 0),
        ("lab/CLAUDE.md", ".claude/projects/-srv-shop/memory/MEMORY.md", 0),
        (".claude/projects/-srv-lab/memory/MEMORY.md", ".claude/projects/-srv-shop/memory/MEMORY.md", 0),
        ("lab/CLAUDE.md", "lab/src/CLAUDE.md", 1),
        ("lab/CLAUDE.md", "lab/.claude/rules/general.md", 1),
        (".claude/CLAUDE.md", "lab/CLAUDE.md", 1),
        (".claude/CLAUDE.md", ".claude/projects/-srv-shop/memory/MEMORY.md", 1),
    ],
)
def test_files_are_compared_if_one_run_is_given_both(library, home, first, second, expected):
    for name in (first, second):
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_text("- Run make lint before every commit\n")
    library.add(home)
    assert (len(texts(library)), len(copies(library.check()))) == (2, expected)


def test_the_copy_without_hidden_characters_stays(case, library):
    (finding,) = copies(case("hidden-unicode"))
    library.apply(library.fix(finding))
    assert texts(library, "short answers") == ["Ana likes short answers"]


@pytest.mark.parametrize(
    ("first", "second", "is_certain"),
    [
        ("The kiln needs a new seal", "kiln needs  a new **seal**.", True),
        ("Caf\u00e9 opens at nine", "Cafe\u0301 opens at nine", True),
        ("咖啡", "咖啡。", True),
        ("Her sister is a nurse", "His sister is a nurse", False),
        ("The user likes aluminum frames", "User prefers aluminium frames", False),
        ("Push with --force", "Push with force", False),
    ],
)
def test_only_the_same_text_is_a_certain_copy(checked, first, second, is_certain):
    (finding,) = copies(checked(first, second))
    assert (finding.certain, bool(finding.fix)) == (is_certain, is_certain)


@pytest.mark.parametrize(
    "text",
    [
        "- Dilute to 10² cells\n- Dilute to 102 cells\n",
        "- Anneal sample10 first\n- Anneal sample100 first\n",
        "1. Run the tests\n2. Edit the code\n3. Run the tests\n",
        "```\nmake lint all\n```\n\nThen\n\n```\nmake lint all\n```\n",
        "- Steps to take\n  - Weigh it\n- Steps to take\n  - Dry it\n",
        "- Kiln\n  - Ask Ana before using it\n- Press\n  - Ask Ana before using it\n",
        "For the kiln:\n\n- Ask Ana before using it\n\nFor the press:\n\n- Ask Ana before using it\n",
    ],
)
def test_what_is_repeated_for_its_surroundings_is_no_copy(library, home, text):
    (home / "n.md").write_text(text, encoding="utf-8")
    library.add(home / "n.md")
    assert copies(library.check()) == []


def test_equal_values_under_other_keys_are_no_copies(library, home):
    for key, value in (("a", "5"), ("b", "5"), ("kiln_state", "needs repair"), ("press_state", "needs repair")):
        run(deepcrew_file(home / ".deepcrew/m.json").store(key, value))
    library.add(home)
    assert (len(texts(library)), library.check()) == (4, [])


def test_two_groups_of_one_text_have_their_own_keys(library, home):
    (home / "n.md").write_text("".join(f"# {name}\n\n" + "- Back it up first\n" * 2 for name in ("Kiln", "Press")))
    library.add(home / "n.md")
    first, second = library.check()
    library.dismiss(first)
    assert library.check() == [second]


def test_lines_of_a_log_that_repeats_its_headings_are_no_certain_copies(library, home):
    session = "## Summary\n{}\n\n## Changes\n- Recalibrated the furnace\n"
    log = session.format("Sintered batch 4") + session.format("Annealed the films") + "- Ordered argon\n" * 2
    (home / "log.md").write_text(log, encoding="utf-8")
    library.add(home / "log.md")
    found = {library.show(finding.records[0]).text: finding.certain for finding in copies(library.check())}
    assert found == {"Recalibrated the furnace": False, "Ordered argon": True}
