"""The search for questions."""

import pytest

from memdesk.index import loose
from tests.support.frameworks import agents_session

NOTES = [
    "Maya moved here from Sweden",
    "We bought a second furnace",
    "The annealed films cracked",
    "The furnace log is in the shared folder, and the furnace key is with Tom",
    "LiCoO2 has -2.45 eV",
    "LiCoO2 is layered",
    "计算形成能需要收敛测试",
]


@pytest.fixture
def notes(library, home):
    (home / "n.md").write_text("".join(f"- {note}\n" for note in NOTES), encoding="utf-8")
    library.add(home / "n.md")


def talk(library, home, name, *turns):
    agents_session(home / f"{name}.db", name, [{"role": "user", "content": turn} for turn in turns])
    library.add(home / f"{name}.db")


def found(library, question, limit=10):
    return [record.text for record in library.search(question, limit, loose=True)]


@pytest.mark.parametrize(
    ("question", "best"),
    [
        ("Sweden?", 0),
        ("Where did Maya move from?", 0),
        ("When did we buy furnaces?", 1),
        ("why does annealing crack a film", 2),
        ('"furnace key" bought', 3),
        ("Is LiCoO2 at -2.45?", 4),
        ("CoO2 layers", 5),
        ("形成能怎么算", 6),
    ],
)
def test_the_best_answer_comes_first(library, notes, question, best):
    assert found(library, question)[0] == NOTES[best]


def test_stop_words_find_nothing_by_themselves(library, notes):
    assert found(library, "What is the moon?") == []


def test_a_query_of_stop_words_alone_is_still_searched(library, notes):
    assert found(library, "from here") == [NOTES[0]]


def test_filters_and_exclusions_hold(library, notes):
    assert (found(library, "furnace -Tom"), found(library, "furnace kind:fact")) == ([NOTES[1]], [])


def test_scores_fall_and_only_a_loose_search_has_them(library, notes):
    first, second = (record.as_json()["score"] for record in library.search("second furnace", loose=True))
    assert first > second > 0
    assert "score" not in library.search("furnace")[0].as_json()


def test_the_answer_after_a_matching_question_is_found(library, home):
    talk(library, home, "a", "Which solvent worked for the perovskite ink?", "DMSO, in the end.")
    talk(library, home, "b", "Lunch?", "Yes")
    assert found(library, "best solvent for the ink") == [
        "Which solvent worked for the perovskite ink?",
        "DMSO, in the end.",
    ]


def test_words_spread_over_neighbours_beat_a_lone_word(library, home):
    talk(library, home, "a", "Tell me about the kiln", "It reaches 1100 degrees")
    talk(library, home, "b", "Coffee has 90 degrees")
    assert found(library, "How many degrees does the kiln have?")[2] == "Coffee has 90 degrees"


def test_what_the_named_person_said_comes_first(library, home):
    talk(library, home, "a", "Ana: I like hiking, Ben")
    talk(library, home, "b", "Ben: I like hiking, Ana")
    assert [found(library, f"Does {name} like hiking?")[0][:3] for name in ("Ana", "Ben")] == ["Ana", "Ben"]


def test_a_named_month_prefers_the_records_of_that_month(library, home):
    for month in ("03", "05"):
        (home / f"{month}.md").write_text(
            f"---\ndate: 2026-{month}-15\n---\n- The kiln broke, report {month}\n", encoding="utf-8"
        )
        library.add(home / f"{month}.md")
    assert [found(library, f"What broke in {month}?")[0][-2:] for month in ("March", "May")] == ["03", "05"]


def test_a_session_is_found_by_its_name(library, home):
    talk(library, home, "electrolytes", "Start with garnets", "Fine")
    assert found(library, "electrolytes") == ["Start with garnets"]


def test_an_old_record_with_all_words_is_found_among_very_many(library, home, monkeypatch):
    monkeypatch.setattr(loose, "_MOST_HOLDERS", 200)
    lines = ["kiln glaze", *(f"kiln {n}" for n in range(400)), *(f"glaze {n}" for n in range(400))]
    (home / "n.md").write_text("".join(f"- {line}\n" for line in lines), encoding="utf-8")
    library.add(home / "n.md")
    assert (found(library, "glazes for the kiln")[0], len(found(library, "glazes for the kiln", 0))) == (
        "kiln glaze",
        801,
    )
