import pytest
from hypothesis import given
from hypothesis import strategies as st

from memdesk import InvalidEditError
from memdesk.model.merging import hunks, merge_sequences, merge_values
from memdesk.model.values import ABSENT, parse_like, same


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "merged", "clashed"),
    [
        ("abc", "aXc", "abY", "aXY", False),
        ("ab", "abX", "abY", "abYX", False),
        ("ab", "aX", "abY", "aXY", False),
        ("abc", "ac", "ac", "ac", False),
        ("abc", "aXc", "aYc", "aXc", True),
        ("abc", "ac", "aYc", "ac", True),
        ("abcd", "ad", "abYcd", "ad", True),
    ],
)
def test_lines_merge_unless_both_changed_the_same_one(base, ours, theirs, merged, clashed):
    assert merge_sequences(base, ours, theirs) == (list(merged), clashed)


@given(st.lists(st.sampled_from(["keep", "ours", "theirs", "we delete", "they delete"]), max_size=12))
def test_a_clean_merge_has_every_change_of_both_sides(fates):
    def side(*applied):
        lines = ((f"{fate} {i}" if fate in applied else str(i)) for i, fate in enumerate(fates))
        return [line for line in lines if "delete" not in line]

    ours, theirs = ("ours", "we delete"), ("theirs", "they delete")
    assert merge_sequences(side(), side(*ours), side(*theirs)) == (side(*ours, *theirs), False)


def test_scattered_changes_in_a_long_text_are_each_a_hunk_of_their_own():
    old = [f"line {number}" for number in range(1000)]
    new = [f"{line}!" if number % 2 else line for number, line in enumerate(old)]
    assert hunks(old, new) == [(number, number + 1, number, number + 1) for number in range(1, 1000, 2)]


@given(st.randoms(use_true_random=True))
def test_the_hunks_of_a_long_text_turn_it_into_the_new_one(random):
    old = [str(random.randrange(600)) for _ in range(300)]
    new = [line for line in old[150:] + old[:150] if random.random() < 0.9]
    patched = list(old)
    for start, end, new_start, new_end in reversed(hunks(old, new)):
        patched[start:end] = new[new_start:new_end]
    assert patched == new


def test_fields_merge_and_a_clash_names_its_path():
    base = {"p": {"a": 1, "b": 1, "c": 1}, "n": float("nan")}
    merged, (clash,) = merge_values(base, {**base, "p": {"a": 2, "b": 1, "c": 2}}, {**base, "p": {"a": 1, "b": 3}})
    assert same(merged, {**base, "p": {"a": 2, "b": 3, "c": 2}})
    assert (clash.path, clash.yours, clash.theirs) == (("p", "c"), 2, ABSENT)


@pytest.mark.parametrize(
    ("typed", "old", "value"),
    [("−2.14", -2.45, -2.14), ("2", 1.5, 2.0), ("2", 1, 2), ("2", "1", "2"), ("False", True, False), ("x", None, "x")],
)
def test_typed_text_keeps_the_fields_type(typed, old, value):
    assert same(parse_like(typed, old, "field"), value)


@pytest.mark.parametrize(("typed", "old"), [("2,14", 1.0), ("", 1), ("1e999", 1.0), ("yes", True), ("{}", [])])
def test_text_of_the_wrong_type_is_refused(typed, old):
    with pytest.raises(InvalidEditError, match="field"):
        parse_like(typed, old, "field")
