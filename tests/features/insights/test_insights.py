import re

import pytest

from memdesk import MemdeskError
from tests.support.frameworks import agents_session, crystalyse_memory, definable_adds

QUERIES = [
    "Find a lead-free battery cathode with high voltage",
    "Which battery cathodes work without lead?",
    "Compare battery cathode coatings, avoiding lead",
    "Is NaFePO4 a good battery cathode?",
    "Suggest absorbers for solar cells",
    "Do tin solar cells degrade?",
    "Thanks",
    "What is the melting point of tungsten?",
]


def ask(folder, queries, name="s"):
    items = [
        item for text in queries for item in ({"role": "user", "content": text}, {"role": "assistant", "content": "Ok"})
    ]
    agents_session(folder / f"{name}.db", name, items[:-1])


@pytest.fixture
def lab(home):
    memory = crystalyse_memory(folder := home / ".crystalyse")
    for formula, energy in (("LiCoO2", -2.1), ("LiFePO₄", -2.5), ("LiMn2O4", -2.0), ("LaNiO3", -1.0)):
        memory.save_discovery(formula, {"energy": energy, "stable": energy < -1.5, "application": "cathode"})
    memory.save_discovery("LaAlO3", {"stable": True})
    memory.save_to_memory("Need to anneal the second batch")
    ask(folder, QUERIES)
    return folder


def said(found, section):
    return {statement["text"]: statement["records"] for statement in found.as_json()["sections"][section]}


def test_focus_areas_are_shares_of_the_real_queries(library, lab):
    focus = said(library.insights(lab), "Recent Focus Areas")
    assert list(focus) == [
        "battery cathode: 50% (4 of 8 queries)",
        "solar cells: 25% (2 of 8 queries)",
        "other: 25% (2 of 8 queries)",
    ]
    assert sorted(library.show(id).text for ids in focus.values() for id in ids) == sorted(QUERIES)


def test_patterns_count_real_elements_among_the_successes(library, lab):
    patterns = said(library.insights(lab), "Successful Discovery Patterns")
    assert "4 of 5 discoveries with an outcome succeeded" in patterns
    assert {library.show(id).title for id in patterns["3 of 4 successful discoveries contain Li"]} == {
        "LiCoO2",
        "LiFePO₄",
        "LiMn2O4",
    }
    assert "energy runs from -2.5 to -2 (median -2.1) in 3 of 4 successful discoveries" in patterns
    assert not any(text.endswith((" L", " La")) for text in patterns)


def test_next_steps_are_the_loose_ends(library, lab):
    steps = "\n".join(said(library.insights(lab), "Recommended Next Steps"))
    for loose_end in (
        "melting point of tungsten",
        "result for NaFePO4",
        "Fill in energy for LaAlO3",
        "anneal the second",
    ):
        assert loose_end in steps
    assert "Add " not in steps


@pytest.mark.parametrize(
    ("queries", "topics"),
    [
        (["Sleep spindles in teens", "Count sleep spindles", "Coral bleaching?", "Is bleaching rising", "Hi"], 2),
        (["计算形成能", "形成能是多少", "带隙很小", "测量带隙", "你好"], 2),
    ],
)
def test_topics_come_from_the_queries_of_any_field(library, home, queries, topics):
    ask(home, queries)
    assert [len(topic.records) for topic in library.insights(home).topics] == [2] * topics + [1]


def test_too_little_data_says_so(library, home):
    crystalyse_memory(home).save_discovery("TiO2", {})
    found = library.insights(home)
    assert (found.is_empty, found.text.count("Too little data"), "\n- " in found.text) == (True, 3, False)


def test_another_users_words_stay_out(library, home):
    definable_adds(home / "m.db", *({"role": "user", "content": text} for text in QUERIES), user="ana")
    assert library.insights(home, "ana").topics
    assert "other users here: ana" in library.insights(home, "ben").basis
    with pytest.raises(MemdeskError, match="name"):
        library.insights(home, "../ana")


def test_hand_written_text_survives_and_the_agent_reads_the_new_insights(library, lab):
    path = lab / "insights_default.md"
    path.write_text("# Mine\n\nKept below.\n")
    library.write_insights(library.insights(lab))
    text = path.read_text().replace("## Successful", "A remark of mine.\n\n## Successful")
    path.write_text(re.sub("- solar cells: 25%", "- solar cells, as I see it: 25%", text))
    before = path.read_bytes()
    ask(lab, ["More solar cells", "Yet more solar cells", "Stable solar cells"], "later")
    change = library.write_insights(library.insights(lab))
    text = path.read_text()
    assert (text.count("# Research Insights"), text.count("## Recent Focus"), "50%" in text) == (1, 1, False)
    places = [
        text.index(part) for part in ("solar cells: 45%", "as I see it", "A remark", "## Successful", "Kept below")
    ]
    assert places == sorted(places)
    assert "solar cells: 45% (5 of 11 queries)" in crystalyse_memory(lab).get_context_for_agent()
    assert library.write_insights(library.insights(lab)) is None
    library.undo(change)
    assert path.read_bytes() == before


def test_a_repeated_constraint_is_offered_until_it_is_saved(library, lab):
    assert [(found.text, len(found.records)) for found in library.insights(lab).constraints] == [("Avoid lead", 3)]
    crystalyse_memory(lab).save_to_memory("Only lead-free, please")
    assert library.insights(lab).constraints == []


@pytest.mark.parametrize(
    ("query", "offered"),
    [
        ("Model progression-free survival with cell-free DNA", []),
        ("I have no idea why NO production fell", []),
        ("Plot GDP growth over 10 years", []),
        ("A Pb-free one, without cobalt or nickel", ["Avoid Pb", "Avoid cobalt", "Avoid nickel"]),
        ("Absorbers with a band gap below 1.5 eV, in SI units", ["Keep band gap below 1.5 eV", "Use SI units"]),
    ],
)
def test_only_real_constraints_are_offered(library, home, query, offered):
    ask(home, [query] * 3)
    assert sorted(found.text for found in library.insights(home).constraints) == offered


def test_the_absence_of_errors_is_no_failure(library, home):
    for number, name in enumerate(["validation_errors", "validation_failed", "error_status"]):
        crystalyse_memory(home).save_discovery(f"X{number}", {"stable": True, name: False})
    assert "3 of 3 discoveries with an outcome succeeded" in library.insights(home).text


def test_acronyms_are_topics_and_pleasantries_are_not(library, home):
    ask(home, ["Write RL code", "请帮我看 RL", "Is RL stable?", "请帮我写摘要", "Write it", "Thanks, bye!"])
    found = library.insights(home)
    assert ([topic.text for topic in found.topics], found.sections[2].statements) == (["RL", "other"], [])


def test_a_comment_in_a_fence_is_no_heading(library, lab):
    library.write_insights(library.insights(lab))
    path, fence = lab / "insights_default.md", "```sh\n# rerun\nmake\n```\n"
    path.write_text(path.read_text().replace("Steps\n", "Steps\n" + fence))
    library.write_insights(library.insights(lab))
    assert (path.read_text().count(fence), path.read_text().count("tungsten")) == (1, 1)
