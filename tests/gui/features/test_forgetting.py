from tests.support.facts import KEY


def test_a_key_is_forgotten_once_the_user_says_that_they_understand(user, crew):
    dialog = user.choose("Forget permanently…")
    user.type(dialog.text, KEY)
    user.click(dialog.find_button)
    assert (sum(line.record.store == str(crew) for line in dialog.lines.all), dialog.confirm.isEnabled()) == (1, False)
    dialog.understood.setChecked(True)
    user.click(dialog.confirm)
    assert user.dialog().windowTitle() == "Forgotten", user.dialog().message.text()
    user.dialog().accept()
    assert KEY not in crew.read_text()
