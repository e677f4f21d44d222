import pytest

from memdesk.model.store_names import StoreNames


@pytest.mark.parametrize(
    "expected",
    [
        {"/a/one.json": "one.json", "/a/two.json": "two.json"},
        {"/lab/m.json": "lab/m.json", "/home/m.json": "home/m.json"},
        {"/x/a/b/c/d/e/m.json": "x/…/m.json", "/y/a/b/c/d/e/m.json": "y/…/m.json"},
        {"/x/a/m.json": "x/a/m.json", "/y/a/m.json": "y/a/m.json", "/y/b/m.json": "b/m.json"},
        {r"C:\a\.deep/m.json": "C:/…/m.json", r"D:\a\.deep/m.json": "D:/…/m.json"},
        {"redis://host/0": "redis/host/0", "rediss://host/0": "rediss/host/0", "redis://host/1": "host/1"},
    ],
)
def test_a_name_has_only_the_folders_that_tell_it_from_its_namesakes(expected):
    names = StoreNames(expected)
    assert {location: names.of(location) for location in expected} == expected


def test_names_differ_where_one_path_is_the_end_of_another():
    locations = ["/m.json", "/a/m.json", "/a/a/m.json", "/b/a/a/m.json"]
    assert len(set(map(StoreNames(locations).of, locations))) == 4


def test_a_store_that_has_gone_is_told_from_one_that_is_there():
    names = StoreNames(["/new/m.json"])
    assert (names.of("/old/m.json"), names.of("/new/m.json")) == ("old/m.json", "m.json")


def test_only_a_bare_name_in_a_text_is_replaced():
    names = StoreNames(["/a/m.json", "/b/m.json"])
    assert names.within("In item.json and m.json", "/a/m.json") == "In item.json and a/m.json"
    assert names.within("In /a/m.json", "/a/m.json") == "In /a/m.json"
    assert names.within("“See m.json” is in m.json", "/a/m.json") == "“See m.json” is in a/m.json"


def test_a_line_that_stands_for_no_store_keeps_its_text():
    assert StoreNames(["/lab/notes.md"]).within("3 entries of the history", "") == "3 entries of the history"
