from PySide6.QtGui import QTextCursor


def test_the_markdown_editor_keeps_every_byte_that_was_not_typed(user, crystalyse):
    path = crystalyse / "memory_default.md"
    path.write_bytes("\ufeff# T\r\n- a\xa0b\u2028c\u2029d\n- \u2029\ufeff\x1b last".encode())
    user.go("memory", "memory_default")
    view = user.details.document
    user.wait(lambda: "last" in view.area.text())
    view.area.moveCursor(QTextCursor.MoveOperation.End)
    user.type(view.area, " **word**", replace=False)
    user.wait(lambda: "last word" in view.preview.toPlainText())
    path.write_bytes(path.read_bytes().replace(b"# T\r\n", b"# T\r\n- theirs\r\n"))
    user.wait(lambda: "theirs" in view.area.text())
    user.type(view.area, "!", replace=False)
    user.press("Ctrl+S")
    assert (
        path.read_bytes()
        == "\ufeff# T\r\n- theirs\r\n- a\xa0b\u2028c\u2029d\n- \u2029\ufeff\x1b last **word**!".encode()
    )
    assert not view.save_button.isEnabled()


def test_a_hit_opens_at_its_line_and_find_and_outline_move_about(user):
    user.search("glovebox")
    view = user.details.document
    assert "glovebox" in view.area.textCursor().block().text()
    user.press("Ctrl+F")
    user.type(view.find_bar.input, "BaZrS3")
    assert (view.area.textCursor().selectedText(), view.find_bar.count.text()) == ("BaZrS₃", "1 of 1")
    view.outline_menu.aboutToShow.emit()
    view.outline_menu.actions()[2].trigger()
    assert view.area.textCursor().block().text() == "## Research Interests"


def test_a_file_stays_open_when_the_hit_that_led_to_it_goes(user, crystalyse):
    user.search('"patterns you notice"')
    user.pick("researcher1")
    path = crystalyse / "memory_researcher1.md"
    path.write_text(path.read_text().replace("patterns you notice", "x").replace("- Add x in your research\n", ""))
    user.wait(lambda: len(user.window.list.rows.hits) == 1 and "you notice" not in user.details.document.area.text())
    assert user.details.title.text() == "memory_researcher1.md"


def test_a_long_file_is_edited_a_part_at_a_time(start, library, home):
    lines = [f"- note {number:05} of a long file\n" for number in range(9000)]
    (home / "n.md").write_text("".join(lines))
    library.add(home / "n.md")
    user = start()
    user.search("05000")
    document, area = user.details.document, user.details.document.area
    assert (area.textCursor().block().text(), area.blockCount() < 2000) == (lines[5000].strip(), True)
    area.insertPlainText("- here\n")
    user.click(area.pager.later)
    document.open_find()
    user.type(document.find_bar.input, "note 00007")
    area.insertPlainText("found")
    with (home / "n.md").open("a") as file:
        file.write("- by the agent\n")
    user.wait(lambda: area.text().endswith("agent\n"))
    user.click(document.save_button)
    lines[5000], lines[7] = "- here\n" + lines[5000], "- found of a long file\n"
    assert (home / "n.md").read_text() == "".join(lines) + "- by the agent\n"


def test_the_cut_of_a_notebook_moves_as_one_types(start, library, home):
    (path := home / ".deep/memory/main/MEMORY.md").parent.mkdir(parents=True)
    path.write_text("".join(f"- fact {number}\n" for number in range(200)))
    library.add(home)
    user = start()
    user.go("memory")
    document = user.details.document
    assert (list(document.area.shaded), document.unseen_note.isVisible()) == ([], False)
    document.area.insertPlainText("- one\n- two\n")
    user.wait(lambda: document.area.shaded == [(0, 2)])
    assert "last 200 lines" in document.unseen_note.text()
