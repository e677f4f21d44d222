"""One database that holds the memory of several frameworks. Each framework's tables are a tenant of it."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import AbstractContextManager
from functools import partial
from pathlib import Path
from typing import ClassVar

from memdesk.formats.format import Format, Match
from memdesk.formats.media import DatabaseMedium
from memdesk.formats.probe import Probe
from memdesk.model.changes import Step
from memdesk.model.records import Kind, Record
from memdesk.storage.backing import Patch
from memdesk.storage.copies import Changer
from memdesk.storage.databases.database import open_database
from memdesk.storage.databases.tables import Tables
from memdesk.storage.finding import TextFinder

# Each table of a database, with its columns.
Layout = Mapping[str, Sequence[str]]
Replay = Callable[[Patch], bool]


class Tenant(Format[Tables]):
    """A format for some of a database's tables. It is in no registry: its host detects and opens the database.

    The names of its collections start with `lead`, which keeps them and their ids apart from other tenants'. A lead
    must never change, and only one tenant of a host may be without one.
    """

    # Columns that the agent writes when it merely reads a row.
    renewed: ClassVar[tuple[str, ...]] = ()

    def __init__(self, host: str, lead: str) -> None:
        """`host` is the name of the format that the store has, and so its records."""
        self.name, self.lead = host, lead

    @abstractmethod
    def tables_in(self, layout: Layout) -> list[str]:
        """The tables that hold its memory, and go into a copy of a server. Empty if it is not in this database."""

    def takes(self, kind: Kind) -> bool:
        return any(template.kind is kind for template in self.templates)

    def owns(self, record: Record) -> bool:
        return self.takes(record.kind) and record.collection.startswith(self.lead)

    def has_collection(self, backing: Tables, name: str) -> bool:
        """For the tenant without a lead: whether a name that starts like another tenant's is its own all the same."""
        return False

    def replay_through(self, backing: Tables, patch: Patch, steps: Sequence[Step], replay: Replay) -> bool:
        """Pass an undo's patch on to `replay`, changed if need be. False has the records changed back one by one."""
        return replay(patch)

    def is_sound(self, backing: Tables, patch: Patch, steps: Sequence[Step]) -> bool:
        """Whether an undo's patch, now staged, has left its tables as they should be. `steps` are its own."""
        return True

    def change_copy(self, copy: Tables, change: Changer) -> None:
        """Do to a copy what passing its plain texts through `change`, which comes next, would leave undone."""

    def older_places(self, backing: Tables, finder: TextFinder) -> list[str]:
        """As `OlderVersions.older_places`, for a tenant that keeps earlier versions."""
        return []

    def forget_in_older(
        self, backing: Tables, finder: TextFinder, writing: Callable[[], AbstractContextManager[Tables]]
    ) -> bool:
        """As `OlderVersions.forget_in_older`. `backing` is for reading, and `writing` opens one transaction."""
        return False

    def detect(self, probe: Probe) -> Match:
        return Match.NO

    def connect(self, location: str, *, write: bool) -> AbstractContextManager[Tables]:
        raise NotImplementedError("a tenant's database is opened by its host")


def present(tenants: Sequence[Tenant], layout: Layout) -> list[Tenant]:
    return [tenant for tenant in tenants if tenant.tables_in(layout)]


def replay_for(tenants: Sequence[Tenant], backing: Tables, patch: Patch, own: Callable[[Tenant], list[Step]]) -> bool:
    """Stage an undo's patch if every tenant agrees. `own` gives the steps that are a tenant's."""

    def stage(final: Patch) -> bool:
        return backing.replay(final, lambda: all(each.is_sound(backing, final, own(each)) for each in tenants))

    replay: Replay = stage
    for tenant in tenants:
        replay = partial(tenant.replay_through, backing, steps=own(tenant), replay=replay)
    return replay(patch)


class TenantsMedium(DatabaseMedium):
    def __init__(self, tenants: Sequence[Tenant]) -> None:
        self._tenants = tenants

    def change_copy(self, path: Path, change: Changer) -> None:
        with open_database(str(path), write=True) as copy:
            for tenant in present(self._tenants, copy.tables):
                tenant.change_copy(copy, change)
            copy.commit(lambda _: "")
        super().change_copy(path, change)
