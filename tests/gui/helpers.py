import json

from PySide6.QtWidgets import QPushButton

from tests.support.helpers import change_json


def stored(folder):
    return json.loads((folder / "discoveries.json").read_text())["LiCoO2"]["properties"]


def agent_sets(folder, **properties):
    change_json(folder / "discoveries.json", lambda cache: cache["LiCoO2"]["properties"].update(properties))


def named_button(parent, text):
    """A lookup for `user.click`, which repeats it until the button is there."""
    return lambda: next((b for b in parent.findChildren(QPushButton) if b.text() == text and b.isVisible()), None)


def blocks(user):
    return [block for card in user.details.conversation.cards.values() for block in card.blocks.values()]
