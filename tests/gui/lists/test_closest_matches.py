import pytest
from PySide6.QtWidgets import QPushButton

from tests.support.frameworks import agents_session


@pytest.fixture
def user(library, home, start):
    (home / "n.md").write_text("- The kiln cracked\n- Both kilns are hot\n- A crack in the window\n- Lunch at noon\n")
    agents_session(home / "s.db", "glazes_2026", [{"role": "user", "content": "Mix the powder"}])
    library.add(home / "n.md")
    library.add(home / "s.db")
    return start()


def test_closest_matches_follow_the_exact_hits_and_name_their_words(user):
    user.search("kiln cracked")
    first, *others = user.rows()
    assert (first.text, user.window.list.rows.headings) == ("The kiln cracked", {1: "Closest matches"})
    assert sorted(row.where.partition(" · ")[0] for row in others) == ["Has crack", "Has kilns"]
    assert sorted(row.text[slice(*row.text_spans[0])] for row in others) == ["crack", "kilns"]


def test_a_question_needs_no_mode(user):
    user.search("When is lunch?")
    assert [row.text for row in user.rows()] == ["Lunch at noon"]


def test_select_all_leaves_the_closest_matches_alone(user):
    user.search("kiln cracked")
    user.trigger("select-all")
    assert list(user.table.selected_ids()) == [user.rows()[0].id]


def test_a_session_is_found_by_its_name(user):
    user.search("glazes")
    assert ([row.title for row in user.rows()], user.window.list.rows.headings) == (
        ["glazes_2026"],
        {0: "Sessions of that name"},
    )


def test_what_a_filter_leaves_out_of_the_closest_matches_is_counted(user):
    user.search("where is the powder? after:2020")
    assert "4 rows have no known time" in [link.text() for link in user.window.list.remarks.findChildren(QPushButton)]
