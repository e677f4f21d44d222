import json

from hypothesis import given
from hypothesis import strategies as st

from memdesk.model.values import ABSENT, with_value
from memdesk.storage.files.encoding import decode
from memdesk.storage.files.lines import Lines, rewrite_lines, with_plain_breaks
from memdesk.storage.files.textfile import TextFile
from memdesk.storage.json.file import JsonFile, by_value
from memdesk.storage.json.members import SparseObject
from memdesk.storage.json.splice import rewrite

WORDS = st.text('ab"\\/\n{},: é形🧪', max_size=5)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
    max_leaves=12,
)
OBJECTS = st.dictionaries(WORDS, VALUES, min_size=1, max_size=5)
LAYOUTS = st.fixed_dictionaries(
    {
        "indent": st.sampled_from([None, 2, 4, "\t"]),
        "ensure_ascii": st.booleans(),
        "end": st.sampled_from(["\n", "\r\n"]),
    }
)


def spell(value, layout):
    text = json.dumps(value, indent=layout["indent"], ensure_ascii=layout["ensure_ascii"])
    return text.replace("\n", layout["end"])


@given(VALUES, VALUES, LAYOUTS)
def test_any_value_can_become_any_other(old, new, layout):
    text = spell(old, layout)
    assert json.dumps(json.loads(rewrite(text, json.loads(text), new))) == json.dumps(new)


@given(OBJECTS, WORDS, VALUES | st.just(ABSENT), LAYOUTS, st.data())
def test_a_splice_gives_what_the_files_own_writer_would(old, key, value, layout, data):
    old = {**old, "kept": "é"}
    key = data.draw(st.sampled_from([key, *list(old)[:-1]]))
    new = with_value(old, (key,), value)
    assert rewrite(spell(old, layout), old, new) == spell(new, layout)


ODD_VALUES = st.sampled_from(["1.50", "1E2", "-0", '"\\u0041\\/"', "[ 1 ,2 ]", "{ }", "NaN", '{"x":1,"x":2}'])
GAPS = st.sampled_from(["", " ", "\n\t ", "\r\n"])


@given(st.lists(st.tuples(GAPS, GAPS, ODD_VALUES, GAPS), min_size=1, max_size=6), st.data())
def test_odd_spelling_outside_the_changed_value_is_kept(members, data):
    def text(values):
        spelled = (f'{a}"k{i}"{b}:{b}{values[i]}{c}' for i, (a, b, _, c) in enumerate(members))
        return " {" + ",".join(spelled) + "}\n"

    values = [member[2] for member in members]
    chosen = data.draw(st.integers(0, len(members) - 1))
    new = {**json.loads(text(values)), f"k{chosen}": 7}
    assert rewrite(text(values), json.loads(text(values)), new) == text([*values[:chosen], "7", *values[chosen + 1 :]])


def test_a_name_given_twice_is_edited_where_it_counts_and_deleted_everywhere():
    text = '{"a": 1, "b": 2, "a": 3}'
    assert rewrite(text, json.loads(text), {"a": 4, "b": 2}) == '{"a": 1, "b": 2, "a": 4}'
    assert rewrite(text, json.loads(text), {"b": 2}) == '{"b": 2}'


TEXTS = st.text("ab \u2028\r\n", max_size=30)


@given(TEXTS, TEXTS)
def test_any_text_can_become_any_other(old, new):
    assert Lines(old).text() == old
    assert with_plain_breaks(rewrite_lines(old, new)) == with_plain_breaks(new)


@given(st.lists(st.sampled_from(["\n", "\r\n", "\r"]), min_size=1, max_size=8), st.data())
def test_every_line_keeps_its_own_end(ends, data):
    chosen = data.draw(st.integers(0, len(ends) - 1))
    old = "".join(f"line {i}{end}" for i, end in enumerate(ends))
    new = old.replace(f"line {chosen}", "edited")
    assert rewrite_lines(old, with_plain_breaks(new)) == new


@given(
    st.binary(max_size=40)
    | st.builds(str.encode, st.text(max_size=20), st.sampled_from(["utf-8", "utf-16", "utf-8-sig"]))
)
def test_whatever_decodes_encodes_to_the_same_bytes(data):
    try:
        text, encoding = decode(data)
    except ValueError:
        return
    # Some letters of these two have several codes. TextFile refuses to save a file that it would change.
    assert encoding.encode(text) == data or encoding.codec in ("cp932", "euc_jis_2004")


@given(st.data(), st.sampled_from(["\n", "\r\n"]))
def test_a_large_object_is_spliced_as_a_small_one_is(tmp_path, data, newline):
    old = {f"é{n}": {"n": n} for n in range(300)}
    (path := tmp_path / "f.json").write_bytes(
        json.dumps(old, indent=2, ensure_ascii=False).replace("\n", newline).encode()
    )
    keys = data.draw(st.lists(st.sampled_from([*old, "é0", "é299", "new", "ñ"]), max_size=3, unique=True))
    values = [data.draw(st.sampled_from([None, {"a": ["ü"]}])) for _ in keys]
    staged = []
    for opened in (lambda file: JsonFile(file, dict, escape=False), lambda file: SparseObject(file, escape=False)):
        content = opened(file := TextFile(str(path), by_value(escape=False), write=True))
        for key, value in zip(keys, values, strict=True):
            assert content.member(key) == old.get(key)
            if value:
                content.value[key] = value
            else:
                content.value.pop(key, None)
        content.flush()
        staged.append(file.staged())
    assert staged[0] == staged[1]
