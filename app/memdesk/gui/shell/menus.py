"""The menu bar, made from the list of actions."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from itertools import groupby

from PySide6.QtWidgets import QMenu, QMenuBar

from memdesk.gui.client.actions import Actions, Section


class Menus:
    def __init__(self, bar: QMenuBar, actions: Actions, ready_made: Mapping[Section, Sequence[QMenu]]) -> None:
        """`ready_made` has the submenus that fill themselves, each to stand at the head of a section."""
        self._actions, self._ready_made = actions, ready_made
        self._menus = {title: bar.addMenu(title) for title in dict.fromkeys(section.menu for section in Section)}
        self._submenus = {section: QMenu(section.submenu, bar) for section in Section if section.submenu}
        actions.added.connect(self._fill)
        self._fill()

    def _fill(self) -> None:
        for menu in (*self._menus.values(), *self._submenus.values()):
            menu.clear()
        for (title, _), sections in groupby(Section, lambda section: (section.menu, section.place)):
            menu = self._menus[title]
            if not menu.isEmpty():
                menu.addSeparator()
            for section in sections:
                self._add(menu, section)

    def _add(self, menu: QMenu, section: Section) -> None:
        for submenu in self._ready_made.get(section, ()):
            menu.addMenu(submenu)
        if section.submenu:
            menu.addMenu(self._submenus[section])
        ids = [action.id for action in self._actions.all.values() if action.section is section]
        self._submenus.get(section, menu).addActions([self._actions.entries[identifier] for identifier in ids])
