"""The manual names only menu entries that the window has."""

import re

from tests.support.helpers import ROOT


def paths_in(menu, above=""):
    for entry in menu.actions():
        path = above + entry.text().replace("&", "").removesuffix("…")
        yield path
        if submenu := entry.menu():
            yield from paths_in(submenu, f"{path} ▸ ")


def test_each_menu_path_is_in_the_menu_bar(user):
    manual = "".join(page.read_text(encoding="utf-8") for page in ROOT.glob("docs/*.md"))
    named = set(re.findall(r"\*\*([^*\n]+ ▸ [^*\n]+)\*\*", manual))
    assert named
    assert named - set(paths_in(user.window.menuBar())) == set()
