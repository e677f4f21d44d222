import json
import re
import unicodedata

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from memdesk.index.folding import fold, origin_of, origins, spaced_words, words
from memdesk.index.parsing import parse_query
from tests.support.frameworks import agents_session, deepcrew_file, run
from tests.support.helpers import one, sql, texts

NOTES = [
    "Fe₂O₃ film",
    "LiCoO2 at −2.45 eV",
    "shift of +2.45 eV",
    "计算形成能",
    "Müller's C++ code",
    "CO gas",
    "Co metal",
]
NOTES += ["Na3V2(PO4)3", "tool:search failed", 'a lone " quote', "deco OR not"]


@pytest.fixture
def notes(home, library):
    (home / "n.md").write_text("".join(f"- {note}\n" for note in NOTES), encoding="utf-8")
    library.add(home / "n.md")


@pytest.mark.parametrize(
    ("query", "hits"),
    [
        ("Fe2O3", [0]),
        ("CoO2", [1]),
        ("-2.45", [1]),
        ("2.45", [1, 2]),
        ("形成", [3]),
        ("muller", [4]),
        ("C++", [4]),
        ("co", [4, 5, 6]),
        ("Na3V2(PO4)3", [7]),
        ("tool:search", [8]),
        ('"', [9]),
        ("eV -shift", [1]),
        ('eV -"shift of"', [1]),
        ("film OR gas", [0, 5]),
        ("OR", [10]),
        ('"gas co"', []),
        ('"co gas"', [5]),
        ("gas co", [5]),
        ("after:never", []),
    ],
)
def test_the_query_language(library, notes, query, hits):
    assert texts(library, query) == sorted(NOTES[hit] for hit in hits)


def test_match_case_tells_cobalt_from_carbon_monoxide(library, notes):
    assert [[r.text for r in library.search(q, match_case=True)] for q in ("Co", "CO")] == [["Co metal"], ["CO gas"]]


@pytest.mark.parametrize(
    ("query", "count"),
    [
        ("kind:discovery", 8),
        ("kind:discovery OR kind:profile", 10),
        ("kind:discovery after:2026-12-15 before:2026-12-22", 2),
        ("user:researcher1 kind:note", 13),
        ("role:tool", 1),
        ("kind:message -role:user -role:assistant", 1),
        ("format:deepcrew", 19),
        ("store:playbook.json", 4),
        ("kind:profile OR heusler", 3),
        ("tag:checked", 0),
    ],
)
def test_filters(library, crystalyse, deepcrew, query, count):
    assert len(library.search(query, 0)) == count


def test_curated_memory_ranks_above_mentions(library, crystalyse):
    kinds = [record.kind for record in library.search("Li7La3Zr2O12")]
    assert list(dict.fromkeys(kinds)) == ["discovery", "note", "insight", "message"]


def test_highlights_land_on_the_original_letters():
    text = "ﬁlm of Fe₂O₃ by Mu\u0308ller"
    assert [text[start:end] for start, end in parse_query("film 2o3 muller -of").spans(text)] == [
        "ﬁlm",
        "₂O₃",
        "Mu\u0308ller",
    ]


PIECES = st.lists(
    st.sampled_from([*'ab2₂é-−. 形成_"*(', "ab", "OR", "ß", "abab", "Σ", "b" * 81, "\u200b"]), min_size=1, max_size=6
).map("".join)


@pytest.mark.slow
def test_the_index_finds_exactly_what_a_scan_finds(library, home):
    path = home / "kv.json"
    path.write_text("{}", encoding="utf-8")
    library.add(path)

    @settings(max_examples=40)
    @given(st.lists(PIECES, min_size=10, max_size=30), st.lists(PIECES, min_size=5, max_size=10))
    def check(values, queries):
        path.write_text(json.dumps({"k" * (i + 1): value for i, value in enumerate(values)}), encoding="utf-8")
        everything = library.search("", 0)
        for text in [*queries, *(value[1:] for value in values[:5])]:
            groups = parse_query(text).groups
            expected = {r.id for r in everything if all(any(_holds(term, r) for term in group) for group in groups)}
            assert {record.id for record in library.search(text, 0)} == expected, text

    check()


def _holds(term, record):
    """A naive scan, which shares no code with the index."""

    def plain(text):
        letters = unicodedata.normalize("NFKD", text.casefold()).replace("−", "-")
        return re.sub(" +", " ", "".join(c for c in letters if unicodedata.category(c) not in ("Mn", "Cf")))

    def is_letter(letter):
        return letter.isalnum() and letter not in "形成"

    sought = plain(term.text).strip()
    found = any(
        len(sought) > 2 or not is_letter(sought[0]) or not is_letter(text[place - 1 : place] if place else "")
        for text in map(plain, (record.title, record.text))
        for place in range(len(text))
        if text.startswith(sought, place)
    )
    return found != term.negated


@given(st.text(), st.data())
def test_the_quick_ways_agree_with_the_plain_ones(text, data):
    assert [w for w in spaced_words(text).decode().split(" ") if w] == words(fold(text))
    place = data.draw(st.integers(0, len(fold(text))))
    assert origin_of(text, place) == origins(text)[place]


SCIENCE = {"Fe2O3": "Fe₂O₃", "CoO2": "LiCoO2", "-2.45": "−2.45", "形成": "计算形成能", "muller": "Müller"}


@pytest.mark.parametrize(("query", "text"), SCIENCE.items())
def test_science_text_is_found_inside_escaped_json(library, home, query, text):
    def result(said):
        return {"type": "function_call_output", "call_id": said, "output": json.dumps({"said": said})}

    agents_session(home / "s.db", "s", [result(text), result("+2.45")])
    run(deepcrew_file(home / ".deepcrew/m.json").store("tool:t:a", json.dumps({"said": text})[:-1]))
    library.add(home)
    assert [text in record.text for record in library.search(query)] == [True, True]


def test_an_old_exact_hit_is_not_buried(library, home):
    entries = {"TiO2": "2020", **{f"Li{number}TiO2": "2026" for number in range(1000)}}
    cache = {key: {"formula": key, "properties": {}, "timestamp": f"{year}-01-01"} for key, year in entries.items()}
    (home / "discoveries.json").write_text(json.dumps(cache, indent=2), encoding="utf-8")
    library.add(home)
    assert library.search("tio2", 1)[0].title == "TiO2"


def test_an_empty_result_names_what_stands_in_the_way(library, crystalyse):
    assert library.why_no_hits("heusler kind:message") == [
        "there are hits without “heusler”",
        "there are hits without the filter “kind:message”",
    ]
    assert library.why_no_hits("HEUSLER", match_case=True) == ["there are hits without matching case"]


@pytest.mark.slow
def test_no_query_is_an_error(library, notes):
    @given(st.text(max_size=12))
    def check(text):
        assert len(library.search(text, 0)) <= len(NOTES)

    check()
    assert library.search(" OR ".join(f"kind:k{i} w{i}" for i in range(1500))) == []


def test_more_hits_than_are_ranked_are_all_found(library, home):
    (home / "n.md").write_text("".join(f"- sample{i}ing\n" for i in range(2500)), encoding="utf-8")
    library.add(home / "n.md")
    assert [len(library.search(query, 0)) for query in ("ing", "sample", "sample249")] == [2500, 2500, 11]


DAMAGE = {
    "garbage": lambda index: index.write_bytes(b"x" * 9000),
    "old version": lambda index: sql(index, "PRAGMA user_version = 1"),
    "table gone": lambda index: sql(index, "DROP TABLE vocabulary"),
    "in a value": lambda index: sql(index, "UPDATE records SET rest = substr(rest, 2)"),
    "in the schema": lambda index: index.write_bytes(
        index.read_bytes().replace(b"CREATE TABLE", b"CREATE \xff\xfeBLE")
    ),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_or_outdated_index_is_rebuilt_and_the_history_stays(library, crystalyse, tmp_path, damage):
    library.edit(one(library, "heusler"), text="Skutterudites")
    library.close()
    DAMAGE[damage](tmp_path / "memdesk/index.db")
    assert texts(library, "skutter") == ["Skutterudites"]
    library.undo()
    assert one(library, "heusler")


@pytest.mark.parametrize("wrap", [str, "Result: {}".format, lambda text: json.dumps({"text": text})])
def test_escaped_json_is_searched_wherever_it_stands(library, home, wrap):
    said = wrap(json.dumps({"a": "Bi₂Te₃ Jürgen 稳定"}))
    agents_session(home / "s.db", "s", [{"role": "user", "content": said}])
    library.add(home)
    assert [texts(library, query) for query in ("Bi2Te3", "jurgen", "稳定")] == [[said]] * 3


def test_a_range_is_no_negative_number_and_a_store_may_be_named_from_home(library, home):
    (home / "notes.md").write_text("- gaps of 1.10–2.45 eV\n- an energy of −2.45 eV\n", encoding="utf-8")
    library.add(home / "notes.md")
    assert texts(library, '-2.45 store:~/notes "energy of",') == texts(library, "-2.45") == ["an energy of −2.45 eV"]
    assert "OR" in parse_query("gap*").doubts[0]


def test_a_whole_word_comes_before_a_part_of_one_even_in_a_message(library, home):
    (home / "n.md").write_text("".join(f"- She competes, round {number}\n" for number in range(400)), encoding="utf-8")
    agents_session(home / "s.db", "s", [{"role": "user", "content": "My pet"}, {"role": "user", "content": "Two pets"}])
    library.add(home / "n.md")
    library.add(home / "s.db")
    hits = [record.text for record in library.search("pet", 0)]
    assert (sorted(hits[:2]), len(hits)) == (["My pet", "Two pets"], 402)


@pytest.mark.parametrize(("marked", "bare"), [("مُحَمَّد", "محمد"), ("كـتـاب", "كتاب"), ("שָׁלוֹם", "שלום")])
def test_vowel_marks_are_ignored_in_the_text_and_in_the_query(library, home, marked, bare):
    (home / "n.md").write_text(f"- {marked} 1\n- {bare} 2\n", encoding="utf-8")
    library.add(home / "n.md")
    assert (len(library.search(bare)), len(library.search(marked))) == (2, 2)


@pytest.mark.parametrize("depth", [1, 2])
def test_a_hit_inside_escaped_json_is_highlighted(depth):
    text = "😀 by Müller 形成能"
    for _ in range(depth):
        text = json.dumps({"result": text})
    marked = [text[start:end].replace("\\\\", "\\") for start, end in parse_query("muller 形成").spans(text)]
    assert marked == ["M\\u00fcller", "\\u5f62\\u6210"]


def test_session_lists_the_messages_of_the_sessions_of_that_name(library, home):
    for name in ("cathodes_rigorous", "solar"):
        agents_session(home / "s.db", name, [{"role": "user", "content": f"on {name[:3]}"}])
    library.add(home / "s.db")
    assert (texts(library, "session:Cathodes"), texts(library, "-session:cathodes")) == (["on cat"], ["on sol"])
    assert "session:cathodes" in library.why_no_hits("cathodes")[0]
