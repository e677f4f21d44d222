"""A preview lists all that goes."""

from tests.features.test_fixes import kilns
from tests.support.helpers import texts


def test_merging_and_deleting_entities_show_their_observations_and_relations(start, library, sample):
    library.add(path := sample("mcp-entity-stored-twice") / "memory.jsonl")
    user = start()
    user.go("review")
    user.press("M", user.window.review.findings)
    dialog = user.dialog()
    assert [offer.title for offer in user.ready(dialog.places).offers] == ["Kiln", "needs a new door seal"]
    user.click(dialog.confirm)
    assert kilns(path)[0] == ("tool", ["needs a new door seal", "reaches 1200 C"])

    user.search("kind:entry Kiln -uses")
    user.table.selectAll()
    user.press("Del", user.table)
    listed = user.dialog().listed
    lines = [listed.item(number).text() for number in range(listed.count())]
    assert sorted(line.split("  ·  ")[-1] for line in lines if line.startswith("Goes too")) == [
        "Ana",
        "bought in 2019",
        "gas fired",
        "needs a new door seal",
        "reaches 1200 C",
    ]
    user.click(user.dialog().confirm)
    assert texts(library) == ["person", "potter"]
