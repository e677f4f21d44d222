import pytest

from memdesk.model.counts import counted


@pytest.mark.parametrize(
    ("count", "noun", "said"),
    [(1, "day", "1 day"), (63, "day", "63 days"), (1284, "discovery", "1,284 discoveries"), (0, "fact", "0 facts")],
)
def test_a_noun_agrees_with_its_number(count, noun, said):
    assert counted(count, noun) == said
