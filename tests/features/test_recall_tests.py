"""Recall tests on stores that the real frameworks wrote, checked against what those frameworks recall."""

import json
import random
import shutil

import pytest

from memdesk import MemdeskError, StoreError
from memdesk.features.recall_tests.judging import Expected
from memdesk.model.recall_tests import Cause, Outcome, Score
from memdesk.workspace.planning import line_for, new_plan
from tests.frameworks.test_recall import deepcrew_run
from tests.support.facts import facts_in
from tests.support.frameworks import (
    crystalyse_memory,
    deepcrew_file,
    fill_langgraph,
    lauren,
    lauren_store,
    run,
)
from tests.support.helpers import files_in, forget, one, sql
from tests.support.memory_server import MemoryServer
from tests.support.remains import remains

FACTS = ["The kiln is in room 214", "Cells rest for 16 hours", "Ana drinks green tea", "The kiln reaches 1200 °C"]
WORDS = ["kiln", "argon", "glaze", "anneal", "cathode", "Müller"]


def questions(home, *lines):
    (path := home / "questions.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines), encoding="utf-8")
    return path


def add_facts(path, *facts):
    async def add(store):
        for name, text, confidence in facts:
            await store.add(lauren().MemoryFact(name, "ana", text, confidence=confidence))

    lauren_store("SQLiteUserMemoryStore", path, add)


def recalled(path, question):
    found = lauren_store("SQLiteUserMemoryStore", path, lambda store: store.search("ana", question))
    return [fact.content for fact in found]


@pytest.fixture
def facts(library, home):
    (home / "lab").mkdir()
    facts_in(path := home / "lab/facts.db", FACTS)
    library.add(home / "lab")
    return path


@pytest.fixture
def crowded(library, facts):
    """Ten surer facts about the glaze leave no room for the eleventh."""
    add_facts(facts, *((f"g{n}", f"Glaze batch {n} cracked", 0.9 - n / 100) for n in range(10)))
    add_facts(facts, ("lead", "The glaze holds lead", 0.1))
    return library.add_recall_test("glaze", one(library, "lead"))


@pytest.fixture
def texts():
    choose = random.Random(1)
    return [f"{' '.join(choose.sample(WORDS, 2))} no. {number}" for number in range(40)]


def test_ranks_are_those_of_lauren(library, home, texts):
    add_facts(path := home / "facts.db", *((f"f{n}", text, n * 7 % 41 / 41) for n, text in enumerate(texts)))
    library.add(path)
    real = {word: recalled(path, word) for word in WORDS}
    asked = [{"question": word, "expect": text} for word in WORDS for text in texts]
    ranks = [real[a["question"]].index(a["expect"]) + 1 if a["expect"] in real[a["question"]] else None for a in asked]
    results = library.recall(questions(home, *asked), path)
    assert [(each.passed, each.rank) for each in results] == [(rank is not None, rank) for rank in ranks]
    assert 10 in ranks


def test_ranks_are_those_of_deepcrew(library, home, texts, monkeypatch):
    provider = deepcrew_file(path := home / ".deepcrew/m.json")
    for number, text in enumerate(texts):
        run(provider.store(f"key{number * 7 % 41}", text))
    library.add(home)
    for word in WORDS[:3]:
        real = [line.partition(": ")[2] for line in deepcrew_run(monkeypatch, [word], memory=provider).split("\n")[1:]]
        results = library.recall(questions(home, *({"question": word, "expect": text} for text in texts)), path)
        assert [each.test.expect for each in sorted(filter(lambda r: r.passed, results), key=lambda r: r.rank)] == real
        assert len(real) == 5


def test_results_are_those_of_the_mcp_server(library, home, texts):
    server = MemoryServer(path := home / "memory.jsonl")
    try:
        entities = [{"name": f"e{n}", "entityType": "t", "observations": [f'"{t}"']} for n, t in enumerate(texts)]
        server.call("create_entities", entities=entities)
        real = json.dumps(server.call("search_nodes", query="argon"))
    finally:
        server.stop()
    library.add(path)
    results = library.recall(questions(home, *({"question": "argon", "expect": f'"{t}"'} for t in texts)), path)
    assert [each.passed for each in results] == [f"no. {number}\\" in real for number in range(len(texts))]
    assert {each.passed for each in results} == {True, False}


def test_a_miss_says_why_and_names_the_record(library, home, facts):
    asked = [("Where is the kiln?", "room 214"), ("kiln", "room 9"), ("cells", "6 hours"), ("KILN", "ROOM  214")]
    path = questions(home, *({"question": question, "expect": text} for question, text in asked))
    whole, absent, inside_a_number, found = library.recall(path, facts)
    assert (whole.passed, whole.rank, whole.found) == (False, None, one(library, "214").id)
    assert "contains the whole prompt" in whole.why
    assert (absent.why, absent.found) == ("no record holds that text", "")
    assert (inside_a_number.passed, found.passed) == (False, True)


def test_search_is_a_yardstick_within_the_same_users_facts(library, home, facts):
    facts_in(facts, ["Where is the kiln? It is in room 108"], user="bo")
    path = questions(home, *({"question": "Where is the kiln?", "expect": e} for e in ("214", "108", "green tea")))
    found, of_another, unrelated = library.recall(path, facts, by="search", user="ana")
    assert (found.passed, of_another.passed) == (True, False)
    assert "shares no word" in unrelated.why
    with pytest.raises(StoreError, match=r"line 1: name a user or a collection.*facts:ana, facts:bo"):
        library.recall(path, facts)


def test_there_is_no_score_where_vectors_decide(library, home):
    fill_langgraph(path := home / "store.db", "text")
    library.add(path)
    record = library.search("kind:entry")[0]
    result = library.add_recall_test(record.text, record)
    assert (result.passed, result.outcome) == (None, Outcome.UNKNOWN)
    assert "only your application has the model" in result.why
    assert library.recall_rates()[-1].score.rate is None
    assert library.recall(by="search")[0].passed


def test_a_store_that_has_gone_gives_no_score(library, facts):
    library.add_recall_test("kiln", one(library, "214"))
    facts.write_bytes(b"not a database" * 100)
    assert [each.outcome for each in library.recall()] == [Outcome.NOT_RUN]


def test_an_agents_write_is_told_from_the_users(library, facts):
    library.add_recall_test("kiln", one(library, "214"))
    library.add_recall_test("tea", one(library, "tea"))
    library.delete(one(library, "tea"))
    assert [each.broken_by for each in library.recall()] == [Cause.NONE, Cause.USER]
    add_facts(facts, ("ana0", FACTS[0], 0.2), *((f"k{n}", f"Kiln log {n}", 1) for n in range(10)))
    assert FACTS[0] not in recalled(facts, "kiln")
    assert [need.text for need in library.overview().needs] == ["An agent's write broke 1 recall test"]
    assert [each.broken_by for each in library.recall()] == [Cause.AGENT, Cause.USER]
    library.recall()
    assert [rate.score for rate in library.recall_rates()] == [Score(1), Score(2), Score(1, 1), Score(0, 2)]


def test_the_cause_is_left_open_if_both_have_written(library, facts):
    add_facts(facts, ("ana0", FACTS[0], 0.2))
    library.add_recall_test("kiln", one(library, "214"))
    library.add_recall_test("tea", one(library, "tea"))
    library.edit(one(library, "214"), text="The kiln is in room 215")
    library.delete(one(library, "tea"))
    add_facts(facts, *((f"k{n}", f"Kiln log {n}", 1) for n in range(10)))
    assert [each.broken_by for each in library.recall()] == [Cause.BOTH, Cause.USER]
    assert library.overview().needs[0].text == "An agent's write may have broken 1 recall test"


def test_a_text_that_has_gone_leads_to_the_record_that_held_it(library, facts):
    library.add_recall_test("kiln", store=facts, expect="room 214")
    add_facts(facts, ("ana0", "The kiln is in room 108", 1))
    for _ in range(2):
        (result,) = library.recall()
        assert (result.found, result.broken_by) == (one(library, "108").id, Cause.AGENT)
        assert "now says “The kiln is in room 108”" in result.why


def test_a_deleted_fact_that_is_saved_again_is_noticed(library, facts):
    library.add_recall_test("kiln", one(library, "214"), must_not=True)
    library.delete(one(library, "214"))
    assert library.recall()[0].passed
    add_facts(facts, ("again", FACTS[0], 1))
    (result,) = library.recall()
    assert (result.passed, result.found, result.broken_by) == (False, one(library, "214").id, Cause.AGENT)


def test_a_plan_says_what_it_would_mend_and_break(library, facts, crowded):
    library.add_recall_test("glaze", one(library, '"batch 3"'))
    library.add_recall_test("kiln", one(library, "214"))
    before = sql(facts, "SELECT * FROM user_memory_facts")
    plan = library.replace("Glaze batch 3", "Batch 3")
    effects = library.recall_effects(plan)
    assert [each.test.id for each in effects.mended] == [crowded.test.id]
    assert [each.test.expect for each in effects.broken] == ["Glaze batch 3 cracked"]
    assert library.recall_effects(plan.ticking([])).summary == ""
    assert sql(facts, "SELECT * FROM user_memory_facts") == before
    library.apply(plan)
    assert [each.passed for each in library.recall()] == [True, False, True]
    assert "The glaze holds lead" in recalled(facts, "glaze")


def test_a_plan_on_a_file_is_tried_without_writing_it(library, home):
    (notes := home / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    notes.write_text("- Use argon\n" + "".join(f"- Note {n}\n" for n in range(220)), encoding="utf-8")
    library.add(home)
    assert library.add_recall_test("Which gas?", one(library, "argon")).passed is False
    before, plan = files_in(home), library.make_seen(one(library, "argon"))
    assert len(library.recall_effects(plan).mended) == 1
    assert files_in(home) == before
    library.apply(plan)
    assert library.recall()[0].passed


@pytest.mark.parametrize(
    "name", ["agents-session", "crystalyse", "deepcrew", "definable", "lauren-ai", "mcp-memory", "pydantic-deep"]
)
def test_what_is_foreseen_of_deletions_comes_true(library, sample, name):
    library.add(sample(name))
    records = [record for record in library.search("", None) if record.text.strip()]
    records = random.Random(0).sample(sorted(records, key=lambda record: record.text), min(10, len(records)))
    before = [library.add_recall_test(" ".join(record.text.split()[:3]), record) for record in records]
    to_delete = [record for record, result in zip(records, before, strict=True) if result.passed][:3]
    plan = new_plan("Delete", [line_for(record, None, "") for record in to_delete])
    effects = library.recall_effects(plan)
    library.delete(*to_delete)
    changed = {
        new.test.id: new.passed for old, new in zip(before, library.recall(), strict=True) if old.passed != new.passed
    }
    assert {each.test.id: each.passed for each in (*effects.broken, *effects.mended)} == changed != {}


def test_a_plan_for_search_tests_says_what_it_cannot_foresee(library, facts):
    library.add_recall_test("Where is the kiln?", store=facts, expect="room 214", by="search")
    assert len(library.recall_effects(library.replace("214", "108")).broken) == 1
    assert len(library.recall_effects(library.replace("kiln", "oven")).unforeseen) == 1
    assert library.recall_effects(library.replace("green", "black")).unchanged == 1


def test_a_test_follows_its_record_through_edits_and_a_move(library, home):
    crystalyse_memory(home / "lab/.crystalyse").save_to_memory("Anneal under argon", "Recent Discoveries")
    library.add(home / "lab")
    first = library.add_recall_test("Which gas?", one(library, "argon"))
    library.edit(one(library, "argon"), text="Anneal under nitrogen")
    assert library.recall()[0].test.record == one(library, "nitrogen").id != first.test.record
    library.edit(one(library, "nitrogen"), text="Anneal under helium")
    shutil.move(home / "lab/.crystalyse", home / "lab/moved")
    (result,) = library.recall()
    record = one(library, "helium")
    assert (result.passed, result.test.record, result.test.store) == (True, record.id, record.store)
    assert library.recall_rates(record.store)[0].score == Score(1)


def test_forgetting_reaches_the_tests(library, facts, tmp_path):
    secret = "Zanzibar-Quokka-77"
    add_facts(facts, ("door", f"The door code is {secret}, and the door sticks", 1))
    library.add_recall_test("door", one(library, "door"))
    library.add_recall_test("tea", one(library, "door"))
    library.add_recall_test("code", store=facts, expect=secret, must_not=True)
    library.add_recall_test(f"Is it {secret}?", one(library, "tea"))
    forget(library, secret)
    assert not remains(secret, tmp_path / "memdesk")
    assert [each.test.question for each in library.recall()] == ["door", "tea"]


def test_a_damaged_result_does_not_cost_the_test(library, facts, tmp_path):
    library.add_recall_test("kiln", one(library, "214"))
    sql(tmp_path / "memdesk/history.db", "UPDATE recall_tests SET outcome = 'x'")
    assert [each.passed for each in library.recall()] == [True]
    assert "recall test 1" in " ".join(library.problems())


def test_importing_twice_saves_once_and_tests_can_be_removed(library, home, facts):
    (path := home / "q.csv").write_text("Question;Expect;Must not;Note\nkiln;214;;a\ntea;green;yes;\n", "utf-8")
    for _ in range(2):
        assert [each.passed for each in library.recall(path, facts, save=True)] == [True, False]
    assert "not used: Note" in library.problems()
    library.remove_recall_tests(2)
    assert [each.test.question for each in library.recall()] == ["kiln"]
    with pytest.raises(MemdeskError, match="no recall test 2"):
        library.remove_recall_tests(2)


@pytest.mark.parametrize("number", [1, 3])
@pytest.mark.parametrize(
    "line",
    [
        "kiln",
        "[1]",
        '{"question": "kiln"',
        '{"question": "kiln"}',
        '{"expect": "214"}',
        '{"question": "kiln", "expect": ["214"]}',
        '{"question": "kiln", "expect": "214", "must_not": "perhaps"}',
        '{"question": "kiln", "expect": "214", "user": "nobody"}',
        '{"question": "kiln", "record": "0123456789abcdef"}',
    ],
)
def test_a_malformed_line_is_named_and_nothing_is_saved(library, home, facts, line, number):
    lines = ['{"question": "kiln", "expect": "214"}', ""]
    lines.insert(number - 1, line)
    (path := home / "q.jsonl").write_text("\n".join(lines), encoding="utf-8")
    with pytest.raises(StoreError, match=rf"line {number}\b"):
        library.recall(path, facts, save=True)
    assert library.recall() == []


@pytest.mark.parametrize(
    ("expected", "text", "is_found"),
    [
        ("stable in air", "it is unstable in air", False),
        ("stable in air", "first line\\nstable in air", True),
        ("2.45 eV", "the energy is -2.45 ev", False),
        ("20 bar", "between 10-20 bar", True),
        ("cathode", "two cathodes", True),
        ("带隙", "计算带隙", True),
    ],
)
def test_a_text_is_not_found_at_the_end_of_another_word_or_after_a_minus(expected, text, is_found):
    assert Expected(expected).is_in(text) is is_found


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"expect": "room 214", "user": "anna", "must_not": True, "by": "search"}, "no records of the user “anna”"),
        ({"expect": "room 999", "record": "0" * 16}, "both expect and record"),
    ],
)
def test_a_slip_in_a_line_does_not_make_it_pass(library, home, facts, line, cause):
    with pytest.raises(StoreError, match=f"line 1.*{cause}"):
        library.recall(questions(home, {"question": "kiln", **line}), facts)


@pytest.mark.parametrize("by", ["agent", "search"])
def test_deleting_a_users_last_fact_mends_the_test_that_forbids_it(library, home, facts, by):
    facts_in(facts, ["The secret is swordfish"], "ben")
    path = questions(home, {"question": "secret", "expect": "swordfish", "user": "ben", "must_not": True})
    assert [result.passed for result in library.recall(path, facts, by=by)] == [False]
    library.delete(one(library, "swordfish"))
    assert [result.passed for result in library.recall(path, facts, by=by)] == [True]


@pytest.mark.parametrize("by", ["agent", "search"])
def test_correcting_what_must_not_be_given_mends_its_test(library, facts, by):
    library.add_recall_test("kiln", one(library, "214"), must_not=True, by=by)
    library.edit(one(library, "214"), text="The kiln is in room 108")
    (result,) = library.recall()
    assert (result.passed, "now says “The kiln is in room 108”" in result.why) == (True, True)


def test_an_agent_that_rewrites_a_tested_fact_breaks_the_test(library, facts):
    library.add_recall_test("kiln", record := one(library, "214"))
    lauren_store(
        "SQLiteUserMemoryStore", facts, lambda store: store.update(record.identity, content="The kiln has gone")
    )
    (result,) = library.recall()
    assert (result.passed, result.broken_by, result.found) == (False, Cause.AGENT, record.id)


def test_a_question_for_the_search_is_plain_words(library, home, facts):
    path = questions(home, {"question": "Is the kiln colder than -room temperature? user:ben", "expect": "room 214"})
    assert [result.passed for result in library.recall(path, facts, by="search")] == [True]


def test_removing_tests_is_one_step_to_undo(library, facts):
    ids = [library.add_recall_test("kiln", one(library, word)).test.id for word in ("214", "1200")]
    library.remove_recall_tests(*ids)
    assert library.recall() == []
    assert library.undo().summary == "Undo: Remove 2 recall tests"
    assert ([result.test.id for result in library.recall()], library.recall_rates()[-1].score) == (ids, Score(2))
    library.redo()
    assert library.recall() == []
