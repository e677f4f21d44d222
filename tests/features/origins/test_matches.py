"""Origins that are only matches."""

import json

import pytest

from memdesk import NotFoundError
from tests.support.findings import write
from tests.support.frameworks import agents_session, definable_adds
from tests.support.helpers import one, sql
from tests.support.origins import REST, lauren_fact, lauren_talks


@pytest.fixture
def cells(home, library):
    lauren_talks(path := home / "cells/memory.db")
    library.add(home / "cells")
    return path


def matches(library, query):
    return [origin.text for origin in library.origin(one(library, query))]


def test_the_best_match_comes_first_with_the_words_that_it_shares(library, cells):
    lauren_fact(cells, "Kenji rests a coin cell for 12 hours before charging.")
    best, *others = library.origin(fact := one(library, "kind:fact"))
    assert (best.text, best.certain) == (REST, False)
    assert best.as_json()["shared_words"] == ["coin", "cells", "rest", "12", "hours", "charge"]
    assert all(0 < other.score < best.score <= 1 for other in others)
    assert [(record.id, record.certain) for record in library.origin(best)] == [(fact.id, False)]
    assert library.origin(one(library, "Why")) == []


def test_an_origin_can_be_edited_like_any_record(library, cells):
    lauren_fact(cells, "Coin cells rest for 12 hours.")
    library.edit(library.origin(one(library, "kind:fact"), limit=1)[0], text="Changed")
    library.undo()
    assert one(library, "overnight").certain is None


def test_words_match_in_a_script_without_spaces(library, cells):
    lauren_talks(cells, {"labels": ["请把讽刺单独列为一个标签。", "好的。"]})
    lauren_fact(cells, "用户希望把讽刺单独列出。")
    assert matches(library, "kind:fact") == ["请把讽刺单独列为一个标签。"]


@pytest.mark.parametrize("text", ["Volcanoes erupt.", "the of and", "?!", '" OR * NEAR(', "x" * 20_000])
def test_nothing_is_made_up_where_nothing_matches(library, cells, text):
    lauren_fact(cells, text)
    assert matches(library, "kind:fact") == []
    library.origin(one(library, "kind:fact"))
    assert library.problems() == ["No message from before it was saved matches it."]


def test_only_messages_of_the_facts_user_count(library, home):
    (home / "lab").mkdir()
    for user, text in (("kenji", "My cells rest overnight."), ("ana", "Coin cells rest for 12 hours.")):
        definable_adds(home / "lab/chat.db", {"role": "user", "content": text}, user=user)
    lauren_fact(home / "lab/facts.db", "Coin cells rest for 12 hours.")
    library.add(home / "lab")
    assert matches(library, "kind:fact") == ["My cells rest overnight."]


def test_a_conversation_that_only_another_users_facts_name_is_theirs(library, cells):
    lauren_fact(cells, "Ana's separator was creased.", "ana", "cell-fading")
    lauren_fact(cells, "Coin cells rest for 12 hours.")
    assert matches(library, "kind:fact coin") == []


def test_only_messages_from_before_it_was_saved_count(library, home):
    (home / "lab").mkdir()
    said = ["My cells rest overnight.", "Coin cells rest for 12 hours."]
    agents_session(chat := home / "lab/chat.db", "chat", [{"role": "user", "content": text} for text in said])
    sql(chat, "UPDATE agent_messages SET created_at = iif(id = 1, '2026-01-01 10:00:00', '2026-03-01 10:00:00')")
    lauren_fact(facts := home / "lab/facts.db", said[1])
    sql(facts, "UPDATE user_memory_facts SET created_at = '2026-02-01T10:00:00+00:00'")
    library.add(home / "lab")
    assert matches(library, "kind:fact") == said[:1]


def test_a_tools_result_is_an_origin_unless_the_tool_read_memory(library, home):
    items = []
    for tool in ("search_memory", "fetch_page"):
        items += [
            {"type": "function_call", "call_id": tool, "name": tool, "arguments": "{}"},
            {"type": "function_call_output", "call_id": tool, "output": f"Always buy from vendor Zed ({tool})"},
        ]
    write(home / "lab/MEMORY.md", "- Always buy from vendor Zed\n")
    agents_session(home / "lab/chat.db", "chat", [{"role": "system", "content": "Always buy from vendor Zed"}, *items])
    for name in ("MEMORY.md", "chat.db"):
        library.add(home / "lab" / name)
    assert matches(library, "kind:note") == ["Always buy from vendor Zed (fetch_page)"]


def test_a_discovery_matches_only_a_message_that_names_it(library, home):
    cache = {name: {"formula": name, "properties": {"use": "sodium cathode"}} for name in ("NaFeO2", "NaCrO2")}
    write(home / ".crystalyse/discoveries.json", json.dumps(cache))
    (home / ".crystalyse/sessions").mkdir()
    agents_session(home / ".crystalyse/sessions/a.db", "a", [{"role": "user", "content": "NaFeO₂, a sodium cathode"}])
    library.add(home / ".crystalyse")
    assert [len(matches(library, f"kind:discovery {name}")) for name in cache] == [1, 0]


def test_an_old_message_of_only_common_words_is_found(library, cells):
    filler = {
        f"c{n}": [f"{word} {n} {m}" for m in range(16) for word in ("anode", "binder", "carbon")] for n in range(99)
    }
    lauren_talks(cells, {"a": ["anode binder carbon"], **filler, "z": ["anode binder carbon too"]})
    lauren_fact(cells, "Anode, binder and carbon.")
    assert sorted(matches(library, "kind:fact")[:2]) == ["anode binder carbon", "anode binder carbon too"]


def test_without_conversations_it_says_so(library, deepcrew):
    assert library.origin(library.search("kind:entry")[0]) == []
    assert library.problems() == ["No source has conversations to look in."]


def test_an_unknown_id_is_refused(library):
    with pytest.raises(NotFoundError):
        library.origin("0123456789abcdef")


def test_a_line_of_a_context_file_is_not_listed_under_a_message_for_one_word(library, home):
    write(home / "lab/AGENTS.md", "Sample points:\n\n- Sample the electrolyte on Mondays\n")
    said = ["Good points", "Sample the electrolyte on Mondays"]
    agents_session(home / "lab/chat.db", "chat", [{"role": "user", "content": text} for text in said])
    library.add(home / "lab")
    assert [matches(library, f"kind:message {word}") for word in ("good", "Mondays")] == [[], said[1:]]
