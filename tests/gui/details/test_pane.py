def test_the_heading_names_the_source_of_one_of_two_copies(user, sample, home):
    user.window.client.edits.add_sources([str(sample("crystalyse", home / "restored"))])
    user.wait(lambda: user.window.list.place.key == str(home / "restored") and len(user.rows()) > 8)
    user.pick("BaZrS3")
    assert user.details.subtitle.text().startswith("In restored · ")
