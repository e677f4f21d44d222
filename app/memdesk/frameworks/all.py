"""The list of formats, and choosing one for a file."""

from __future__ import annotations

import logging
from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

from memdesk.formats.format import Format, Match
from memdesk.formats.markdown.format import Markdown
from memdesk.formats.media import ServerFormat
from memdesk.formats.probe import Probe
from memdesk.frameworks.agents_sdk.sessions import AgentsSession
from memdesk.frameworks.claude.memory import AutoMemory
from memdesk.frameworks.claude.transcripts import ClaudeTranscript
from memdesk.frameworks.codex.rollouts import CodexRollout
from memdesk.frameworks.context_files import ContextFiles
from memdesk.frameworks.crystalyse.discoveries import Discoveries
from memdesk.frameworks.crystalyse.notes import Insights, Notes
from memdesk.frameworks.crystalyse.profiles import Profiles
from memdesk.frameworks.crystalyse.sessions import Sessions
from memdesk.frameworks.deepcrew.file import DeepcrewFile
from memdesk.frameworks.deepcrew.server import DeepcrewRedis
from memdesk.frameworks.deepcrew.table import DeepcrewTable
from memdesk.frameworks.definable.database import DefinableDatabase, DefinableUnsupported
from memdesk.frameworks.definable.files import DefinableFiles
from memdesk.frameworks.langgraph import LangGraphSqlite
from memdesk.frameworks.lauren.database import Lauren
from memdesk.frameworks.mcp_memory.file import McpMemory
from memdesk.frameworks.memdesk_session import SessionWindow
from memdesk.frameworks.postgres import PostgresServer, SharedFile
from memdesk.frameworks.pydantic_deep.notebooks import NotebookDatabase, Notebooks
from memdesk.frameworks.pydantic_deep.sessions import Checkpoint, CliSession
from memdesk.model.errors import NotFoundError

BUILT_IN: tuple[type[Format[Any]], ...] = (
    Discoveries,
    Notes,
    Insights,
    Profiles,
    Sessions,
    AgentsSession,
    DeepcrewFile,
    DeepcrewTable,
    DeepcrewRedis,
    DefinableDatabase,
    DefinableFiles,
    DefinableUnsupported,
    Lauren,
    Notebooks,
    NotebookDatabase,
    CliSession,
    Checkpoint,
    AutoMemory,
    ClaudeTranscript,
    CodexRollout,
    McpMemory,
    LangGraphSqlite,
    PostgresServer,
    SharedFile,
    SessionWindow,
    ContextFiles,
    Markdown,
)

log = logging.getLogger(__name__)


@cache
def all_formats() -> dict[str, Format[Any]]:
    formats = {kind.name: kind() for kind in BUILT_IN}
    for entry in entry_points(group="memdesk.formats"):
        try:
            plugin = entry.load()()
            formats.setdefault(plugin.name, plugin)
        except Exception:
            log.exception("The format plug-in %s could not be loaded", entry.name)
    return formats


def format_named(name: str) -> Format[Any]:
    if name not in all_formats():
        raise NotFoundError(f"there is no format “{name}”; the formats are: {', '.join(all_formats())}")
    return all_formats()[name]


def is_read_only(name: str) -> bool:
    return name in all_formats() and bool(all_formats()[name].read_only)


def _match(candidate: Format[Any], probe: Probe) -> Match:
    """A fault in one format must not hide a file from the others."""
    try:
        return candidate.detect(probe)
    except Exception:
        log.exception("The format %s failed on %s", candidate.name, probe.path)
        return Match.NO


def detect(probe: Probe, *, at_least: Match, only: str | None = None) -> Format[Any] | None:
    """The surest format; of equally sure ones, the first in the list."""
    candidates = [format_named(only)] if only else all_formats().values()
    best, match = max(((each, _match(each, probe)) for each in candidates), key=lambda pair: pair[1])
    return best if match >= at_least else None


def server_formats() -> list[ServerFormat[Any]]:
    return [each for each in all_formats().values() if isinstance(each, ServerFormat)]


def usual_places() -> dict[Path, str]:
    """Each with its agent's name, whether it exists or not."""
    places: dict[Path, str] = {}
    for each in all_formats().values():
        try:
            places |= {Path(place): name for name, place in each.usual_places()}
        except Exception:
            log.exception("The format %s could not name its places", each.name)
    return places
