def test_add_and_stores_list_the_same_stores(memdesk, sample):
    added = memdesk("add", sample("crystalyse") / ".crystalyse", "--json").objects
    assert len(added) == len(memdesk("stores").out.splitlines()) == 7


def test_a_removed_source_is_no_longer_searched(memdesk, crystalyse):
    assert memdesk("remove", crystalyse).status == 0
    assert memdesk("search", "") == (0, "", "")
