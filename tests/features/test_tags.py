import json


def test_a_tag_follows_a_note_that_is_edited(library, home):
    (home / "n.md").write_text("- first\n")
    library.add(home / "n.md")
    library.tag(*library.search("first"), add="paper", comment="see Table 1")
    library.edit(library.search("first")[0], text="second")
    library.export(home / "out.jsonl", "tag:paper")
    row = json.loads((home / "out.jsonl").read_text())
    assert (row["text"], row["comment"]) == ("second", "see Table 1")
