import pytest


@pytest.mark.slow
def test_the_place_and_the_theme_are_restored_at_the_next_start(user):
    user.go("discoveries", "BaZrS3")
    user.press("Ctrl+,")
    user.dialog().theme.setCurrentText("Dark")
    user.click(user.dialog().confirm)
    user.close()
    user.start()
    user.wait(lambda: user.details.title.text() == "BaZrS3")
    assert user.window.grab().toImage().pixelColor(5, 500).lightness() < 60
