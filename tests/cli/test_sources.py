def test_add_and_stores_list_the_same_stores(memdesk, sample):
    added = memdesk("add", sample("crystalyse") / ".crystalyse", "--json").objects
    assert len(added) == len(memdesk("stores").out.splitlines()) == 7


def test_a_removed_source_is_no_longer_searched(memdesk, crystalyse):
    assert memdesk("remove", crystalyse).status == 0
    assert memdesk("search", "") == (0, "", "")


def test_add_points_to_what_was_skipped_and_skipped_says_how_to_add_it(memdesk, home):
    (home / ".clinerules").write_text("- Likes tea\n", encoding="utf-8")
    assert "1 other file there may be memory" in memdesk("add", home).err
    assert memdesk("skipped").out.endswith(f"memdesk add {home / '.clinerules'} --format markdown\n")
    assert [(each["remedy"], each["source"]) for each in memdesk("skipped", "--json").objects] == [("add", str(home))]
