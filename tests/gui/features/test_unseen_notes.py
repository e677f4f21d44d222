def test_the_shaded_note_under_the_cursor_is_moved_into_the_agents_view(start, library, home):
    (path := home / ".claude/projects/-lab/memory/MEMORY.md").parent.mkdir(parents=True)
    path.write_text("".join(f"- Rule {number}.\n" for number in range(230)))
    library.add(home / ".claude")
    user = start()
    user.search('"Rule 220."')
    user.click(user.details.document.make_seen_button)
    assert "no longer given “Rule 199.”" in user.dialog().lines.notes.text()
    user.click(user.dialog().confirm)
    assert "Rule 220." in library.preview(path).text


def test_a_new_note_is_offered_the_sections_of_its_file(user):
    user.go("memory", "memory_default")
    box = (dialog := user.choose("new")).fields.key_box
    assert "User Preferences" in [box.itemText(number) for number in range(box.count())]
    dialog.reject()


def test_the_menu_moves_the_note_under_the_cursor_and_not_the_one_that_was_opened(start, library, home):
    (path := home / ".claude/projects/-lab/memory/MEMORY.md").parent.mkdir(parents=True)
    path.write_text("".join(f"- Rule {number}.\n" for number in range(230)))
    library.add(home / ".claude")
    user = start()
    user.search('"Rule 199."')
    user.wait(lambda: user.details.document.area.shaded)
    assert not user.action("make-seen").isEnabled()
    user.details.document.area.go_to_line(225)
    user.click(user.choose("make-seen").confirm)
    assert "Rule 225." in library.preview(path).text
